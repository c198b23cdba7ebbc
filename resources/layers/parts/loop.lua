-- A While, or the Enter and Switch nodes of a LoopCond, in one form. Each of its `variables` has an `initial` value, a
-- `value` and a `next` one in the body, and an `exit`.

local tensors = require "layers.parts.tensors"

local loops = {}

local DEEPEST_WEIGHT = 8

local function add_variable(loop, variable, ...)
  table.insert(loop.variables, variable)
  for _, tensor in ipairs({ variable.value, ... }) do
    loop.variable_of[tensor] = variable
  end
end

local function read_while(loop, node)
  local body, condition = node.graph:graph(node:attr("body").name), node.graph:graph(node:attr("cond").name)
  local results, tested, verdict = body:nodes("_Retval"), condition:nodes("_Arg"), condition:nodes("_Retval")[1]
  local arguments, inputs = body:nodes("_Arg"), node:inputs()
  if not verdict or #arguments ~= #inputs or #results ~= #inputs or #tested ~= #inputs then
    decline("its functions do not fit it")
  end
  for position, argument in ipairs(arguments) do
    add_variable(loop, { initial = inputs[position], value = argument:output(0), next = results[position]:inputs()[1],
      exit = node:output(position - 1) }, tested[position]:output(0))
  end
  loop.condition, loop.nodes = verdict:inputs()[1], { node }
end

local function read_frame(loop, node)
  for _, use in ipairs(node:output(0):uses()) do
    local merge = use.node:is("switch") and use.node:producer(0)
    if merge and merge:is("merge") and #merge:inputs() == 2 then
      local back, entered = tensors.sides(merge, function(input) return input.node:is("next_iteration") end)
      local exit = tensors.taken_by(use.node:output(0), "Exit")
      if not back or not entered.node:is("enter") then
        decline("it has a variable that does not come around")
      end
      add_variable(loop, { initial = entered.node:inputs()[1], value = use.node:output(1), next = back.node:inputs()[1],
        exit = exit and exit:output(0) }, merge:output(0))
    end
  end
  loop.condition = node:inputs()[1]
end

-- Nested loops and branches are cut off at their first Exit; a recurrent layer has none.
local function nodes_of_frame(node)
  local _, nodes = lib.search((node:loop() or decline("it lies in no frame")).enters, function(each, visit)
    local array = each:is("enter") and tensors.made_by(each:inputs()[1], "TensorArrayV3")
    visit(array or each)
    for _, use in ipairs((each:is("exit") or each.op == "TensorArrayV3") and {} or each:uses()) do
      visit(use.node)
    end
  end)
  return nodes
end

local function copy_of_constant(node)
  local value = node:attr("value")
  if value.values then
    return Constant(value.values, value.dtype, value.shape)
  elseif node.graph ~= this.graph then
    decline(node.name .. " is a large constant in a function; apply lower-control-flow first")
  end
  return node.graph:reshaped(node, value.shape):output(0)
end

-- It also serves as the scope of the cells in its body.
function loops.read(node)
  local loop, is_fixed = { variables = {}, variable_of = {} }, {};
  (node.op == "LoopCond" and read_frame or read_while)(loop, node)

  function loop.all_nodes()
    return loop.nodes or nodes_of_frame(node)
  end

  function loop.variable(tensor)
    return loop.variable_of[tensors.source(tensor)]
  end

  -- What the loop hands unchanged to each iteration, as it is outside.
  function loop.outer(tensor)
    local variable, producer = loop.variable(tensor), tensors.producer(tensor)
    if variable then
      return tensors.source(variable.next) == variable.value and variable.initial or nil
    end
    return producer:is("enter") and producer:attr("is_constant") and producer:input(0) or nil
  end

  function loop.is_fixed(tensor, depth)
    if is_fixed[tensor] == nil then
      local producer, outer = tensors.producer(tensor), loop.outer(tensor)
      local function varies(input) return not loop.is_fixed(input, (depth or 0) + 1) end
      is_fixed[tensor] = outer and not outer.depends_on_inputs or producer:is("constant")
        or not outer and not loop.variable(tensor) and (depth or 0) < DEEPEST_WEIGHT and #producer:inputs() > 0
        and (producer.op == "ReadVariableOp" or producer.effects.is_pure) and not lib.any(producer:inputs(), varies)
    end
    return is_fixed[tensor]
  end

  function loop.hoisted(tensor)
    local source, inputs = tensors.source(tensor), {}
    if loop.outer(tensor) then
      return loop.outer(tensor)
    elseif source.node:is("constant") then
      return copy_of_constant(source.node)
    end
    for position, input in ipairs(source.node:inputs()) do
      inputs[position] = loop.hoisted(input)
    end
    return this:add(source.node.op, inputs, lib.attrs(source.node)).node:output(source.index)
  end

  -- Whether it is 0 in the first iteration, 1 in the second, and so on.
  function loop.counts(tensor)
    local variable = loop.variable(tensor)
    local sum = variable and tensors.number(variable.initial) == 0 and tensors.made_by(variable.next, "Add", "AddV2")
    local step = sum and select(2, tensors.sides(sum, function(term) return tensors.source(term) == variable.value end))
    return step and tensors.number(loop.outer(step) or step) == 1
  end

  return loop
