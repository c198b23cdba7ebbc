pass = {
  name = "fuse-rnns", title = "Fuse LSTMs for TensorFlow Lite",
  summary = "Replace each LSTM, however it is written, by TensorFlow Lite's UnidirectionalSequenceLstm, which is about "
    .. "three times as fast as a loop.",
  exactness = "conditional",
  condition = "the result is written as a .tflite, and the host calls reset_all_variables() before each run, since "
    .. "the op keeps its state",
  models = "tensorflow",
  -- The repairs would unroll the loop, and fold its first step.
  first = true,
}

local OP = "UnidirectionalSequenceLstm"
local OPERAND_COUNT = 20

-- Each operand has its place. The op lists the places that count, and any tensor will do for the others.
local function fused(found, number, x, batch)
  local cell, operands, places = found.cells[number], { x }, { 0 }
  local function add(first, ...)
    for position, operand in ipairs({ ... }) do
      operands[first + position], places[#places + 1] = operand, first + position - 1
    end
  end
  local function by_gate(weight) return Split(0, weight, { num_split = 4 }) end
  local projection, peepholes = found:weight("projection", number), found:weight("peepholes", number)
  add(1, by_gate(Transpose(found:weight("kernel", number), { 1, 0 })))
  add(5, by_gate(Transpose(found:weight("recurrent_kernel", number), { 1, 0 })))
  if peepholes then
    add(9, Unpack(peepholes, { num = 3 }))
  end
  add(12, by_gate(found:weight("bias", number)))
  if projection then
    add(16, Transpose(projection, { 1, 0 }))
  end
  local width = cell.parameters.width
  add(18, Constant(0, "float32", { batch, width }), Constant(0, "float32", { batch, cell.parameters.units }))
  for position = 2, OPERAND_COUNT do
    operands[position] = operands[position] or operands[position - 1]
  end
  local node = this:add(OP, operands).node
  node:set_attr("_tflite_input_indices", places)
  return Reshape(node:output(2), { found.parameters.steps, batch, width })
end

local function last_of(sequence)
  return StridedSlice(sequence, { -1 }, { 0 }, { 1 }, { shrink_axis_mask = 1 })
end

local function fuse(found)
  local given, outputs, values = found.parameters, found.outputs, {}
  local name, x = found.head.name, found.inputs.x
  local reason = found.doubt and "is not fused: " .. found.doubt or lib.why_not_fused(found)
  if reason then
    decline(("the LSTM at %s %s"):format(name, reason))
  end
  local batch = ((x or found.inputs.steps[1]).shape or {})[x and given.time_major and 2 or 1] or -1
  if batch < 1 then
    decline(("the LSTM at %s needs a fixed batch; give the shapes of the model's inputs"):format(name))
  end
  lib.beside(found.node)
  x = not x and Pack(found.inputs.steps) or given.time_major and x or Transpose(x, { 1, 0, 2 })
  x = given.reversed and ReverseV2(x, { 0 }) or x
  for number, cell in ipairs(found.cells) do
    x = fused(found, number, x, batch)
    if cell.final_h and not outputs.steps then
      values[cell.final_h] = last_of(x)
    end
  end
  for time, item in ipairs(outputs.steps and { Unpack(x, { num = given.steps }) } or {}) do
    values[outputs.steps[time]] = item
  end
  if outputs.y then
    values[outputs.y] = given.output_time_major and x or Transpose(x, { 1, 0, 2 })
  end
  if outputs.last then
    values[outputs.last] = last_of(x)
  end
  found:replace(values)
end

function run(graph)
  if not graph:signature(OP) then
    decline(("the target %s has no fused LSTM, as tflite does"):format(graph.target))
  elseif not lib.any(lib.called_graphs(graph), function(each) return #lib.layers(each, "LSTM", true) > 0 end) then
    decline("it has no LSTM, and TensorFlow Lite has no such op for a GRU")
  end
  if graph.has_object_graph or #graph:nodes_that_are("variable") > 0 then
    graph:freeze_all_signatures()
  end
  lib.inline_calls(graph, true)
  graph:refresh()
  local is_any_fused = false
  for _, found in ipairs(lib.layers(graph, "LSTM", true)) do
    is_any_fused = attempt(fuse, found) or is_any_fused
  end
  if not is_any_fused then
    decline("no LSTM could be fused")
  end
  graph:remove_unused_functions()
  graph:refresh()
  graph:fold_weights()
end
