-- Puts the textbook form of each recognised layer in its place, built only from what the layer tells of itself.

pass = { exactness = "lossy", parameters = { { name = "kind", required = true } } }

local forms = {}

local function optional(x, weight, combine)
  return weight and combine(x, weight) or x
end

local function affine(found, x)
  return optional(optional(x, found:weight("gamma"), Mul), found:weight("beta"), Add)
end

local function standardized(x, axes, epsilon)
  local centered = x - Mean(x, axes, { keep_dims = true })
  return centered / Sqrt(Mean(centered * centered, axes, { keep_dims = true }) + epsilon)
end

local function dense(x, found, name)
  return optional(BatchMatMulV2(x, found:weight(name .. "kernel")), found:weight(name .. "bias"), Add)
end

local activations = {
  linear = Identity, sigmoid = Sigmoid, tanh = Tanh, relu = Relu, softsign = Softsign, elu = Elu,
  swish = function(x) return x * Sigmoid(x) end,
  hard_sigmoid = function(x) return lib.clip(x / 6 + 0.5, 0, 1) end,
  keras2_hard_sigmoid = function(x) return lib.clip(x / 5 + 0.5, 0, 1) end,
}

function forms.GELU(_, x, given)
  local inner = given.approximate and Tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) or Erf(x / math.sqrt(2))
  return x * (inner + 1) / 2
end

function forms.Swish(_, x) return x / (Exp(-x) + 1) end
function forms.HardSwish(_, x) return x * activations.hard_sigmoid(x) end
function forms.Mish(_, x) return x * Tanh(Log1p(Exp(x))) end
function forms.LeakyRelu(_, x, given) return LeakyRelu(x, { alpha = given.alpha }) end
function forms.PReLU(found, x) return SelectV2(Greater(x, 0), x, x * found:weight("alpha")) end
function forms.LayerNorm(found, x, given) return affine(found, standardized(x, given.axes, given.epsilon)) end

function forms.L2Normalize(_, x, given)
  return x / Sqrt(Maximum(Sum(x * x, given.axes, { keep_dims = true }), given.epsilon))
end