end

-- The counts of iterations at each of which it ends. Nil if it has any other condition.
function loops.bounds(loop)
  local bounds = {}
  local is_other = lib.search({ loop.condition }, function(tensor, visit)
    local node = tensors.producer(tensor)
    if node.op == "LogicalAnd" then
      visit(node:input(0))
      visit(node:input(1))
    elseif node.op == "Less" and loop.counts(node:input(0)) then
      bounds[#bounds + 1] = loop.outer(node:input(1)) or node:input(1)
    else
      return true
    end
  end)
  return not is_other and bounds or nil
end

local function counts_from_zero(indices)
  local range, values = tensors.made_by(indices, "Range"), tensors.values(indices)
  return range and tensors.number(range:input(0)) == 0 and tensors.number(range:input(2)) == 1
    or values and lib.equal(values, tensors.range(0, #values - 1))
end

-- The tensor outside of which this is the item at the counter, and the node that makes a list of it.
function loops.sequence_of(loop, item)
  local node = tensors.made_by(item, "TensorListGetItem", "TensorArrayReadV3", "Gather", "GatherV2")
  local whole = node and loop.counts(node:input(1))
    and loop.outer(node:input(node.op == "TensorArrayReadV3" and 2 or 0))
  if whole and node:is("gather") then
    return (node.op == "Gather" or tensors.number(node:input(2)) == 0) and whole or nil
  end
  local maker = whole and tensors.made_by(whole, "TensorListFromTensor", "TensorArrayScatterV3")
  if maker and (maker.op == "TensorListFromTensor" or counts_from_zero(maker:input(1))) then
    return maker:input(maker.op == "TensorListFromTensor" and 0 or 2), maker
  end
end

-- Of a variable that is a list: what each iteration writes, and whether that takes the place of what was there.
function loops.written_to(loop, variable)
  local node = tensors.made_by(variable.next, "TensorListSetItem", "TensorArrayWriteV3")
  if node and loop.variable(node:input(node.op == "TensorListSetItem" and 0 or 3)) == variable then
    local reserve = tensors.made_by(variable.initial, "TensorListReserve")
    local keeps_last = reserve and tensors.number(reserve:input(1)) == 1 and tensors.number(node:input(1)) == 0
    return (keeps_last or loop.counts(node:input(1))) and node:input(2) or nil, keeps_last
  end
end

-- All that was written to the list as one tensor, and the last item if that is read by itself.
function loops.read_from(loop, variable)
  local stacked, last
  for _, use in ipairs(variable.exit and tensors.takers(variable.exit) or {}) do
    local node = use.node
    if node.op == "TensorListStack" or node.op == "TensorArrayGatherV3" and counts_from_zero(node:input(1)) then
      stacked = node:output(0)
    elseif node.op == "TensorArrayReadV3" then
      local index = tensors.made_by(node:input(1), "Sub")
      local function is_count(other)
        return other.exit == tensors.source(index:input(0)) and loop.counts(other.value)
      end
      if index and tensors.number(index:input(1)) == 1 and lib.any(loop.variables, is_count) then
        last = node:output(0)
      end
    end
  end
  return stacked, last
end

return loops
