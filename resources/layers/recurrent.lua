-- LSTM, GRU and SimpleRNN, alone or as the two halves of a Bidirectional.

local cells = require "layers.parts.cells"
local looped = require "layers.parts.looped"
local sequences = require "layers.parts.sequences"
local tensors = require "layers.parts.tensors"
local unrolled = require "layers.parts.unrolled"

local function read_block_lstm(node)
  local length, x, c, h = table.unpack(node:inputs())
  local cell = cells.block_lstm(node, unrolled.scope, table.unpack(node:inputs(), 2))
  local found = sequences.layer("LSTM", sequences.input(x, 0))
  local steps, taken = found.parameters.steps, tensors.number(length)
  if not (cell and cells.orient(cell, tensors.source(h))) or taken and taken < steps then
    return nil
  end
  found.head, found.doubt = node, taken ~= steps and "it is not known to take every step" or found.doubt
  table.insert(found.nodes, node)
  sequences.add_cell(found, cell, { initial = h }, { initial = c })
  sequences.add_output(found, node:output(6), 0)
  return sequences.finish(found)
end

local kinds_of_cudnn = { lstm = "LSTM", gru = "GRU", rnn_tanh = "SimpleRNN", rnn_relu = "SimpleRNN" }

local function read_cudnn(node)
  local x, h = table.unpack(node:inputs())
  local mode, time_axis = node:attr("rnn_mode"), node:attr("time_major") == false and 1 or 0
  if not kinds_of_cudnn[mode] or tensors.size(h, time_axis) ~= 1 or tensors.size(h, -1) < 0 then
    return nil
  end
  local found = sequences.layer(kinds_of_cudnn[mode], sequences.input(x, time_axis))
  found.head, found.outputs.states = node, { node:output(1), node:output(2) }
  found.doubt = "its weights are packed for cuDNN; apply lower-fused-rnns first"
  found.cells[1] = { weights = {},
    parameters = { units = tensors.size(h, -1), activation = mode:match("_(.*)") or "tanh" } }
  table.insert(found.nodes, node)
  sequences.add_output(found, node:output(0), time_axis)
  return sequences.finish(found)
end

local readers = {
  While = looped.read, StatelessWhile = looped.read, LoopCond = looped.read, BlockLSTM = read_block_lstm,
  BlockLSTMV2 = read_block_lstm, CudnnRNN = read_cudnn, CudnnRNNV2 = read_cudnn, CudnnRNNV3 = read_cudnn,
}

