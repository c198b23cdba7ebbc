-- One step of an LSTM, a GRU or a SimpleRNN, read upstream from its new state.

local gates = require "layers.parts.gates"
local tensors = require "layers.parts.tensors"

local cells = {}

local function new_cell(kind, new_h, all, scope)
  return { kind = kind, new_h = new_h, gates = all, scope = scope, units = all[1].units, dtype = new_h.dtype,
    operands = { all[1].terms[1].operand, all[1].terms[2].operand }, parameters = { units = all[1].units },
    extras = {} }
end

-- Whether each takes the same two tensors, and has the same size.
local function take_same(...)
  local first = ...
  for position = 1, select("#", ...) do
    local gate = select(position, ...)
    if not (gate and #gate.terms == 2 and gate.units == first.units and gate.terms[1].operand ~= gate.terms[2].operand
      and gates.term_of(gate, first.terms[1].operand) and gates.term_of(gate, first.terms[2].operand)) then
      return false
    end
  end
  return true
end

local function lstm_state(f, c, i, g)
  return f * c + i * g
end

local function clipped(x, lowest, highest)
  return Either(Maximum(Minimum(x, highest), lowest), ClipByValue(x, lowest, highest))
end

-- The weights by which i and f look at the old cell state, and o at the new one. False where they do something else.
local function peepholes_of(all, states, scope)
  local weights = {}
  for position, gate in ipairs(all) do
    local function is_state(factor) return tensors.source(factor) == states[position] end
    local weight = #gate.products == 1 and select(2, tensors.sides(gate.products[1], is_state))
    if #gate.products ~= #all[1].products or #gate.products > 0
      and not (weight and lib.equal(weight.shape, { gate.units }) and scope.is_fixed(weight)) then
      return false
    end
    weights[position] = weight or nil
  end
  return weights
end

local function lstm_with(output_gate, activated, new_h, scope)
  local activation, new_c = gates.activation(activated)
  local clip = tensors.made_by(new_c, "Maximum", "ClipByValue") and lib.match(clipped, new_c)[1]
  local limit = clip and tensors.number(clip[3])
  local sum = limit and tensors.number(clip[2]) == -limit and clip[1] or new_c
  local ways = lib.match(lstm_state, sum)
  local o = #ways > 0 and gates.read(output_gate, scope)
  for _, way in ipairs(o and o.activation ~= "linear" and ways or {}) do
    local f, c = gates.read(way[1], scope), tensors.source(way[2])
    local i = take_same(o, f) and f.activation == o.activation and gates.read(way[3], scope)
    local g = i and i.activation == o.activation and gates.read(way[4], scope)
    local peepholes = take_same(o, i, g) and g.activation == activation and #g.products == 0
      and peepholes_of({ i, f, o }, { c, c, tensors.source(new_c) }, scope)
    if peepholes then
      local cell = new_cell("LSTM", new_h, { i, f, g, o }, scope)
      cell.c, cell.new_c, cell.extras.peepholes = c, tensors.source(new_c), peepholes[1] and peepholes
      cell.parameters.activation, cell.parameters.recurrent_activation = activation, o.activation
      cell.parameters.clip = limit
      return cell
    end
  end
end

local function read_lstm(new_h, scope)
  local node, projection = new_h.node, nil
  if node.op == "MatMul" and not (node:attr("transpose_a") or node:attr("transpose_b"))
    and scope.is_fixed(node:input(1)) then
    node, projection = tensors.producer(node:input(0)), { node:input(1) }
  end
  local cell = node.op == "Mul" and (lstm_with(node:input(0), node:input(1), new_h, scope)
    or lstm_with(node:input(1), node:input(0), new_h, scope))
  if cell then
    cell.extras.projection = projection
  end
  return cell or nil
end

local function gru_state(z, h, n)
  return Either(z * h + (1 - z) * n, n + z * (h - n))
end

-- The reset gate of a candidate, which gets the state as its second term.
local function take_reset(candidate, h, scope)
  local function is_state(factor) return tensors.source(factor) == h end
  if #candidate.products == 0 and #candidate.terms == 2 then
    for _, term in ipairs(candidate.terms) do
      local reset = term.operand.node.op == "Mul" and select(2, tensors.sides(term.operand.node, is_state))
      if reset then
        term.operand = h
        return gates.read(reset, scope)
      end
    end
  end
  for side = 0, #candidate.products == 1 and 1 or -1 do
    local product = candidate.products[1]
    local inner = gates.read(product:input(side), scope)
    if inner and inner.activation == "linear" and #inner.terms == 1 and inner.terms[1].operand == h
      and #inner.products == 0 and inner.units == candidate.units then
      table.insert(candidate.terms, inner.terms[1])
      return gates.read(product:input(1 - side), scope), inner
    end
  end
end

local function read_gru(new_h, scope)
  for _, way in ipairs(lib.match(gru_state, new_h)) do
    local z, h, candidate = gates.read(way[1], scope), tensors.source(way[2]), gates.read(way[3], scope)
    local r, inner = take_reset(candidate or gates.new(), h, scope)
    if take_same(z, r, candidate) and gates.term_of(z, h) and z.activation == r.activation and z.activation ~= "linear"
      and #z.products + #r.products == 0 then
      local cell = new_cell("GRU", new_h, { z, r, candidate }, scope)
      cell.only_state, cell.inner = h, inner
      cell.parameters.activation, cell.parameters.recurrent_activation = candidate.activation, z.activation
      cell.parameters.reset_after = inner ~= nil
      return cell
    end
  end
end

