pass = {
  name = "lower-fused-rnns", title = "Decompose fused RNN cells",
  summary = "Decompose CudnnRNN, LSTMBlockCell, GRUBlockCell and BlockLSTM. A long or open sequence becomes a loop.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "fused-rnn/host" },
  parameters = { { name = "ops", kind = "list", help = "decompose only these ops" } },
}

-- Converters take written-out steps, and few take a loop.
local MOST_STEPS = 1000
local CUDNN_LAYOUT = "the parameters lie as cuDNN usually has them: the matrices of all layers, then their biases"

local function as_it_is(value)
  return value
end

local function unrolled(steps, sequence, states, step)
  local results = {}
  for time, input in ipairs({ Unpack(sequence, { num = steps }) }) do
    local outputs
    states, outputs = step(as_it_is, time - 1, input, states)
    for position, output in ipairs(outputs) do
      results[position] = results[position] or {}
      results[position][time] = output
    end
  end
  for position, outputs in ipairs(results) do
    results[position] = Pack(outputs)
  end
  return states, results
end

local function looped(sequence, states, step, output_count)
  local size = Gather(Shape(sequence), 0)
  local frame = size.node.name
  local function enter(value, is_constant)
    return Enter(value, { frame_name = frame, is_constant = is_constant, parallel_iterations = 32 })
  end
  local function inside(value, dtype)
    return enter(type(value) == "userdata" and value or Constant(value, dtype), true)
  end
  local starts, arrays, merges, present, exits = { Constant(0, "int32"), table.unpack(states) }, {}, {}, {}, {}
  for position = 1, output_count do
    arrays[position], starts[#starts + 1] = TensorArrayV3(size, { dtype = sequence.dtype })
  end
  for position, start in ipairs(starts) do
    local entered = enter(start, false)
    merges[position] = Merge({ entered, entered })
  end
  local goes_on = LoopCond(Less(merges[1], inside(size)))
  for position, merge in ipairs(merges) do
    local done, running = Switch(merge, goes_on)
    exits[position], present[position] = Exit(done), Identity(running)
  end
  local time = present[1]
  local next_states, outputs =
    step(inside, time, Gather(inside(sequence), time), table.move(present, 2, #states + 1, 1, {}))
  local nexts, results = { time + inside(1, "int32"), table.unpack(next_states) }, {}
  for position, array in ipairs(arrays) do
    local flow = 1 + #states + position
    nexts[flow] = TensorArrayWriteV3(inside(array), time, outputs[position], present[flow])
    results[position] = TensorArrayGatherV3(array, Range(0, size, 1), exits[flow], { dtype = sequence.dtype })
  end
  for position, merge in ipairs(merges) do
    merge.node:set_input(1, NextIteration(nexts[position]))
  end
  return table.move(exits, 2, #states + 1, 1, {}), results
end

-- Walks the first axis of a sequence. `step(inside, time, input, states)` returns the next states and its outputs, and
-- passes all else that it takes through `inside`. Returns the last states, and each output as a sequence.
local function scan(steps, sequence, states, step, output_count)
  if steps and steps >= 1 and steps <= MOST_STEPS then
    return unrolled(steps, sequence, states, step)
  end
  return looped(sequence, states, step, output_count)
end

local function lstm_step(inside, x, cs_prev, h_prev, w, wci, wcf, wco, b)
  local axis = inside(1, "int32")
  local sums = BiasAdd(MatMul(ConcatV2({ x, h_prev }, axis), inside(w)), inside(b))
  local i, ci, f, o = Split(axis, sums, { num_split = 4 })
  if this.op == "BlockLSTMV2" then
    ci, f = f, ci
  else
    f = f + inside(this:attr("forget_bias"))
  end
  local peeps, limit = this:attr("use_peephole"), this:attr("cell_clip")
  i, f = Sigmoid(peeps and i + cs_prev * inside(wci) or i), Sigmoid(peeps and f + cs_prev * inside(wcf) or f)
  ci = Tanh(ci)
  local cs = ci * i + cs_prev * f
  cs = limit > 0 and Maximum(Minimum(cs, inside(limit)), inside(-limit)) or cs
  o = Sigmoid(peeps and o + cs * inside(wco) or o)
  local co = Tanh(cs)
  return i, cs, f, o, ci, co, co * o
end

rewrite "LSTMBlockCell" { function(...) return lstm_step(as_it_is, ...) end }

rewrite "GRUBlockCell" { function(x, h_prev, w_ru, w_c, b_ru, b_c)
  local r, u = Split(1, Sigmoid(BiasAdd(MatMul(ConcatV2({ x, h_prev }, 1), w_ru), b_ru)), { num_split = 2 })
  local c = Tanh(BiasAdd(MatMul(ConcatV2({ x, h_prev * r }, 1), w_c), b_c))
  return r, u, c, u * (h_prev - c) + c
end }

rewrite "BlockLSTM BlockLSTMV2" { function(length, x, cs, h, ...)
  local weights, steps = { ... }, (x.shape or {})[1]
  local takes_all = (length.values or {})[1] == steps and steps ~= nil
  local count = not takes_all and Cast(length, "int32")
  local taken = takes_all and x or Slice(x, { 0, 0, 0 }, Pack({ count, -1, -1 }))
  local _, sequences = scan(takes_all and steps, taken, { cs, h }, function(inside, _, input, states)
    local results = { lstm_step(inside, input, states[1], states[2], table.unpack(weights)) }
    return { results[2], results[7] }, results
  end, 7)
  if not takes_all then
    exactness("conditional", "the sequences have at least one step")
    local paddings = Reshape(Pack({ 0, Gather(Shape(x), 0) - count, 0, 0, 0, 0 }), { 3, 2 })
    for position, sequence in ipairs(sequences) do
      sequences[position] = Pad(sequence, paddings)
    end
  end
  return table.unpack(sequences)
end }

-- By rnn_mode. `advance` gets the sums from the input and from the state, and returns the next states, h first.
local cudnn_cells = {
  rnn_relu = { gates = 1, advance = function(_, from_x, from_h) return { Relu(from_x + from_h) } end },
  rnn_tanh = { gates = 1, advance = function(_, from_x, from_h) return { Tanh(from_x + from_h) } end },
  lstm = { gates = 4, advance = function(axis, from_x, from_h, states)
    local i, f, g, o = Split(axis(), from_x + from_h, { num_split = 4 })
    local c = Sigmoid(f) * states[2] + Sigmoid(i) * Tanh(g)
    return { Sigmoid(o) * Tanh(c), c }
  end },
  gru = { gates = 3, advance = function(axis, from_x, from_h, states)
    local xr, xz, xn = Split(axis(), from_x, { num_split = 3 })
    local hr, hz, hn = Split(axis(), from_h, { num_split = 3 })
    local n = Tanh(xn + Sigmoid(xr + hr) * hn)
    return { n + Sigmoid(xz + hz) * (states[1] - n) }
  end },
}

local function known_size(tensor, axis)
  local size = (tensor.shape or {})[axis] or -1
  return size > 0 and size or decline(("axis %d of %s has no known size"):format(axis - 1, tensor.name))
end

-- One entry for each layer and direction.
local function cudnn_weights(params, passes, directions, width, units, rows)
  local all, offset = {}, 0
  local function take(count)
    offset = offset + count
    return Slice(params, { offset - count }, { count })
  end
  for pass = 1, passes do
    local columns = pass <= directions and width or directions * units
    all[pass] = { Reshape(take(rows * columns), { rows, columns }), Reshape(take(rows * units), { rows, units }) }
  end
  for _, weights in ipairs(all) do
    weights[3] = take(rows)
    weights[4] = take(rows)
  end
  local stored = (params.shape or {})[1] or -1
  if stored >= 0 and stored ~= offset then
    decline(("%s has %d parameters, and its layers would have %d"):format(this.name, stored, offset))
  end
  return all
end

-- Past the end of its sequence, a row keeps its states and gives zeros.
local function cudnn_pass(cell, steps, x, first_states, weights, lengths)
  local last_states, outputs = scan(steps, x, first_states, function(inside, time, input, states)
    local function product(operand, matrix, bias)
      return BiasAdd(MatMul(operand, inside(matrix), { transpose_b = true }), inside(bias))
    end
    local from_x, from_h = product(input, weights[1], weights[3]), product(states[1], weights[2], weights[4])
    local nexts = cell.advance(function() return inside(1, "int32") end, from_x, from_h, states)
    if not lengths then
      return nexts, { nexts[1] }
    end
    local is_within = Greater(inside(lengths), time)
    local output = Select(is_within, nexts[1], ZerosLike(nexts[1]))
    for position, state in ipairs(states) do
      nexts[position] = Select(is_within, nexts[position], state)
    end
    return nexts, { output }
  end, 1)
  return last_states, outputs[1]
end

local function require_plain_cudnn(passes, directions, is_time_major)
  local reason = (this:attr("num_proj") or 0) > 0 and "a projection"
    or this:attr("input_mode") ~= "linear_input" and "input_mode=" .. this:attr("input_mode")
    or this:attr("dropout") > 0 and this:attr("is_training") and passes > directions and "dropout between its layers"
    or passes > 1 and not is_time_major and "several layers or directions with time_major=false"
    or passes % directions ~= 0 and "an odd number of states for two directions"
  if reason then
    decline(("%s has %s, which is not decomposed"):format(this.name, reason))
  end
end

rewrite "CudnnRNN CudnnRNNV2 CudnnRNNV3" { condition = CUDNN_LAYOUT, function(x, h, c, params, lengths)
  local cell, is_time_major = cudnn_cells[this:attr("rnn_mode")], this:attr("time_major") ~= false
  local directions, pass_axis = this:attr("direction") == "bidirectional" and 2 or 1, is_time_major and 0 or 1
  local passes, units, steps = known_size(h, pass_axis + 1), known_size(h, 3), (x.shape or {})[pass_axis + 1]
  require_plain_cudnn(passes, directions, is_time_major)
  local weights = cudnn_weights(params, passes, directions, known_size(x, 3), units, cell.gates * units)
  local function reversed(sequence)
    return lengths and ReverseSequence(sequence, lengths, { seq_dim = 0, batch_dim = 1 }) or ReverseV2(sequence, { 0 })
  end
  local hs = { Unpack(h, { num = passes, axis = pass_axis }) }
  local cs = cell == cudnn_cells.lstm and { Unpack(c, { num = passes, axis = pass_axis }) } or {}
  x = is_time_major and x or Transpose(x, { 1, 0, 2 })
  for first = 1, passes, directions do
    local outputs = {}
    for pass = first, first + directions - 1 do
      local turned = pass > first and reversed or as_it_is
      local states, output = cudnn_pass(cell, steps, turned(x), { hs[pass], cs[pass] }, weights[pass], lengths)
      hs[pass], cs[pass], outputs[#outputs + 1] = states[1], states[2], turned(output)
    end
    x = directions == 2 and ConcatV2(outputs, 2) or outputs[1]
  end
  x = is_time_major and x or Transpose(x, { 1, 0, 2 })
  return x, Pack(hs, { axis = pass_axis }), #cs > 0 and Pack(cs, { axis = pass_axis }) or c
end }

rewrite "CudnnRNNCanonicalToParams" { condition = CUDNN_LAYOUT, function(_, _, _, ...)
  local parts = {}
  for position, part in ipairs({ ... }) do
    parts[position] = Reshape(part, { -1 })
  end
  return ConcatV2(parts, 0)
end }
