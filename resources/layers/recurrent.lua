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

local function find_loops(graph)
  local layers = {}
  for _, node in ipairs(graph:nodes("While", "StatelessWhile", "LoopCond", "BlockLSTM", "BlockLSTMV2")) do
    layers[#layers + 1] = lib.try(node.op:find("^Block") and read_block_lstm or looped.read, node)
  end
  return layers
end

local function find_all(graph)
  local around = graph.is_function and lib.loop_with_body(graph)
  if graph.is_ir or around and lib.try(looped.read, around) then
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
    local has_body, body = pcall(graph.graph, graph, (call:attr("f") or {}).name)
    for _, found in ipairs(has_body and body ~= graph and find_loops(body) or {}) do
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
