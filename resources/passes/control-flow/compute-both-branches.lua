pass = {
  name = "compute-both-branches", title = "Replace conditionals by Select",
  summary = "Replace each conditional by a Select between the results of both its branches.",
  exactness = "conditional",
  condition = "the branch that is not taken can run without failing",
  models = "tensorflow",
  repairs = { "converter-branch/data-branch" },
}

local function is_gate(node)
  return node:is("switch") and lib.producer(node:input(1)).op ~= "LoopCond"
end

local function is_join(node)
  local inputs = node:inputs()
  return node.op == "Merge" and inputs[1].node.op ~= "NextIteration" and inputs[#inputs].node.op ~= "NextIteration"
end

-- By node name: the branch that it lies in, as { gate, is_true, outer, depth }, or false.
local branches = {}

local function branch_of(tensor)
  local outer = branches[tensor.node.name]
  if not is_gate(tensor.node) then
    return outer
  end
  return { gate = tensor.node, is_true = tensor.index == 1, outer = outer, depth = outer and outer.depth + 1 or 1 }
end

local function place(node)
  local deepest, sources = false, node:inputs()
  for _, control in ipairs(node:controls()) do
    sources[#sources + 1] = { node = control }
  end
  for _, source in ipairs(sources) do
    if branches[source.node.name] == nil and source.node.op ~= "NextIteration" then
      return source.node
    end
    local branch = branch_of(source)
    if branch and (not deepest or branch.depth > deepest.depth) then
      deepest = branch
    end
  end
  branches[node.name] = deepest and is_join(node) and deepest.outer or not is_join(node) and deepest
end

local function place_all(graph)
  local nodes = graph:nodes()
  for _, start in ipairs(nodes) do
    local open = { start }
    while #open > 0 do
      if #open > #nodes then
        decline("the graph has a cycle that is no loop")
      end
      local needed = place(open[#open])
      open[needed and #open + 1 or #open] = needed
    end
  end
end

local function has_side_effect(node)
  local effects = node.effects
  local changes_array = effects.uses_array
    and (node.op:find("Write") or node.op:find("Scatter") or node.op:find("Split"))
  return effects.must_run or effects.is_ordered or changes_array or node.op == "ControlTrigger"
end

local function selection_for(join)
  local inputs = join:inputs()
  local one, other = branch_of(inputs[1]), #inputs == 2 and branch_of(inputs[2])
  if not one or not other or one.is_true == other.is_true or #join:output(1):uses() > 0
    or lib.source(one.gate:input(1)) ~= lib.source(other.gate:input(1)) then
    decline(join.name .. " does not just join the two branches of one condition")
  end
  local shape, dtype = join:output(0).shape, join:output(0).dtype
  if dtype == "resource" or dtype == "variant" then
    decline(join.name .. " joins " .. dtype .. " tensors, between which Select cannot choose")
  end
  if not shape or math.min(0, table.unpack(shape)) < 0 then
    decline("the results that " .. join.name .. " joins are not known to have one shape")
  end
  return { one.gate:input(1), inputs[one.is_true and 1 or 2], inputs[one.is_true and 2 or 1] }
end

function run(graph)
  graph:lower_control_flow()
  place_all(graph)
  local selections, gates = {}, {}
  for _, node in ipairs(graph:nodes()) do
    if branches[node.name] and has_side_effect(node) then
      return decline(node.name .. " has a side effect, so it must run only in its own branch")
    end
    -- A gradient gets the inner values of a branch in an optional, which the other branch leaves empty.
    if branches[node.name] and node.op == "OptionalGetValue" then
      return decline(node.name .. " fails unless its own branch was taken")
    end
    if node.op == "_SwitchN" or (node.op == "RefMerge" and not node:loop()) then
      return decline(node.name .. " (" .. node.op .. ") chooses in a way that Select cannot")
    end
    if is_gate(node) then
      table.insert(gates, node)
    end
    if is_join(node) then
      table.insert(selections, { node, selection_for(node) })
    end
  end
  for _, selection in ipairs(selections) do
    selection[1]:become("Select", selection[2])
  end
  for _, gate in ipairs(gates) do
    gate:output(1):replace_with(gate:output(0))
    local data, predicate = table.unpack(gate:inputs())
    gate:become(gate.op == "RefSwitch" and "RefIdentity" or "Identity", { data })
    -- What a loop never changes is there in its last test too.
    if data ~= predicate and data.node:is("enter") then
      gate:add_control(predicate)
    end
  end
  graph:sweep(graph:nodes("Identity"))
end
