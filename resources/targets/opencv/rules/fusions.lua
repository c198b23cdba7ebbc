-- Ops that OpenCV has only as parts of a layer that its importer recognises.

local dims, importer, matrices = require "dims", require "importer", require "matrices"
local form, float_form, has_one_consumer = importer.form, importer.float_form, importer.has_one_consumer
local is_constant, producer = lib.is_constant, lib.producer

local fusions = {}

local function number_of(x) return is_constant(x) and x.rank == 0 and lib.values(x)[1] end

-- The Shape, the StridedSlice and the Pack with which Keras keeps the batch of an image that it reshapes.
local function parts_of_keras_reshape(reshape)
  local pack = reshape and reshape.op == "Reshape" and reshape:input(0).rank == 4 and producer(reshape:input(1))
  local slice = pack and pack.op == "Pack" and producer(pack:input(0))
  local shape = slice and slice.op == "StridedSlice" and producer(slice:input(0))
  if not shape or shape.op ~= "Shape" or lib.source(shape:input(0)) ~= lib.source(reshape:input(0))
    or not lib.equal(slice:input(1).values, { 0 }) or slice:attr("shrink_axis_mask") ~= 1 then
    return nil
  end
  local sizes = { table.unpack(pack:inputs(), 2) }
  local function is_shared(node) return not has_one_consumer(node:output(0)) end
  local function is_computed(x) return not is_constant(x) end
  if lib.any(sizes, is_computed) or lib.any({ table.unpack(slice:inputs(), 2) }, is_computed)
    or lib.any({ shape, slice, pack }, is_shared) then
    return nil
  end
  local is_image = #sizes == 3 and number_of(sizes[1]) > 1 and number_of(sizes[2]) > 0 and number_of(sizes[3]) > 0
  return (#sizes == 1 or is_image) and { shape, slice, pack } or nil
end

function fusions.is_in_keras_reshape(node)
  local last = node
  for _ = 1, 3 do
    last = lib.only_consumer(last, "")
    if last and last.op == "Reshape" then
      return lib.contains(parts_of_keras_reshape(last) or {}, node)
    end
  end
  return false
end

fault "computed-shape" {
  ops = "Shape",
  where = function() return not fusions.is_in_keras_reshape(this) end,
  cause = "OpenCV does not compute shapes",
  repairs = { "fold-weights" },
}

-- Keras writes a PReLU as Relu(x) + -slopes * Relu(-x).
local function negates_slopes()
  local product = this.op == "Neg" and is_constant(this:input(0)) and lib.only_consumer(this, "^Mul$")
  return product and lib.only_consumer(product, "^Add") and producer(product:input(1)).op == "Relu"
    and producer(producer(product:input(1)):input(0)).op == "Neg"
end

form "opencv-negated-slopes" {
  ops = "Neg",
  where = negates_slopes,
  cause = "OpenCV takes a Neg of weights only if it recognises the PReLU around it",
  help = "`fold-weights` stores the negated slopes.",
  severity = "unknown",
  repairs = { "fold-weights" },
}

form "opencv-op-on-constants" {
  ops = "Neg Pack StridedSlice",
  where = function()
    return this:output(0).is_weight and not fusions.is_in_keras_reshape(this) and not negates_slopes()
  end,
  cause = "OpenCV 4.13 does not compute ops on constants",
  help = "It takes this op on constants only in a PReLU, or where Keras keeps the batch in a Reshape.",
  runtime_message = "Input layer not found",
  repairs = { "fold-weights" },
}

float_form "opencv-computed-sizes" {
  ops = "Reshape",
  beside = "Shape",
  where = function(x, sizes)
    return not sizes.is_weight and not is_constant(x) and not parts_of_keras_reshape(this)
      and math.min(1, table.unpack(this:output(0).shape or { 0, 0 }, 2)) == 1
  end,
  cause = "OpenCV needs the sizes of a Reshape as a constant",
  help = "The fix writes those that are known, and -1 for the batch.",
  fix = matrices.as_result,
}

form "opencv-integer-op" {
  ops = "Pack StridedSlice",
  only = "non-float",
  where = function()
    return this:attr("T") == "int32" and not this:output(0).is_weight and not fusions.is_in_keras_reshape(this)
  end,
  cause = "OpenCV 4.13 does not support int32",
  help = "It takes this op on int32 only where Keras keeps the batch in a Reshape.",
  runtime_message = "Input layer not found",
  repairs = { "compute-in-floats" },
}

-- They give the same for an integer as for the float that the host feeds in its place.
form "opencv-integer-layer" {
  ops = "Relu6 ResizeBilinear Sign",
  only = "non-float",
  where = function(x)
    return (x.dtype == "int32" or x.dtype == "uint8" and this.op == "ResizeBilinear")
      and not (producer(x).op == "Placeholder" and x.rank == 4)
  end,
  cause = "OpenCV 4.13 has {op} on integers only for an input of four axes, which the host feeds as floats",
  help = "`compute-in-floats` writes it with floats.",
  repairs = { "compute-in-floats" },
}

-- The factor from 0 to 1 by which `scaled` is x, as in a leaky ReLU.
function fusions.slope_of(scaled, x)
  local product = producer(scaled)
  if product.op ~= "Mul" then
    return nil
  end
  for side = 0, 1 do
    local factor = product:input(side)
    local slope = is_constant(factor) and dims.count(factor.shape) == 1 and factor.rank <= x.rank
      and lib.values(factor)[1]
    if slope and slope >= 0 and slope <= 1 and lib.source(product:input(1 - side)) == lib.source(x) then
      return slope
    end
  end
end

-- The importer takes any product with a number before a Maximum for the slope.
local function is_leaky_relu(scaled, x)
  return (fusions.slope_of(scaled, x) or 0) > 0 and has_one_consumer(scaled) and producer(x).op ~= "Mul"
    and producer(x).op ~= "RealDiv" and not is_constant(x)
end

local function is_clip(maximum)
  local minimum = maximum and maximum.op == "Maximum" and producer(maximum:input(0))
  if not minimum or minimum.op ~= "Minimum" or not has_one_consumer(minimum:output(0)) then
    return false
  end
  local lowest, highest = number_of(maximum:input(1)), number_of(minimum:input(1))
  return lowest and highest and lowest <= highest and producer(minimum:input(0)).op ~= "Relu"
end

local function is_fused(x, y)
  if x.rank < 2 or x.rank > 4 then
    return false
  elseif this.op == "Minimum" then
    local maximum = lib.only_consumer(this, "^Maximum$")
    return is_clip(maximum) and producer(maximum:input(0)) == this
  end
  return this.op == "Maximum" and (is_leaky_relu(x, y) or is_leaky_relu(y, x) or is_clip(this))
end

-- In an L2 normalization, or in the PReLU or the ReLU6 of Keras.
local function may_be_fused(x)
  local before = producer(x)
  if this.op == "Neg" then
    return lib.only_consumer(lib.only_consumer(this, "^Relu$"), "^Mul$")
  elseif this.op == "Rsqrt" then
    return before.op == "Maximum" and producer(before:input(0)).op == "Sum"
  elseif this.op == "Minimum" then
    return before.op == "Relu" and lib.only_consumer(this, "^Maximum$")
  end
  return before.op == "Sum" and lib.only_consumer(this, "^Rsqrt$")
    or before.op == "Minimum" and producer(before:input(0)).op == "Relu"
end

local PARTS = "Maximum Minimum Neg Rsqrt"

form "opencv-lone-op" {
  ops = PARTS,
  where = function(x, y)
    return importer.has_float_data() and not this:output(0).is_weight and not is_fused(x, y) and not may_be_fused(x)
  end,
  cause = "OpenCV has no {op}, other than inside a layer that it recognises",
  help = "It recognises a leaky ReLU, a clip, an L2 normalization and a PReLU. Elsewhere the op is rewritten.",
  runtime_message = "Can't create layer",
  unsupported = true,
}

float_form "opencv-fused-op" {
  ops = PARTS,
  where = function(x, y) return not this:output(0).is_weight and not is_fused(x, y) and may_be_fused(x) end,
  cause = "OpenCV takes this {op} only if it recognises the layer around it",
  help = "That depends on the order of operands, and on the axes. The rewrite of the op works in any case.",
  unsupported = true,
}

return fusions
