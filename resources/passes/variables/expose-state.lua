pass = {
  name = "expose-state", title = "Make state an input and an output",
  summary = "Make each variable that a run writes an input, and its next value an output under the name of the write.",
  exactness = "conditional",
  condition = "the host feeds each state what the run before has given",
  models = "tensorflow",
  repairs = { "input-dtype/frozen-write", "input-dtype/write-in-call" },
}

-- By op: how the next value comes from the present one and the operand. False for the operand itself.
local updates = {
  Assign = false, AssignAdd = "Add", AssignSub = "Sub",
  AssignVariableOp = false, AssignAddVariableOp = "Add", AssignSubVariableOp = "Sub",
}

local function all_before(node)
  local seen, open = {}, { node }
  for _, each in ipairs(open) do
    local sources = each:controls()
    for _, input in ipairs(each:inputs()) do
      sources[#sources + 1] = input.node
    end
    for _, source in ipairs(sources) do
      open[#open + 1], seen[source] = not seen[source] and source or nil, true
    end
  end
  return seen
end

local function hands_on_variable(node)
  return node:is("identity") and (node.op == "RefIdentity" or node:attr("T") == "resource")
end

-- The constant that was the variable.
local function state_of(write)
  local source = write:producer(0)
  while hands_on_variable(source) or source:is("variable_write") do
    source = source:producer(0)
  end
  if updates[write.op] == nil then
    decline(("%s (%s) is no assignment, and cannot become an output"):format(write.name, write.op))
  elseif write.is_guarded or not source:is("constant") then
    decline(write.name .. " writes inside a loop or a branch, or to no frozen variable")
  end
  return source
end

-- The edges that take the variable, and the nodes that only hand it on.
local function uses_of(state)
  local uses, carriers = {}, { state }
  for _, carrier in ipairs(carriers) do
    for _, use in ipairs(carrier:output(0):uses()) do
      if hands_on_variable(use.node) then
        carriers[#carriers + 1] = use.node
      else
        uses[#uses + 1] = use
      end
    end
  end
  return uses, carriers
end

local function sort_by_time(state, writes, before)
  local counts = {}
  for _, write in ipairs(writes) do
    counts[write] = 0
    for _, other in ipairs(writes) do
      counts[write] = counts[write] + (before[write][other] and 1 or 0)
    end
  end
  table.sort(writes, function(left, right) return counts[left] < counts[right] end)
  for position, write in ipairs(writes) do
    if counts[write] ~= position - 1 then
      decline(("nothing says in which order %s and others write to %s"):format(write.name, state.name))
    end
  end
end

-- Each use takes the last write that it waits for, or else the input.
local function thread(graph, state, writes)
  local dtype, before = state:attr("dtype"), {}
  local uses, carriers = uses_of(state)
  for _, write in ipairs(writes) do
    before[write] = all_before(write)
  end
  sort_by_time(state, writes, before)
  for _, use in ipairs(uses) do
    local latest, awaited = state, all_before(use.node)
    for _, write in ipairs(writes) do
      latest = awaited[write] and write or latest
    end
    use.source = latest
  end
  for _, write in ipairs(writes) do
    local update = updates[write.op]
    write:become(update or "Identity", update and write:inputs() or { write:input(1) }, { T = dtype })
  end
  for _, use in ipairs(uses) do
    local is_write = use.input == 0 and before[use.node]
    if not (is_write and use.node.op == "Identity") then
      use.node:set_input(use.node.op == "Identity" and 0 or use.input, use.source)
    end
    if not is_write and use.node:expected_dtype(use.input) ~= dtype then
      graph:retype_chain(use.node, use.input)
    end
  end
  for position = 2, #carriers do
    carriers[position]:become("Identity", nil, { T = dtype })
    carriers[position]:set_attr("_output_shapes", nil)
  end
end

-- An output is a node that nothing takes. So the write hands its consumers to a twin, which it then takes.
local function make_output(graph, write)
  local twin = graph:add(write.name .. "/value", write.op, write:inputs(), { T = write:attr("T") })
  for _, control in ipairs(write:controls()) do
    twin:add_control(control)
  end
  lib.move_uses(write, twin)
  write:become("Identity", { twin }, { T = twin:attr("T") })
  write:set_attr("_output_shapes", nil)
end

local function make_input(graph, state)
  local first = state:attr("value")
  local is_zero = first.values ~= nil
  for _, value in ipairs(first.values or {}) do
    is_zero = is_zero and value == 0
  end
  local start = "zeros"
  if not is_zero then
    local kept = graph:reshaped(state, first.shape)
    kept.name = state.name .. "/first_value"
    start = kept.name
  end
  state:become("Placeholder", {}, { dtype = first.dtype, shape = first.shape })
  state:set_attr("_output_shapes", nil)
  return start
end

local function find_writes(graph)
  local states, writes = {}, {}
  for _, node in ipairs(graph:nodes()) do
    if node:is("variable_write") then
      local state = state_of(node)
      states[#states + 1], writes[state] = not writes[state] and state or nil, writes[state] or {}
      table.insert(writes[state], node)
    end
  end
  return states, writes
end

function run(graph)
  if #graph:nodes("VarHandleOp", "VariableV2", "Variable") > 0 then
    graph:freeze(graph:outputs(#graph:outputs("serving_default") > 0 and "serving_default" or nil))
  end
  for _, node in ipairs(graph:nodes()) do
    if node.exists and node.is_call and node.effects.writes_state then
      lib.inline_calls(graph)
    end
  end
  graph:refresh()
  local states, writes = find_writes(graph)
  for _, state in ipairs(states) do
    thread(graph, state, writes[state])
  end
  for _, state in ipairs(states) do
    local last = writes[state][#writes[state]]
    make_output(graph, last)
    print(("%s starts from %s, and its next value is %s"):format(state.name, make_input(graph, state), last.name))
    graph:add_state_to_signatures(state, last)
  end
end
