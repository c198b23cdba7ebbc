-- Infinities, the ends of a function's range, and fake quantization.

local form = lib.fault_group("tflite-form")

form "tflite-softplus-range" {
  ops = "Softplus",
  where = function() return not lib.is_in_mish(this) end,
  cause = "TensorFlow Lite computes Softplus as log(exp(x) + 1), which is infinite above 88 and 0 below -17",
  help = "It is rewritten in a form that neither overflows nor rounds to zero. In a Mish it does no harm, and stays.",
  unsupported = true,
}

form "tflite-digits-near-zero" {
  ops = "Expm1 Log1p Xlog1py",
  cause = "TensorFlow Lite loses all digits of {op} near zero",
  help = "The converter spells these with exp(x) - 1 or log(1 + x). They are rewritten in forms that keep their "
    .. "digits.",
  unsupported = true,
}

form "tflite-is-inf" {
  ops = "IsInf",
  cause = "IsInf is always false in TensorFlow Lite",
  help = "It is rewritten as a comparison with the largest float.",
  unsupported = true,
}

-- The converter makes an Rsqrt of each of these, but not of a Reciprocal.
local rsqrt_form = lib.fault_group("tflite-form", {
  where = function(x) return x.dtype == "float32" and not lib.is_kept_from_zero(x) end,
  cause = "XNNPACK gives NaN, and not infinity, for 1 / sqrt(0)",
  severity = "unknown",
  fix = function(x) return Reciprocal(Sqrt(x)) end,
})

rsqrt_form "tflite-rsqrt-of-zero" {
  match = function(x) return Rsqrt(x) end,
  help = "No positive constant keeps the operand of this Rsqrt from zero. The fix writes Reciprocal(Sqrt(x)).",
}

rsqrt_form "tflite-pow-of-zero" {
  match = function(x) return x ^ -0.5 end,
  help = "The converter makes an Rsqrt of a Pow with the exponent -0.5. The fix writes Reciprocal(Sqrt(x)).",
}

rsqrt_form "tflite-division-by-sqrt" {
  match = function(x, c) return Constant(c) / Sqrt(x) end,
  help = "The converter makes an Rsqrt of c / Sqrt(x). The fix writes Reciprocal(Sqrt(x)) * c.",
  fix = function(x, c) return Reciprocal(Sqrt(x)) * c end,
}

local LARGEST_RADICAND = 2 ^ 124

lib.fault_at_infinity(form, "tflite-sqrt-of-infinity", {
  ops = "Rsqrt Sqrt",
  where = function(x) return x.dtype == "float32" and not lib.is_weight(x) and lib.source_of_infinity(x, 1) end,
  cause = "XNNPACK's {op} is wrong above 8e37, and NaN for infinity",
  help = "The fix takes the root of a clipped operand, and scales the result.",
  -- No finite float is 16 times that large, so the last factor is 1 or infinite.
  fix = function(x)
    local excess = Maximum(x * (1 / LARGEST_RADICAND), 1)
    local root = Sqrt(Minimum(x, LARGEST_RADICAND)) * Sqrt(Minimum(excess, 16)) * Maximum(excess - 15, 1)
    return this.op == "Sqrt" and root or Reciprocal(root)
  end,
})

local tells_infinity = lib.set("Equal Greater GreaterEqual IsFinite IsInf Less LessEqual NotEqual")
local keeps_infinity = lib.set("Abs Add AddV2 BroadcastTo ConcatV2 ExpandDims Fill Gather GatherNd GatherV2 "
  .. "LogSoftmax Max Maximum Min Minimum Mul Neg OneHot Pack PadV2 Reshape Select SelectV2 Slice Squeeze "
  .. "StridedSlice Sub Tile TopKV2 Transpose")
local hides_infinity = {}

-- Whether an infinity that the node takes can be told from the largest float. A mask before a Softmax cannot.
local function shows_infinity(start)
  local shows, visited = lib.search({ start }, function(node, visit)
    if tells_infinity[node.op] then
      return true
    elseif keeps_infinity[node.op] and not hides_infinity[node] then
      local uses, is_fetched = lib.consumers(node:output(0))
      for _, use in ipairs(uses) do
        visit(use.node)
      end
      return is_fetched
    end
  end)
  if not shows then
    for _, node in ipairs(visited) do
      hides_infinity[node] = true
    end
  end
  return shows
end

local function is_infinite(value) return math.abs(value) == math.huge end

local holds_by_tensor = {}

local function holds_infinity(x)
  if holds_by_tensor[x] == nil then
    local node = lib.origin(x).node
    holds_by_tensor[x] = false
    if node.op == "Const" and x.dtype == "float32" then
      holds_by_tensor[x] = lib.any(lib.constant_values(x) or {}, is_infinite)
    elseif keeps_infinity[node.op] and (node.op == "Fill" or lib.is_weight(x)) then
      holds_by_tensor[x] = lib.any(node:inputs(), holds_infinity)
    end
  end
  return holds_by_tensor[x]
end

-- The same values, with each infinity made by an overflow that the converter cannot foresee.
local function overflowing(x, computed)
  local origin = lib.origin(x)
  if origin.node.op == "Fill" and origin.node.graph == this.graph then
    return Fill(origin.node:input(0), overflowing(origin.node:input(1), computed))
  end
  local values = lib.constant_values(x) or decline(x.name .. " is computed from an infinite constant; fold it first")
  local finite, infinities = {}, {}
  for at, value in ipairs(values) do
    finite[at] = math.max(math.min(value, lib.LARGEST_FLOAT), -lib.LARGEST_FLOAT)
    infinities[at] = is_infinite(value) and 1 or 0
  end
  local data = computed.dtype == "float32" and computed or Cast(computed, "float32")
  local at_least_one = Sum(Reshape(Cast(Greater(data, 0), "float32"), { -1 }), { 0 }) + 1
  return (at_least_one * Constant(infinities, "float32", origin.shape) + 1) * Constant(finite, "float32", origin.shape)