function forms.GroupNorm(found, x, given)
  local channels = x.shape[x.rank]
  local grouped = Reshape(x, Pack({ lib.size_along(x, 0), -1, given.groups, channels // given.groups }))
  return affine(found, Reshape(standardized(grouped, { 1, 3 }, given.epsilon), Shape(x)))
end

function forms.Convolution(found, x, given)
  local kernel, pads, strides, dilations = found:weight("kernel"), given.pads, given.strides, given.dilations
  local is_1d = #given.window == 1
  if is_1d then
    x, kernel, pads = ExpandDims(x, 1), ExpandDims(kernel, 0), { 0, 0, pads[1], pads[2] }
    strides, dilations = { 1, strides[1] }, { 1, dilations[1] }
  end
  local y = Conv2D(Pad(x, { { 0, 0 }, { pads[1], pads[2] }, { pads[3], pads[4] }, { 0, 0 } }), kernel,
    { strides = { 1, strides[1], strides[2], 1 }, dilations = { 1, dilations[1], dilations[2], 1 }, padding = "VALID" })
  y = optional(y, found:weight("bias"), Add)
  return is_1d and Squeeze(y, { squeeze_dims = { 1 } }) or y
end

local function attend(found, query, key, value)
  local inputs, given = found.inputs, found.parameters
  local scores = optional(BatchMatMulV2(query, key, { adj_y = true }) * given.scale, inputs.bias, Add)
  local weights = Softmax(inputs.keep and SelectV2(inputs.keep, scores, given.fill) or scores)
  return BatchMatMulV2(given.zeroes_masked and weights * Cast(inputs.keep, "float32") or weights, value)
end

function forms.Attention(found, _, given)
  local function ordered(name) return Transpose(found.inputs[name], given.orders[name]) end
  return Transpose(attend(found, ordered("query"), ordered("key"), ordered("value")), given.orders.y)
end

function forms.MultiHeadAttention(found, _, given)
  local function heads(name, steps, depth)
    return Transpose(Reshape(dense(found.inputs[name], found, name .. "_"), { -1, steps, given.heads, depth }),
      { 0, 2, 1, 3 })
  end
  local context = attend(found, heads("query", given.query_steps, given.key_depth),
    heads("key", given.key_steps, given.key_depth), heads("value", given.key_steps, given.value_depth))
  local y = dense(Reshape(Transpose(context, { 0, 2, 1, 3 }), { -1, given.heads * given.value_depth }), found,
    "output_")
  return found.outputs.y.rank == 2 and y or Reshape(y, { -1, given.query_steps, given.units })
end

function forms.Embedding(found, ids, given)
  return GatherV2(found:weight("table"), given.wraps_negative and ids % Constant(given.rows, ids.dtype) or ids, 0)
end

function forms.SqueezeExcite(found, x, given)
  local hidden = activations[given.activation](dense(Mean(x, { 1, 2 }, { keep_dims = true }), found, "reduce_"))
  return x * activations[given.gate](dense(hidden, found, "excite_"))
end

function forms.UpSampling(_, x, given)
  local resize = given.method == "nearest" and ResizeNearestNeighbor or ResizeBilinear
  return resize(x, Slice(Shape(x), { 1 }, { 2 }) * Constant(given.factors, "int32"),
    { half_pixel_centers = given.half_pixel_centers or false })
end

function forms.Spectrogram(found, x, given)
  local places, length = {}, given.frame_length
  for start = 0, x.shape[2] - length, given.frame_step do
    local frame = {}
    for place = 1, length do
      frame[place] = start + place - 1
    end
    places[#places + 1] = frame
  end
  local frames = optional(GatherV2(x, Constant(places, "int32"), 1), found:weight("window"), Mul)
  return ComplexAbs(RFFT(Pad(frames, { { 0, 0 }, { 0, 0 }, { 0, given.fft_length - length } }), { given.fft_length }))
end

function forms.BoxDecoding(found, codes, given)
  local y, x, height, width = Unpack(codes / Constant(given.scales, "float32"), { num = 4, axis = -1 })
  local anchor_y, anchor_x, anchor_height, anchor_width = table.unpack(found.inputs.anchors)
  y, x = y * anchor_height + anchor_y, x * anchor_width + anchor_x
  height, width = Exp(height) * anchor_height / 2, Exp(width) * anchor_width / 2
  return Pack({ y - height, x - width, y + height, x + width }, { axis = -1 })
end

local steps = {}

function steps.SimpleRNN(given, _, from_x, from_h)
  return activations[given.activation](from_x + from_h)
end

function steps.LSTM(given, weights, from_x, from_h, _, c)
  local gate, activation = activations[given.recurrent_activation], activations[given.activation]
  local i, f, g, o = Split(1, from_x + from_h, { num_split = 4 })
  local peepholes = weights.peepholes and { Unpack(weights.peepholes, { num = 3 }) }
  local function peeping(sum, position, state) return gate(peepholes and sum + peepholes[position] * state or sum) end
  c = peeping(f, 2, c) * c + peeping(i, 1, c) * activation(g)
  c = given.clip and lib.clip(c, -given.clip, given.clip) or c
  return optional(peeping(o, 3, c) * activation(c), weights.projection, MatMul), c
end

function steps.GRU(given, weights, from_x, from_h, h)
  local gate = activations[given.recurrent_activation]
  local xz, xr, xn = Split(1, from_x, { num_split = 3 })
  local hz, hr, hn = Split(1, from_h, { num_split = 3 })
  local z, r = gate(xz + hz), gate(xr + hr)
  hn = given.reset_after and r * (hn + weights.recurrent_bias)
    or MatMul(r * h, (select(3, Split(1, weights.recurrent_kernel, { num_split = 3 }))))
  return h * z - (z - 1) * activations[given.activation](xn + hn)
end

local function items_of(found, sequence)
  local given = found.parameters
  local axis, lengths = given.time_major and 0 or 1, found.inputs.lengths
  if given.reversed then
    sequence = lengths and ReverseSequence(sequence, lengths, { seq_dim = axis, batch_dim = 1 - axis })
      or ReverseV2(sequence, { axis })
  end
  return { Unpack(sequence, { num = given.steps, axis = axis }) }
end

local function recompute_recurrent(found)
  local given, inputs, values = found.parameters, found.inputs, {}
  local items, masks = inputs.steps or items_of(found, inputs.x), inputs.mask and items_of(found, inputs.mask) or {}
  local function zeros(width) return Fill(Pack({ lib.size_along(items[1], 0), width }), Constant(0, "float32")) end
  local outputs = {}
  for number, cell in ipairs(found.cells) do
    local weights = {}
    for name in pairs(cell.weights) do
      weights[name] = found:weight(name, number)
    end
    local h = cell.initial_h or zeros(lib.size_along(weights.recurrent_kernel, 0))
    local c = cell.initial_c or zeros(cell.parameters.units)
    for time, item in ipairs(items) do
      local keeps = masks[time] or inputs.lengths and Greater(inputs.lengths, time - 1)
      local function masked(new, old) return keeps and SelectV2(Reshape(keeps, { -1, 1 }), new, old) or new end
      local new_h, new_c = steps[found.kind](cell.parameters, weights, MatMul(item, weights.kernel) + weights.bias,
        MatMul(h, weights.recurrent_kernel), h, c)
      local other = given.masked_output == "state" and h or given.masked_output == "previous" and outputs[time - 1]
      items[time], outputs[time] = new_h, masked(new_h, other or ZerosLike(new_h))
      h, c = masked(new_h, h), new_c and masked(new_c, c) or c
    end
    values[cell.final_h or cell], values[cell.final_c or cell] = h, c
  end
  for time, old in ipairs(found.outputs.steps or {}) do
    values[old] = outputs[time]
  end
  values[found.outputs.y or found] = Pack(outputs, { axis = given.output_time_major and 0 or 1 })
  values[found.outputs.last or found] = outputs[#outputs]
  found:replace(values)
end

function run(graph, parameters)
  for _, found in ipairs(lib.layers(graph, parameters.kind)) do
    lib.beside(found.node)
    if steps[found.kind] and found.parameters.steps > 0 then
      found.inputs.steps = found.inputs.steps and { table.unpack(found.inputs.steps) }
      recompute_recurrent(found)
    elseif forms[found.kind] then
      found:replace({ [found.outputs.y] = forms[found.kind](found, found.inputs.x, found.parameters) })
    end
  end
end
