pass = {
  name = "dequantize-ops", title = "Compute the eight-bit ops in floats",
  summary = "Replace the eight-bit ops of TensorFlow 1, from QuantizeV2 to Dequantize, by their float32 ops. Fixed "
    .. "ranges still clip, but activations are no longer rounded to 256 steps.",
  exactness = "lossy",
  models = "tensorflow",
  replaces = {
    "QuantizeDownAndShrinkRange", "QuantizeV2", "QuantizedAdd", "QuantizedAvgPool",
    "QuantizedBatchNormWithGlobalNormalization", "QuantizedBiasAdd", "QuantizedConcat", "QuantizedConv2D",
    "QuantizedInstanceNorm", "QuantizedMatMul", "QuantizedMaxPool", "QuantizedMul", "QuantizedRelu", "QuantizedRelu6",
    "QuantizedReshape", "QuantizedResizeBilinear", "RequantizationRange", "Requantize",
  },
}

-- By op: what its codes stand for. `real(at, range_at)` gives the same of the input at that position, whose min and
-- max are the inputs from `range_at` on.
local formulas = {}

local function attrs_named(names)
  local attrs = {}
  for name in names:gmatch("%S+") do
    attrs[name] = not this:holds_default(name) and this:attr(name) or nil
  end
  return attrs
end

-- The op without "Quantized", on `count` operands of codes and `plain` others.
local function define(ops, count, plain, attributes)
  for op in ops:gmatch("%S+") do
    formulas["Quantized" .. op] = function(real)
      local inputs = {}
      for at = 0, count + plain - 1 do
        inputs[at + 1] = at < count and real(at, count + plain + 2 * at) or this:input(at)
      end
      return this:add(op, inputs, attrs_named(attributes or ""))
    end
  end
end

define("Add BiasAdd Mul", 2, 0)
define("AvgPool MaxPool", 1, 0, "ksize strides padding")
define("Conv2D", 2, 0, "strides padding dilations")
define("MatMul", 2, 0, "transpose_a transpose_b")
define("Relu Relu6", 1, 0)
define("Reshape", 1, 1, "Tshape")
define("ResizeBilinear", 1, 1, "align_corners half_pixel_centers")

function formulas.QuantizedConcat(real)
  local parts, count = {}, this:attr("N")
  for at = 1, count do
    parts[at] = real(at, count + at, 2 * count + at)
  end
  return ConcatV2(parts, this:input(0))
end

function formulas.QuantizedBatchNormWithGlobalNormalization(real)
  local factor = Rsqrt(real(6, 7) + this:attr("variance_epsilon"))
  factor = this:attr("scale_after_normalization") and factor * real(12, 13) or factor
  return (real(0, 1) - real(3, 4)) * factor + real(9, 10)
end

function formulas.QuantizedInstanceNorm(real)
  local function mean(x) return Mean(x, { 1, 2 }, { keep_dims = true }) end
  local x = real(0, 1)
  local centred = x - mean(x)
  local result = centred * Rsqrt(mean(Square(centred)) + this:attr("variance_epsilon"))
  if this:attr("output_range_given") then
    return lib.clip(result, this:attr("given_y_min"), this:attr("given_y_max"))
  end
  return result
end

function formulas.QuantizeDownAndShrinkRange(real) return real(0, 1) end

function formulas.Requantize(real)
  local lowest, highest = lib.source(this:input(3)), lib.source(this:input(4))
  local finder = lowest.node
  if finder.op == "RequantizationRange" and lowest == finder:output(0) and highest == finder:output(1)
    and lib.source(finder:input(0)) == lib.source(this:input(0)) then
    return real(0, 1)
  end
  return lib.clip(real(0, 1), lowest, highest)
end

-- Whether it is that reduction of all of x.
local function is_extreme(bound, op, x)
  local node = lib.producer(bound)
  local reduced = node.op == op and bound.rank == 0 and lib.source(node:input(0))
  return reduced and (reduced == lib.source(x) or reduced.node.op == "Reshape"
    and lib.source(reduced.node:input(0)) == lib.source(x))
end

local function require_plain_mode(node)
  if node:attr("mode") == "SCALED" or (node:attr("axis") or -1) ~= -1 then
    decline(node.name .. " has mode=SCALED or an axis, and the eight-bit ops read no such codes")
  end
end

function formulas.QuantizeV2()
  local x, lowest, highest = table.unpack(this:inputs())
  require_plain_mode(this)
  if is_extreme(lowest, "Min", x) and is_extreme(highest, "Max", x) then
    return x
  end
  -- The kernel widens the range so that it holds zero, and is not empty.
  local width = Maximum(Maximum(Abs(lowest), Abs(highest)), 1) * (this:attr("ensure_minimum_range") or 0.01)
  lowest = Minimum(lowest, 0)
  return lib.clip(x, lowest, Maximum(Maximum(highest, lowest + width), 0))
end

-- `known` has the results so far, by node.
local function real_of(codes, lowest, highest, known)
  local taker, node = this, lib.producer(codes)
  if not formulas[node.op] then
    if not codes.is_weight then
      decline(("%s (%s) gives codes that have no form in floats"):format(node.name, node.op))
    end
    return Dequantize(codes, lowest, highest, { mode = "MIN_FIRST" })
  elseif lib.source(lowest) ~= node:output(1) or lib.source(highest) ~= node:output(2) then
    decline(("%s reads the codes of %s with another range than theirs"):format(taker.name, node.name))
  end
  if not known[node] then
    lib.beside(node)
    known[node] = formulas[node.op](function(at, lowest_at, highest_at)
      return real_of(node:input(at), node:input(lowest_at), node:input(highest_at or lowest_at + 1), known)
    end)
    for _, control in ipairs(node:controls()) do
      known[node] = Identity(known[node])
      known[node].node:add_control(control)
    end
    lib.beside(taker)
  end
  return known[node]
end

local function dequantize(graph)
  local known, results = {}, {}
  local ends = lib.filter(graph:nodes("Dequantize"), function(node) return formulas[lib.producer(node:input(0)).op] end)
  for _, node in ipairs(ends) do
    lib.beside(node)
    require_plain_mode(node)
    results[node] = real_of(node:input(0), node:input(1), node:input(2), known)
  end
  for _, node in ipairs(ends) do
    local former, dtype = node:inputs(), node:output(0).dtype
    if dtype == "float32" then
      node:become("Identity", { results[node] }, { T = dtype })
    else
      node:become("Cast", { results[node] }, { SrcT = "float32", DstT = dtype })
    end
    graph:sweep(former)
  end
  return #ends > 0
end

function run(model)
  local has_changed = false
  for _, graph in ipairs(model:graphs()) do
    has_changed = dequantize(graph) or has_changed
  end
  if has_changed then
    model:fold_weights()
  end
end