end

local function computed_input()
  for _, input in ipairs(this:inputs()) do
    if not lib.is_weight(input) and not holds_infinity(input) then
      return input
    end
  end
end

form "tflite-infinite-constant" {
  ops = "Add AddV2 ConcatV2 Equal Gather GatherNd GatherV2 Greater GreaterEqual Less LessEqual Mul NotEqual OneHot "
    .. "Pack PadV2 Select SelectV2 Sub",
  where = function()
    return lib.has_infinity(this.graph) and lib.any(this:inputs(), holds_infinity) and computed_input()
      and shows_infinity(this)
  end,
  cause = "The converter stores the largest float in place of an infinite constant",
  help = "The model's outputs can tell the two apart. The fix makes the infinity at run time, by an overflow that the "
    .. "converter cannot foresee.",
  repairs = { "fold-weights" },
  fix = function(...)
    local computed = computed_input()
    for position, input in ipairs({ ... }) do
      if holds_infinity(input) then
        this:set_input(position - 1, overflowing(input, computed))
        this.graph:sweep({ input })
      end
    end
  end,
}

local FAKE_QUANTS = "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars"

local function is_quantized_natively(x, low, high)
  return this:attr("num_bits") == 8 and (not this:attr("narrow_range") or lib.is_weight(x))
    and (not low or lib.is_weight(low) and lib.is_weight(high))
end

form "tflite-fake-quant-attributes" {
  ops = FAKE_QUANTS,
  where = function(...) return not is_quantized_natively(...) end,
  cause = "TensorFlow Lite quantizes only to 8 bits and a constant range, and has narrow_range only for weights",
  help = "The node is rewritten as arithmetic that rounds as TensorFlow does.",
  unsupported = true,
}

form "tflite-fake-quant-ties" {
  ops = FAKE_QUANTS,
  where = function(...) return is_quantized_natively(...) and lib.has_exact_ties(this) end,
  cause = "TensorFlow rounds a value halfway between two steps of this range up, and TensorFlow Lite to even",
  help = "The step of the range has so few binary digits that an input can hit the middle. The node is rewritten as "
    .. "arithmetic that rounds as TensorFlow does.",
  severity = "unknown",
  unsupported = true,
}

-- The range that TensorFlow works with, if the converter would round its zero to another step.
local function disputed_range()
  local low, high = lib.quantization_range(this)
  if not (low and high and low < 0 and high > 0) then
    return nil
  end
  local first = this:attr("narrow_range") and 1 or 0
  local step = lib.to_float32(lib.to_float32(high - low) / (255 - first))
  local zero = math.floor(lib.to_float32(first - lib.to_float32(low / step)) + 0.5)
  if zero ~= math.floor(first - low / ((high - low) / (255 - first)) + 0.5) then
    return (first - zero) * step, (255 - zero) * step
  end
end

form "tflite-fake-quant-zero-point" {
  ops = FAKE_QUANTS,
  where = function(x, low, high) return is_quantized_natively(x, low, high) and disputed_range() end,
  cause = "Zero lies between two steps of this range, and the converter rounds it to the other one",
  help = "The converter works out the zero point in float64, and TensorFlow in float32. The fix writes the range as "
    .. "TensorFlow has adjusted it.",
  fix = function(x, low, high)
    local lowest, highest = disputed_range()
    if low then
      this:set_inputs({ x, Constant(lowest), Constant(highest) })
      this.graph:sweep({ low, high })
    else
      this:set_attr("min", lowest)
      this:set_attr("max", highest)
    end
  end,
}

form "tflite-float16-cast" {
  ops = "Cast",
  where = function(x)
    if this:attr("DstT") == "float16" then
      return this:attr("Truncate") or x.dtype and x.dtype ~= "float32"
    end
    return x.dtype == "float16" and this:attr("DstT") ~= "float32"
  end,
  cause = "TensorFlow Lite is known to cast float16 only to and from float32, and to the nearest number",
  help = "`widen-floats` computes in float32 instead.",
  severity = "unknown",
  repairs = { "widen-floats" },
}

local LARGEST_LOGIT = 1e14
local follows_mask = {}

-- Whether a number as large as the -1e30 of a mask can reach it.
local function has_huge_term(x)
  if follows_mask[x] == nil then
    local origin = lib.origin(x)
    follows_mask[x] = false
    follows_mask[x] = math.abs((origin.values or {})[1] or 0) > LARGEST_LOGIT
      or keeps_infinity[origin.node.op] and origin.node.op ~= "Maximum" and lib.any(origin.node:inputs(), has_huge_term)
      or false
  end
  return follows_mask[x]
end

lib.fault_at_infinity(form, "tflite-huge-logit", {
  ops = "Sigmoid",
  where = function(x)
    if x.dtype == "float32" then
      return has_huge_term(x) and "computed" or lib.source_of_infinity(x, -1)
    end
  end,
  cause = "XNNPACK's Sigmoid is NaN for some numbers beyond 1e14, such as -1e30",
  help = "The fix clips the input to where the result still changes.",
  fix = function(x) this:set_input(0, Maximum(Minimum(x, 200), -200)) end,
})
