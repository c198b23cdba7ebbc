-- Infinities, the ends of a function's range, and fake quantization.

fault "tflite-form" {
  ops = "Softplus",
  where = function() return not lib.is_in_mish(this) end,
  cause = "TensorFlow Lite computes Softplus as log(exp(x) + 1), which is infinite above 88 and 0 below -17",
  unsupported = true,
}

fault "tflite-form" {
  ops = "Expm1 Log1p Xlog1py",
  cause = "TensorFlow Lite loses all digits of {op} near zero",
  unsupported = true,
}

fault "tflite-form" { ops = "IsInf", cause = "IsInf is always false in TensorFlow Lite", unsupported = true }

-- The converter makes an Rsqrt of each of these, but not of a Reciprocal.
local function rsqrt_fault(match, fix)
  fault "tflite-form" {
    match = match,
    where = function(x) return x.dtype == "float32" and not lib.is_kept_from_zero(x) end,
    cause = "XNNPACK gives NaN, and not infinity, for 1 / sqrt(0)",
    severity = "unknown",
    fix = fix or function(x) return Reciprocal(Sqrt(x)) end,
  }
end

rsqrt_fault(function(x) return Rsqrt(x) end)
rsqrt_fault(function(x) return x ^ -0.5 end)
rsqrt_fault(function(x, c) return Constant(c) / Sqrt(x) end, function(x, c) return Reciprocal(Sqrt(x)) * c end)

local LARGEST_RADICAND = 2 ^ 124

lib.fault_at_infinity(fault "tflite-form", {
  ops = "Rsqrt Sqrt",
  where = function(x) return x.dtype == "float32" and not lib.is_weight(x) and lib.source_of_infinity(x, 1) end,
  cause = "XNNPACK's {op} is wrong above 8e37, and NaN for infinity",
  -- No finite float is 16 times that large, so the last factor is 1 or infinite.
  fix = function(x)
    local excess = Maximum(x * (1 / LARGEST_RADICAND), 1)
    local root = Sqrt(Minimum(x, LARGEST_RADICAND)) * Sqrt(Minimum(excess, 16)) * Maximum(excess - 15, 1)
    return this.op == "Sqrt" and root or Reciprocal(root)
  end,
})

lib.fault_at_infinity(fault "tflite-form", {
  ops = "MaxPool",
  where = function(x) return x.dtype == "float32" and lib.source_of_infinity(x, -1) end,
  cause = "For a window of nothing but -inf, TensorFlow's MaxPool gives the lowest float, and XNNPACK's -inf",
  fix = function(x) this:set_input(0, Maximum(x, -lib.LARGEST_FLOAT)) end,
})

local tells_infinity = lib.set("Equal Greater GreaterEqual IsFinite IsInf Less LessEqual NotEqual")
local keeps_infinity = lib.set("Abs Add AddV2 BroadcastTo ConcatV2 ExpandDims Fill GatherV2 LogSoftmax Max Maximum "
  .. "Min Minimum Mul Neg OneHot Pack PadV2 Reshape Select SelectV2 Slice Squeeze StridedSlice Sub "
  .. "Tile TopKV2 Transpose")
local shows_by_node = {}

