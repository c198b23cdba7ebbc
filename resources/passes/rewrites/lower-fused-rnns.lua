pass = {
  name = "lower-fused-rnns", title = "Decompose fused RNN cells",
  summary = "Decompose LSTMBlockCell, GRUBlockCell and BlockLSTM. A BlockLSTM is written out step by step.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose only these ops" } },
}

local MOST_STEPS = 1000

local function lstm_step(x, cs_prev, h_prev, w, wci, wcf, wco, b)
  local i, ci, f, o = Split(1, BiasAdd(MatMul(ConcatV2({ x, h_prev }, 1), w), b), { num_split = 4 })
  if this.op == "BlockLSTMV2" then
    ci, f = f, ci
  else
    f = f + this:attr("forget_bias")
  end
  local peeps, limit = this:attr("use_peephole"), this:attr("cell_clip")
  i, f, ci = Sigmoid(peeps and i + cs_prev * wci or i), Sigmoid(peeps and f + cs_prev * wcf or f), Tanh(ci)
  local cs = ci * i + cs_prev * f
  cs = limit > 0 and Maximum(Minimum(cs, limit), -limit) or cs
  o = Sigmoid(peeps and o + cs * wco or o)
  local co = Tanh(cs)
  return i, cs, f, o, ci, co, co * o
end

rewrite "LSTMBlockCell" { lstm_step }

rewrite "GRUBlockCell" { function(x, h_prev, w_ru, w_c, b_ru, b_c)
  local r, u = Split(1, Sigmoid(BiasAdd(MatMul(ConcatV2({ x, h_prev }, 1), w_ru), b_ru)), { num_split = 2 })
  local c = Tanh(BiasAdd(MatMul(ConcatV2({ x, h_prev * r }, 1), w_c), b_c))
  return r, u, c, u * (h_prev - c) + c
end }

rewrite "BlockLSTM BlockLSTMV2" { function(length, x, cs, h, ...)
  local steps, sequences = (x.shape or {})[1] or -1, { {}, {}, {}, {}, {}, {}, {} }
  if steps < 1 or steps > MOST_STEPS or lib.values(length)[1] ~= steps then
    decline(("%s has to run a known number of steps, at most %d, on all of its input"):format(this.name, MOST_STEPS))
  end
  for step, input in ipairs({ Unpack(x, { num = steps }) }) do
    local results = { lstm_step(input, cs, h, ...) }
    cs, h = results[2], results[7]
    for position, result in ipairs(results) do
      sequences[position][step] = result
    end
  end
  for position, sequence in ipairs(sequences) do
    sequences[position] = Pack(sequence)
  end
  return table.unpack(sequences)
end }