local function find_loops(graph)
  local layers = {}
  for _, node in ipairs(graph:nodes("While", "StatelessWhile", "LoopCond", "BlockLSTM", "BlockLSTMV2", "CudnnRNN",
    "CudnnRNNV2", "CudnnRNNV3")) do
    layers[#layers + 1] = lib.try(readers[node.op], node)
  end
  return layers
end

local cells_of_ir = { LSTMCell = "LSTM", GRUCell = "GRU", RNNCell = "SimpleRNN" }
local surrounds_cell = lib.set("Const Convert Parameter Reshape Result Squeeze Unsqueeze")

local function read_tensor_iterator(node)
  local body = node.graph:graph(node:attr("body").name)
  local inner = lib.filter(body:nodes(), function(each) return not surrounds_cell[each.op] end)
  local units = #inner == 1 and cells_of_ir[inner[1].op]
    and tonumber(inner[1]:attr("hidden_size") or "")
  for _, entry in ipairs(units and node:attr("_port_map") or {}) do
    local axis, port = tonumber(entry:match(" axis=(%-?%d+)")), tonumber(entry:match(" external_port_id=(%d+)"))
    if entry:find("^input") and axis and port and node:input(port) then
      local gate, activation = (inner[1]:attr("activations") or ""):match("^(%a+),(%a+)")
      return {
        kind = cells_of_ir[inner[1].op], nodes = { node },
        inputs = { x = node:input(port) }, outputs = { y = node:output(0) },
        parameters = { steps = tensors.size(node:input(port), axis), reversed = entry:find(" stride=%-") ~= nil },
        cells = { { weights = {}, parameters = { units = units, recurrent_activation = gate,
          activation = activation or inner[1]:attr("activations") or "tanh" } } },
        doubt = "in IR it is only drawn",
      }
    end
  end
end

local function find_all(graph)
  if graph.is_ir then
    local layers = {}
    for _, node in ipairs(graph:nodes("TensorIterator")) do
      layers[#layers + 1] = node:attr("body") and lib.try(read_tensor_iterator, node)
    end
    return layers
  end
  local around = graph.is_function and lib.loop_with_body(graph)
  if around and lib.try(looped.read, around) then
    return {}
  end
  return lib.append(find_loops(graph), unrolled.find(graph))
end

local function notes_on(found)
  local parameters, cell, notes = found.parameters, found.cells[1], {}
  local function note(holds, text) notes[#notes + 1] = holds and text or nil end
  note(parameters.reversed, "reversed")
  note(cell.parameters.activation ~= "tanh", "activation " .. cell.parameters.activation)
  note((cell.parameters.recurrent_activation or "sigmoid") ~= "sigmoid",
    "gates " .. (cell.parameters.recurrent_activation or ""):gsub("^keras2_", ""))
  note(cell.parameters.reset_after, "reset_after")
  note(cell.weights.peepholes, "peepholes")
  note(cell.weights.projection, "projection")
  note(found.inputs.mask or found.inputs.lengths, "masked")
  note(parameters.unrolled and parameters.steps > 1, "unrolled")
  note(parameters.stateful, "keeps its state between runs")
  return notes
end

local function describe(found)
  local units = {}
  for position, cell in ipairs(found.cells) do
    units[position] = cell.parameters.units
  end
  local words = { table.concat(units, " → ") .. (units[#units] == 1 and " unit" or " units"), notes = notes_on(found) }
  words[#words + 1] = found.parameters.steps >= 0 and tensors.counted(found.parameters.steps, "step") or nil
  return words
end

for _, kind in ipairs({ "LSTM", "GRU", "SimpleRNN" }) do
  layer(kind) {
    family = "recurrent",
    opens = true,
    describe = describe,
    find = function(graph)
      return lib.filter(lib.once_per_search(find_all, graph), function(found) return found.kind == kind end)
    end,
  }
end

-- By name. They are looked up once, since a model may have thousands of functions.
local functions_with_loops

local function function_with_loop(graph, name)
  if not functions_with_loops then
    functions_with_loops = {}
    for _, each in ipairs(graph:graphs()) do
      functions_with_loops[each.name] = #each:nodes("While", "StatelessWhile") > 0 and each or nil
    end
  end
  return functions_with_loops[name]
end

-- Each half has the `layer`, its `x`, `y` and `last` as they are in this graph, and its `nodes` there.
local function halves_in(graph)
  local halves = {}
  for _, found in ipairs(lib.once_per_search(find_all, graph)) do
    halves[#halves + 1] = found.inputs.x and { layer = found, x = found.inputs.x, y = found.outputs.y,
      last = found.outputs.last or found.cells[#found.cells].final_h, nodes = found.nodes }
  end
  -- Keras 2 has a function for each.
  for _, call in ipairs(graph:nodes_that_are("partitioned_call")) do
    local function outside(tensor, ends)
      for position, node in ipairs(tensor and ends or {}) do
        if tensors.source(node:input(0) or node:output(0)) == tensors.source(tensor) then
          return node.op == "_Arg" and call:input(position - 1) or call:output(position - 1)
        end
      end
    end
    local body = function_with_loop(graph, (call:attr("f") or {}).name)
    for _, found in ipairs(body and body ~= graph and find_loops(body) or {}) do
      local x, results = outside(found.inputs.x, body:nodes("_Arg")), body:nodes("_Retval")
      halves[#halves + 1] = x and { layer = found, x = x, y = outside(found.outputs.y, results),
        last = outside(found.outputs.last, results), nodes = { call }, is_called = true }
    end
  end
  return halves
end

local merges = { ConcatV2 = "concat", Add = "sum", AddV2 = "sum", Mul = "mul" }

local function are_halves(forward, backward)
  local first, second = forward.layer, backward.layer
  local function same_input(name)
    local left, right = first.inputs[name], second.inputs[name]
    return (left ~= nil) == (right ~= nil) and (not left or forward.is_called or sequences.same_lengths(left, right))
  end
  return not first.parameters.reversed and first.kind == second.kind
    and tensors.source(forward.x) == tensors.source(backward.x)
    and first.parameters.time_major == second.parameters.time_major and same_input("mask") and same_input("lengths")
end

local function bidirectional(forward, backward, merge, name, between)
  local found = { forward = forward.layer, backward = backward.layer, inputs = { x = forward.x, others = {} },
    outputs = { [name] = merge:output(0), states = {} }, node = merge, nodes = { merge, between },
    head = forward.is_called and forward.nodes[1] or forward.layer.head, parameters = { merge = merges[merge.op] },
    doubt = forward.is_called and "its halves lie in functions" or forward.layer.doubt or backward.layer.doubt }
  for _, half in ipairs({ forward, backward }) do
    lib.append(found.nodes, half.is_called and half.nodes or lib.nodes_of_layer(half.layer))
    lib.append(found.outputs.states, half.is_called and {} or half.layer.outputs.states)
    lib.append(found.inputs.others, half.is_called and {} or { half.layer.inputs.mask or half.layer.inputs.lengths })
  end
  return found
end

local function merged_with(backward, name, by_output)
  local tensor, between = backward[name], nil
  if name == "y" then
    local time_axis = backward.layer.parameters.output_time_major and 0 or 1
    between = tensors.taken_by(tensor, "ReverseV2", "ReverseSequence")
    tensor = between and sequences.reverses(between, time_axis, backward.layer.inputs.lengths) and between:output(0)
  end
  for _, use in ipairs(tensor and tensors.takers(tensor) or {}) do
    local node = use.node
    local forward = merges[node.op] and use.input < 2 and by_output[tensors.source(node:input(1 - use.input))]
    if forward and forward[name] == tensors.source(node:input(1 - use.input)) and are_halves(forward, backward)
      and (name ~= "y" or forward.layer.parameters.output_time_major == backward.layer.parameters.output_time_major)
      and (node.op ~= "ConcatV2" or use.input == 1 and #node:inputs() == 3
        and lib.equal(tensors.axes(node:input(2), tensor.rank), { tensor.rank - 1 })) then
      return bidirectional(forward, backward, node, name, between)
    end
  end
end

layer "Bidirectional" {
  family = "recurrent",
  opens = true,
  describe = function(found)
    local words = describe(found.forward)
    words.title, words[1] = "Bidirectional " .. found.forward.kind, "2 × " .. words[1]
    if describe(found.backward)[1] ~= describe(found.forward)[1] then
      words[1] = describe(found.forward)[1] .. " and " .. describe(found.backward)[1]
    end
    return words
  end,
  find = function(graph)
    local halves, by_output, layers = graph.is_ir and {} or halves_in(graph), {}, {}
    for _, half in ipairs(halves) do
      by_output[half.y or half], by_output[half.last or half] = half, half
    end
    for _, half in ipairs(halves) do
      if half.layer.parameters.reversed then
        layers[#layers + 1] = half.y and lib.try(merged_with, half, "y", by_output)
          or lib.try(merged_with, half, "last", by_output)
      end
    end
    return layers
  end,
}