-- Whether an infinity that the node takes can be told from the largest float. A mask before a Softmax cannot.
local function shows_infinity(start)
  local open, seen = { start }, { [start] = true }
  for _, node in ipairs(open) do
    if tells_infinity[node.op] then
      return true
    elseif keeps_infinity[node.op] and shows_by_node[node] == nil then
      local uses, is_fetched = lib.consumers(node:output(0))
      if is_fetched then
        return true
      end
      for _, use in ipairs(uses) do
        open[#open + 1], seen[use.node] = not seen[use.node] and use.node or nil, true
      end
    end
  end
  for node in pairs(seen) do
    shows_by_node[node] = false
  end
  return false
end

local holds_by_tensor = {}

local function holds_infinity(x)
  if holds_by_tensor[x] == nil then
    local node = lib.origin(x).node
    holds_by_tensor[x] = false
    if node.op == "Const" and x.dtype == "float32" then
      for _, value in ipairs(lib.constant_values(x) or {}) do
        holds_by_tensor[x] = holds_by_tensor[x] or math.abs(value) == math.huge
      end
    elseif keeps_infinity[node.op] and (node.op == "Fill" or lib.is_weight(x)) then
      for _, input in ipairs(node:inputs()) do
        holds_by_tensor[x] = holds_by_tensor[x] or holds_infinity(input)
      end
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
  local finite, is_infinite = {}, {}
  for at, value in ipairs(values) do
    finite[at] = math.max(math.min(value, lib.LARGEST_FLOAT), -lib.LARGEST_FLOAT)
    is_infinite[at] = math.abs(value) == math.huge and 1 or 0
  end
  local data = computed.dtype == "float32" and computed or Cast(computed, "float32")
  local at_least_one = Sum(Reshape(Cast(Greater(data, 0), "float32"), { -1 }), { 0 }) + 1
  return (at_least_one * Constant(is_infinite, "float32", origin.shape) + 1) * Constant(finite, "float32", origin.shape)
end

local function computed_input()
  for _, input in ipairs(this:inputs()) do
    if not lib.is_weight(input) and not holds_infinity(input) then
      return input
    end
  end
end

fault "tflite-form" {
  ops = "Add AddV2 ConcatV2 Equal Greater GreaterEqual Less LessEqual NotEqual OneHot PadV2 Select SelectV2 Sub",
  where = function()
    for _, input in ipairs(lib.has_infinity(this.graph) and this:inputs() or {}) do
      if holds_infinity(input) then
        return computed_input() and shows_infinity(this)
      end
    end
  end,
  cause = "The converter stores the largest float in place of an infinite constant",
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

fault "tflite-form" {
  ops = FAKE_QUANTS,
  where = function(...) return not is_quantized_natively(...) end,
  cause = "TensorFlow Lite quantizes only to 8 bits and a constant range, and has narrow_range only for weights",
  unsupported = true,
}

fault "tflite-form" {
  ops = FAKE_QUANTS,
  where = function(...) return is_quantized_natively(...) and lib.has_exact_ties(this) end,
  cause = "TensorFlow rounds a value halfway between two steps of this range up, and TensorFlow Lite to even",
  severity = "unknown",
  unsupported = true,
}

local function single(number) return (string.unpack("f", string.pack("f", number))) end

-- The range that TensorFlow works with, if the converter would round its zero to another step.
local function disputed_range(low, high)
  low = low and (lib.constant_values(low) or {})[1] or this:attr("min")
  high = high and (lib.constant_values(high) or {})[1] or this:attr("max")
  if not (low and high and low < 0 and high > 0) then
    return nil
  end
  local first = this:attr("narrow_range") and 1 or 0
  local step = single(single(high - low) / (255 - first))
  local zero = math.floor(single(first - single(low / step)) + 0.5)
  if zero ~= math.floor(first - low / ((high - low) / (255 - first)) + 0.5) then
    return (first - zero) * step, (255 - zero) * step
  end
end

fault "tflite-form" {
  ops = FAKE_QUANTS,
  where = function(x, low, high) return is_quantized_natively(x, low, high) and disputed_range(low, high) end,
  cause = "Zero lies between two steps of this range, and the converter rounds it to the other one",
  fix = function(x, low, high)
    local lowest, highest = disputed_range(low, high)
    if low then
      this:set_inputs({ x, Constant(lowest), Constant(highest) })
      this.graph:sweep({ low, high })
    else
      this:set_attr("min", lowest)
      this:set_attr("max", highest)
    end
  end,
}

fault "tflite-form" {
  ops = "Cast",
  where = function(x)
    local other = x.dtype == "float16" and this:attr("DstT") or this:attr("DstT") == "float16" and x.dtype
    return other and other ~= "float32" or this:attr("Truncate") and this:attr("DstT") == "float16"
  end,
  cause = "TensorFlow Lite is known to cast float16 only to and from float32, and to the nearest number",
  severity = "unknown",
  repairs = { "widen-floats" },
}
