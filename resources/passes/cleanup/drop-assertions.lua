pass = {
  name = "drop-assertions", title = "Drop assertions",
  summary = "Remove each Assert, and what only it needs.",
  exactness = "conditional",
  condition = "no run relies on an Assert to stop it",
  models = "tensorflow",
  replaces = { "Assert" },
}

-- TensorFlow 2 puts an Assert in a branch of an If, which other nodes only wait for.
local function drop_guard(graph, guard)
  local followers = { guard }
  for _, node in ipairs(followers) do
    for _, use in ipairs(node:uses()) do
      if use.input and (use.node.op ~= "Identity" or use.node.is_public) then
        return
      elseif use.input then
        table.insert(followers, use.node)
      end
    end
  end
  for _, node in ipairs(followers) do
    for _, use in ipairs(node:uses()) do
      if not use.input then
        for _, awaited in ipairs(guard:controls()) do
          use.node:add_control(awaited)
        end
        use.node:remove_control(node)
      end
    end
  end
  graph:sweep(followers)
end

-- What keeps an Assert in its loop or branch: the nearest Switch, or else its own inputs.
local function anchors_of(inputs)
  local open, seen = { table.unpack(inputs) }, {}
  for _, source in ipairs(open) do
    local node = source.node
    if node:is("switch") then
      return { source }
    elseif node.is_guarded and not seen[node.name]
      and not (node:is("merge") or node:is("enter") or node:is("exit")) then
      seen[node.name] = true
      for _, input in ipairs(node:inputs()) do
        table.insert(open, input)
      end
      for _, awaited in ipairs(node:controls()) do
        table.insert(open, awaited:outputs()[1])
      end
    end
  end
  return inputs
end

function run(model)
  local emptied = {}
  lib.each_node(model, { "Assert" }, function(graph, assertion)
    local inputs = assertion:inputs()
    if not assertion.is_guarded and not graph.is_function and (inputs[1].values or {})[1] == false then
      decline(assertion.name .. " stops every run, so the model never gave the outputs that it would give without it")
    end
    local anchors = assertion.is_guarded and anchors_of(inputs) or {}
    assertion:become("NoOp", {})
    for _, anchor in ipairs(anchors) do
      assertion:add_control(anchor)
    end
    graph:sweep(inputs)
    emptied[graph.name] = true
  end)
  model:refresh()
  lib.each_node(model, { "If" }, function(graph, guard)
    if emptied[guard:attr("else_branch").name] and guard.effects.is_pure and not guard.is_guarded then
      drop_guard(graph, guard)
    end
  end)
  model:remove_unused_functions()
end