local function read_simple(new_h, scope)
  local gate = gates.read(new_h, scope)
  if take_same(gate) and #gate.products == 0 then
    local cell = new_cell("SimpleRNN", new_h, { gate }, scope)
    cell.parameters.activation = gate.activation
    return cell
  end
end

local function fused_gate(activation, units, operands, kernel, bias, place)
  local gate = gates.new(activation, units)
  gate.biases[1] = { tensor = bias, column = place * units }
  return units > 0 and gates.add_terms(gate, operands, kernel, place * units) and gate or decline("its sizes are open")
end

-- Of LSTMBlockCell or BlockLSTM, given their operands from x on.
function cells.block_lstm(node, scope, x, c, h, kernel, peep_i, peep_f, peep_o, bias)
  local units, all = tensors.size(kernel, 1) // 4, {}
  for position, place in ipairs(node.op == "BlockLSTMV2" and { 0, 1, 2, 3 } or { 0, 2, 1, 3 }) do
    all[position] = fused_gate(position == 3 and "tanh" or "sigmoid", units, { x, h }, kernel, bias, place)
  end
  all[2].number = node:attr("forget_bias") or 0
  local cell = new_cell("LSTM", node:output(6), all, scope)
  cell.c, cell.new_c, cell.only_state = tensors.source(c), node:output(1), tensors.source(h)
  cell.extras.peepholes = node:attr("use_peephole") and { peep_i, peep_f, peep_o } or nil
  cell.parameters.activation, cell.parameters.recurrent_activation = "tanh", "sigmoid"
  cell.parameters.clip = node:attr("cell_clip") > 0 and node:attr("cell_clip") or nil
  return scope.is_fixed(kernel) and scope.is_fixed(bias) and cell or nil
end

local function block_gru(node, scope, x, h, gate_kernel, kernel, gate_bias, bias)
  local units = tensors.size(kernel, 1)
  local cell = new_cell("GRU", node:output(3), {
    fused_gate("sigmoid", units, { x, h }, gate_kernel, gate_bias, 1),
    fused_gate("sigmoid", units, { x, h }, gate_kernel, gate_bias, 0),
    fused_gate("tanh", units, { x, h }, kernel, bias, 0),
  }, scope)
  cell.only_state, cell.parameters.reset_after = tensors.source(h), false
  cell.parameters.activation, cell.parameters.recurrent_activation = "tanh", "sigmoid"
  return #lib.filter({ gate_kernel, kernel, gate_bias, bias }, scope.is_fixed) == 4 and cell or nil
end

-- Nil unless the tensor is the new state of a cell. Which of its two `operands` is the old one is left to `orient`.
function cells.read(new_h, scope)
  new_h = tensors.source(new_h)
  local node = new_h.node
  if node.op == "LSTMBlockCell" then
    return new_h.index == 6 and cells.block_lstm(node, scope, table.unpack(node:inputs())) or nil
  elseif node.op == "GRUBlockCell" then
    return new_h.index == 3 and block_gru(node, scope, table.unpack(node:inputs())) or nil
  end
  return read_lstm(new_h, scope) or node:is("add") and read_gru(new_h, scope) or read_simple(new_h, scope)
end

-- Takes h for its state and the other operand for `x`, if that can be.
function cells.orient(cell, h)
  local term = gates.term_of(cell.gates[1], h)
  if term and (cell.only_state or h) == h and term.rows == tensors.size(cell.new_h, -1) then
    cell.h, cell.x = h, cell.operands[cell.operands[1] == h and 2 or 1]
    return true
  end
  return false
end

local function terms_of(cell, operand)
  local terms = {}
  for position, gate in ipairs(cell.gates) do
    terms[position] = gates.term_of(gate, operand)
  end
  return terms
end

-- Equal for the steps of one layer. `key_of` gives a text that is equal for equal weights.
function cells.key(cell, key_of)
  local parameters = cell.parameters
  local parts = { cell.kind, parameters.activation, parameters.recurrent_activation or "", parameters.clip or "" }
  for _, term in ipairs(lib.append(terms_of(cell, cell.x), terms_of(cell, cell.h))) do
    lib.append(parts, { key_of(term.kernel), term.row, term.column, tostring(term.is_transposed) })
  end
  for _, gate in ipairs(lib.append({ cell.inner }, cell.gates)) do
    parts[#parts + 1] = "+" .. gate.number
    for _, bias in ipairs(gate.biases) do
      lib.append(parts, { key_of(bias.tensor), bias.column })
    end
  end
  for _, weight in ipairs(lib.append({ table.unpack(cell.extras.peepholes or {}) }, cell.extras.projection or {})) do
    parts[#parts + 1] = key_of(weight)
  end
  return table.concat(parts, " ")
end

-- What a layer tells of an oriented cell.
function cells.normal_form(cell)
  local scope, extras = cell.scope, cell.extras
  cell.parameters.channels = gates.term_of(cell.gates[1], cell.x).rows
  cell.parameters.width = tensors.size(cell.new_h, -1)
  return { parameters = cell.parameters, weights = {
    kernel = function() return gates.kernel(terms_of(cell, cell.x), cell.units, scope) end,
    recurrent_kernel = function() return gates.kernel(terms_of(cell, cell.h), cell.units, scope) end,
    bias = function() return gates.bias(cell.gates, cell.dtype, scope) end,
    recurrent_bias = cell.inner and function() return gates.bias({ cell.inner }, cell.dtype, scope) end,
    projection = extras.projection and function() return scope.hoisted(extras.projection[1]) end,
    peepholes = extras.peepholes and function()
      local i, f, o = table.unpack(extras.peepholes)
      return Pack({ scope.hoisted(i), scope.hoisted(f), scope.hoisted(o) })
    end,
  } }
end

return cells
