pass = {
  name = "bring-into-loop", title = "Bring outside tensors into loops",
  summary = "Make a tensor from outside a loop available to each iteration, by a control edge or an Enter.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "loop-frames/outside-tensor" },
}

-- Returns the nodes that compute the loop's condition, and the Merge that they start from.
local function condition_nodes(loop)
  local seen, merge, open = {}, nil, { loop.condition }
  while #open > 0 do
    local node = table.remove(open)
    if not seen[node] then
      seen[node] = true
      if node.op == "Merge" then
        merge = merge or node
      elseif node.op ~= "Enter" then
        for _, input in ipairs(node:inputs()) do
          open[#open + 1] = input.node
        end
      end
    end
  end
  return seen, merge
end

-- The condition runs once more than the body, so each has its own pivot.
local function pivot_for(node, loop)
  local in_condition, merge = condition_nodes(loop)
  if in_condition[node] then
    return merge and merge:output(0)
  end
  for _, use in ipairs(loop.condition:uses()) do
    if use.node.op == "Switch" then
      return use.node:output(1)
    end
  end
end

local function serves_only(constant, loop)
  for _, use in ipairs(constant:uses()) do
    if (use.node:loop() or {}).name ~= loop.name or use.node.op == "Merge" then
      return false
    end
  end
  return true
end

function repair(graph, node, finding)
  if finding.attribute == "is_constant" then
    for _, use in ipairs(node:uses()) do
      if use.node.op == "Merge" then
        return decline(node.name .. " also starts a loop variable")
      end
    end
    return node:set_attr("is_constant", true)
  end

  local loop, stray = node:loop(), node:input(finding.input)
  local pivot = loop and loop.condition and pivot_for(node, loop)
  if not pivot or node.op == "Merge" or not stray.dtype then
    return decline("it is not clear in which part of the loop " .. stray.node.name .. " belongs")
  end
  if stray.node.op == "Const" and serves_only(stray.node, loop) then
    if #stray.node:controls() == 0 then
      stray.node:add_control(pivot)
    end
    return
  end
  node:set_input(finding.input, graph:add(node.name .. "/Enter", "Enter", { stray }, {
    T = lib.base_dtype(stray),
    frame_name = loop.name,
    is_constant = true,
    parallel_iterations = loop.enters[1]:attr("parallel_iterations"),
  }))
  node:add_control(pivot)
end
