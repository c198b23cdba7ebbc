pass = {
  name = "decompose-functions", title = "Decompose functions of numbers",
  summary = "Decompose trigonometric and hyperbolic functions, remainders, bit operations, losses, gradients, "
    .. "QuantizeAndDequantize and normal noise.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local integers = { "int8", "int16", "int32", "int64", name = "signed integers" }

rewrite "Tan" { dtypes = floats, function(x) return Sin(x) / Cos(x) end }
rewrite "Atan" { dtypes = floats, function(x) return Atan2(x, Fill(Shape(x), 1)) end }

-- 1 - x * x would lose its digits near 1.
local function other_side(x) return Sqrt((1 - x) * (1 + x)) end

rewrite "Asin" { dtypes = floats, function(x) return Atan2(x, other_side(x)) end }
rewrite "Acos" { dtypes = floats, function(x) return Atan2(other_side(x), x) end }

-- exp(x) overflows a little before cosh(x) does.
local function cosh(x)
  local root = Exp(Abs(x) * 0.5)
  return Maximum(root * 0.5, 0) * root + Exp(-Abs(x)) * 0.5
end

rewrite "Cosh" { dtypes = floats, cosh }
rewrite "Sinh" { dtypes = floats, function(x) return Tanh(x) * cosh(x) end }
rewrite "Atanh" { dtypes = floats, function(x) return (Log1p(x) - Log1p(-x)) * 0.5 end }

-- From here on both functions are log(2x), and a square could overflow.
local LARGE = 2 ^ 30

local function beyond_large(x) return Log(Maximum(x * (1 / LARGE), 1)) end

rewrite "Asinh" { dtypes = { "float32", "float64" }, function(x)
  local size = Minimum(Abs(x), LARGE)
  return Sign(x) * (Log1p(size + size * size / (Sqrt(size * size + 1) + 1)) + beyond_large(Abs(x)))
end }

rewrite "Acosh" { dtypes = { "float32", "float64" }, function(x)
  local excess = Minimum(x, LARGE) - 1
  return Log1p(excess + Sqrt(excess) * Sqrt(excess + 2)) + beyond_large(x)
end }

rewrite "Mod TruncateMod" { function(x, y)
  if not x.dtype:find("int") then
    return Sign(x) * (Abs(x) % Abs(y))
  end
  local rest = x % y
  return SelectV2(NotEqual(rest, 0) & NotEqual(Less(x, 0), Less(y, 0)), rest - y, rest)
end }

rewrite "Invert" { dtypes = integers, function(x) return -1 - x end }

-- x + y is x ^ y, plus twice x & y. The halves are added, so that no bit is lost.
local function common_bits(x, y)
  local function half(value) return RightShift(value, 1) end
  return half(x) + half(y) - half(BitwiseXor(x, y)) + (x - half(x) * 2) * (y - half(y) * 2)
end

rewrite "BitwiseAnd" { dtypes = { "int32" }, common_bits }
rewrite "BitwiseOr" { dtypes = { "int32" }, function(x, y) return BitwiseXor(BitwiseXor(x, y), common_bits(x, y)) end }

rewrite "LeftShift" { dtypes = { "int32" }, function(x, count)
  local powers = { [32] = -(1 << 31) }
  for bit = 0, 30 do
    powers[bit + 1] = 1 << bit
  end
  return x * GatherV2(Constant(powers), lib.clip(count, 0, 31), 0)
end }

rewrite "ApproximateEqual" { dtypes = floats, function(x, y) return Less(Abs(x - y), this:attr("tolerance")) end }

rewrite "Cross" { function(a, b)
  if a.rank < 1 then
    decline("the rank of " .. a.name .. " is not known")
  end
  local function turned(x, order) return GatherV2(x, order, a.rank - 1) end
  return turned(a, { 1, 2, 0 }) * turned(b, { 2, 0, 1 }) - turned(a, { 2, 0, 1 }) * turned(b, { 1, 2, 0 })
end }

rewrite "SoftmaxCrossEntropyWithLogits" { function(logits, labels)
  return Sum(labels * -lib.log_softmax(logits), { 1 }), Softmax(logits) - labels
end }

rewrite "SparseSoftmaxCrossEntropyWithLogits" { function(logits, labels)
  local is_label = Equal(ExpandDims(lib.cast(labels, "int32"), 1), Range(0, lib.size_along(logits, 1), 1))
  return -Sum(SelectV2(is_label, lib.log_softmax(logits), 0), { 1 }), Softmax(logits) - Cast(is_label, logits.dtype)
end }

-- A model that explains itself, by a saliency map, has these.
rewrite "ReluGrad" { dtypes = floats, function(slope, x) return slope * Cast(Greater(x, 0), x.dtype) end }
rewrite "Relu6Grad" { dtypes = floats, function(slope, x) return slope * Cast(Greater(x, 0) & Less(x, 6), x.dtype) end }
rewrite "LeakyReluGrad" { function(slope, x) return SelectV2(Greater(x, 0), slope, slope * this:attr("alpha")) end }
rewrite "EluGrad" { function(slope, y) return SelectV2(Less(y, 0), slope * (y + 1), slope) end }
rewrite "SoftplusGrad" { function(slope, x) return slope / (Exp(-x) + 1) end }
rewrite "SigmoidGrad" { dtypes = floats, function(y, slope) return slope * y * (1 - y) end }
rewrite "TanhGrad" { dtypes = floats, function(y, slope) return slope * (1 - y * y) end }
rewrite "SqrtGrad" { dtypes = floats, function(y, slope) return slope * 0.5 / y end }
rewrite "RsqrtGrad" { dtypes = floats, function(y, slope) return slope * y * (y * y) * -0.5 end }
rewrite "InvGrad ReciprocalGrad" { dtypes = floats, function(y, slope) return -slope * y * y end }

-- The end of the range that allows the smaller scale decides, and the other end is moved to its last step.
local function quantization_steps(low, high, bits)
  local first, last = 0, (1 << bits) - 1
  if this:attr("signed_input") then
    first, last = (this:attr("narrow_range") and 1 or 0) - (1 << bits - 1), (1 << bits - 1) - 1
  end
  local function scale_from(code, bound) return SelectV2(Greater(bound * code, 0), code / bound, lib.LARGEST_FLOAT) end
  local from_low, from_high = scale_from(first, low), scale_from(last, high)
  local goes_by_low = Less(from_low, from_high)
  local step = first < 0 and SelectV2(goes_by_low, low / first, high / last) or high / last
  return Minimum(from_low, from_high), step, SelectV2(goes_by_low, low, step * first),
    SelectV2(goes_by_low, step * last, high)
end

-- The axes but the one that has a range for each index, and the shape with which those ranges broadcast.
local function other_axes(x, axis)
  local axes, shape = {}, {}
  for each = 0, (x.rank >= 0 and x.rank or decline("the rank of " .. x.name .. " is not known")) - 1 do
    axes[#axes + 1], shape[each + 1] = each ~= axis and each or nil, each == axis and -1 or 1
  end
  return axes, shape
end

rewrite "QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4" { dtypes = { "float32" },
  function(x, low, high, bits)
    local axes, shape = other_axes(x, this:attr("axis") or -1)
    if this:attr("range_given") then
      shape = Constant(shape, "int32", { #shape })
      low, high = Reshape(low, shape), Reshape(high, shape)
    else
      axes = Constant(axes, "int32", { #axes })
      low, high = Min(x, axes, { keep_dims = true }), Max(x, axes, { keep_dims = true })
    end
    local scale, step, lowest, highest = quantization_steps(low, high, bits and lib.values(bits)[1]
      or this:attr("num_bits"))
    x = (this:attr("range_given") and lib.clip(x, lowest, highest) or x) * scale
    return (this:attr("round_mode") == "HALF_UP" and Floor(x + 0.5) or Round(x)) * step
  end }

-- The method of Box and Muller. 1 - u is never 0.
rewrite "RandomStandardNormal" { function(shape)
  if this:attr("seed") ~= 0 or this:attr("seed2") ~= 0 then
    decline(this.name .. " has a seed, and its replacement would draw other numbers")
  end
  local function uniform() return RandomUniform(shape, { dtype = this:attr("dtype") }) end
  return Sqrt(Log(1 - uniform()) * -2) * Sin(uniform() * (2 * math.pi))
end }
