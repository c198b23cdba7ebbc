-- What a recurrent layer has around its steps, however those are written.

local cells = require "layers.parts.cells"
local tensors = require "layers.parts.tensors"

local sequences = {}

local function swaps_first_axes(node)
  local order = node.op == "Transpose" and tensors.values(node:input(1))
  return lib.equal(order or nil, { 1, 0, 2 }) or lib.equal(order or nil, { 1, 0 })
end

-- Whether the node reverses the order of the steps. With `lengths`, it may reverse only so many of each sequence.
function sequences.reverses(node, time_axis, lengths)
  if node.op == "ReverseSequence" then
    return lengths and node:attr("seq_dim") == time_axis and node:attr("batch_dim") == 1 - time_axis
      and sequences.same_lengths(node:input(1), lengths)
  end
  return node.op == "ReverseV2" and not lengths
    and lib.equal(tensors.axes(node:input(1), node:input(0).rank), { time_axis })
end

function sequences.same_lengths(left, right)
  local function uncast(lengths)
    local cast = tensors.made_by(lengths, "Cast")
    return tensors.source(cast and cast:input(0) or lengths)
  end
  return uncast(left) == uncast(right)
end

-- Goes upstream past a Transpose and a reversal. Returns `x`, its `time_axis`, `reversed`, the `nodes` that it has
-- passed, and `time_axes` by tensor.
function sequences.input(tensor, time_axis, lengths)
  local input = { x = tensor, time_axis = time_axis, reversed = false, nodes = {}, time_axes = {} }
  while true do
    local node = tensors.producer(input.x)
    input.time_axes[tensors.source(input.x)] = input.time_axis
    if input.time_axis == 0 and swaps_first_axes(node) then
      input.time_axis = 1
    elseif not input.reversed and sequences.reverses(node, input.time_axis, lengths) then
      input.reversed = true
    else
      return input
    end
    for _, passed in ipairs(select(2, lib.search({ input.x.node }, function(each, visit)
      return each == node or visit(each:producer(0))
    end))) do
      table.insert(input.nodes, passed)
    end
    input.x = node:input(0)
  end
end

local keeps_zeros = lib.set("BroadcastTo Cast ExpandDims Reshape Sum Tile")

function sequences.is_zeros(tensor)
  local LONGEST_CHAIN = 8
  for _ = 1, LONGEST_CHAIN do
    tensor = lib.origin(tensor)
    local node = tensor.node
    if not keeps_zeros[node.op] then
      local values = tensors.values(node.op == "Fill" and node:input(1) or tensor)
      return node.op == "ZerosLike" or values and not lib.any(values, function(value) return value ~= 0 end)
    end
    tensor = node:inputs()[1]
  end
end

-- Whether the last state is stored in a variable, and the first is read from one.
local function is_kept(initial, last)
  local node = lib.origin(initial).node
  return last and (node.op == "ReadVariableOp" or node:is("variable"))
    and lib.any((lib.consumers(last)), function(use) return use.node:is("variable_write") end)
end

-- Starts a layer. Its steps are those of `input`, or as many as the list `steps` has.
function sequences.layer(kind, input, steps)
  local found = { kind = kind, cells = {}, inputs = { states = {} }, outputs = {}, nodes = {}, parameters = {} }
  local parameters = found.parameters
  if input then
    found.inputs.x, parameters.steps = input.x, tensors.size(input.x, input.time_axis)
    parameters.time_major, parameters.reversed = input.time_axis == 0, input.reversed
    lib.append(found.nodes, input.nodes)
    found.doubt = input.x.rank ~= 3 and "its input is not known to have three axes" or nil
  else
    found.inputs.steps, parameters.steps, parameters.reversed = steps, #steps, false
  end
  return found
end

-- `h` and `c` each have the `initial` state, and its `exit` if the graph has that.
function sequences.add_cell(found, cell, h, c)
  local normal = cells.normal_form(cell)
  found.outputs.states = found.outputs.states or {}
  for _, name in ipairs({ "h", c and "c" }) do
    local state = name == "h" and h or c
    normal["initial_" .. name] = not sequences.is_zeros(state.initial) and state.initial or nil
    normal["final_" .. name] = state.exit
    found.parameters.stateful = found.parameters.stateful or is_kept(state.initial, state.exit) or false
    if not tensors.agree({ tensors.size(state.initial, 0) }, { tensors.size(cell.x, -2) }) then
      found.doubt = "its state has another batch than its input"
    end
    table.insert(found.inputs.states, state.initial)
    found.outputs.states[#found.outputs.states + 1] = state.exit
  end
  table.insert(found.cells, normal)
end

local function takes_last(node)
  return node.op == "StridedSlice" and node:attr("shrink_axis_mask") == 1 and node:attr("begin_mask") == 0
    and tensors.number(node:input(1)) == -1 and node:attr("ellipsis_mask") + node:attr("new_axis_mask") == 0
end

-- `stacked` has the outputs of all steps along that axis, or with `has_only_last` that of the last one.
function sequences.add_output(found, stacked, time_axis, has_only_last)
  local outputs = found.outputs
  outputs.y = not has_only_last and stacked or nil
  found.parameters.output_time_major = time_axis == 0
  for _, use in ipairs(time_axis == 0 and tensors.takers(stacked) or {}) do
    if takes_last(use.node) then
      outputs.last = use.node:output(0)
    elseif outputs.y == stacked and not found.parameters.time_major and swaps_first_axes(use.node) then
      outputs.y, found.parameters.output_time_major = use.node:output(0), false
    end
  end
end

function sequences.is_taken(tensor)
  return #tensors.takers(tensor) > 0 or lib.is_fetched(tensor)
end

-- Nil if nothing takes a result of it.
function sequences.finish(found)
  local outputs, all = found.outputs, {}
  all[#all + 1] = outputs.y
  all[#all + 1] = outputs.last
  for _, tensor in ipairs(lib.append(lib.append(all, outputs.states), outputs.steps or {})) do
    if sequences.is_taken(tensor) then
      found.node = tensor.node
      return found
    end
  end
end

return sequences
