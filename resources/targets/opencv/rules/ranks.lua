-- Tensors of fewer than two axes, or more than four. Only a Reshape at an end of the model may have one.

local dims, importer, matrices = require "dims", require "importer", require "matrices"
local form, float_form, as_result = importer.form, importer.float_form, matrices.as_result

local UNARY = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil ClipByValue Cos Cosh Elu Erf Exp Floor LeakyRelu Log "
  .. "Reciprocal Relu Relu6 Round Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh"

local function only_reshapes_follow(x)
  return not lib.any(lib.takers(x), function(use) return use.node.op ~= "Reshape" end)
end

local function is_at_an_end(result)
  if this.op == "Placeholder" then
    return result.rank >= 0
  end
  return (this.op == "Reshape" and result.rank > 0 or importer.squeezes_to_scalar(this) or importer.guards_input(this))
    and only_reshapes_follow(result)
end

form "opencv-tensor-rank" {
  ops = "*",
  only = "unusual-rank",
  where = function()
    local result = this:output(0)
    local rank = result.rank
    return (rank < 2 or rank > 4) and result.dtype == "float32" and importer.has_float_data()
      and not is_at_an_end(result)
  end,
  cause = "OpenCV is known to take only tensors of two, three or four axes",
  help = "The fixes of other rules remove most such tensors. An unknown rank counts too, so give the input shapes.",
  severity = "unknown",
}

form "opencv-scalar-input" {
  ops = "Placeholder",
  where = function()
    local x = this:output(0)
    return x.rank == 0 and (x.dtype == "float32" or lib.ranges.is_integer(x)) and #x:uses() > 0
  end,
  cause = "OpenCV has no scalars, and notes no shape for an input that is one",
  help = "A streaming model's counter is such an input. The fix gives it the shape `[1,1]`.",
  severity = "unknown",
  automatic = false,
  condition = "the host feeds each scalar as a matrix of 1 by 1",
  fix = function()
    local x = this:output(0)
    local uses = lib.filter(x:uses(), function(use) return use.input end)
    this:set_attr("shape", { 1, 1 })
    this:set_attr("_output_shapes", nil)
    local scalar = Reshape(x, Constant({}, "int32", { 0 }))
    for _, use in ipairs(uses) do
      use.node:set_input(use.input, scalar)
    end
  end,
}

local function is_vector_or_scalar(x) return (x.rank == 0 or x.rank == 1) and not lib.is_weight(x) end

float_form "opencv-vector-op" {
  ops = UNARY .. " Add AddN AddV2 Mul Pad RealDiv Slice Softmax Sub Transpose",
  only = "unusual-rank",
  where = function()
    local result = this:output(0)
    return is_vector_or_scalar(result) and not is_at_an_end(result)
  end,
  help = "The result has one axis, or none. The fix applies the op to a matrix.",
  fix = function(x, given)
    if this.op == "Transpose" or this.op == "Pad" and x.rank == 0 then
      return x
    elseif this.op == "Slice" then
      return as_result(Slice(Reshape(x, { 1, -1 }), { 0, lib.values(given)[1] or 0 }, { 1, dims.of_result()[1] or 1 }))
    elseif this.op == "Pad" then
      return as_result(Pad(Reshape(x, { 1, -1 }), { { 0, 0 }, lib.values(given) }))
    end
    -- An open size is the batch, which OpenCV wants in front.
    local sizes, inputs = dims.of_result()[1] == -1 and this.op ~= "Softmax" and { -1, 1 } or { 1, -1 }, this:inputs()
    for position, input in ipairs(inputs) do
      if not (lib.is_weight(input) and input.rank == 0) then
        inputs[position] = Reshape(input, sizes)
      end
    end
    return as_result(this:add(this.op, inputs, lib.attrs(this)))
  end,
}

float_form "opencv-elementwise-rank" {
  ops = UNARY,
  only = "unusual-rank",
  where = function(x) return x.rank > 4 and not lib.is_constant(x) end,
  help = "The tensor has more than four axes. The fix applies the op to a matrix.",
  fix = function(x, ...)
    return as_result(this:add(this.op, { matrices.flatten(x, dims.of(x), 2), ... }, lib.attrs(this)))
  end,
}

local function is_fetched_reshape(x, rank)
  local result = this:output(0)
  return result.rank == rank and not lib.is_weight(x) and select(2, lib.takers(result))
    and lib.producer(x).op ~= "Reshape"
end

float_form "opencv-scalar-output" {
  ops = "Reshape",
  only = "unusual-rank",
  where = function(x) return is_fetched_reshape(x, 0) end,
  cause = "OpenCV refuses a Reshape to a scalar",
  help = "The fix squeezes a matrix of one element, which OpenCV gives to the host as it is.",
  fix = function(x) return Squeeze(Reshape(x, { 1, 1 }), { squeeze_dims = { 0, 1 } }) end,
}

importer.layout "opencv-image-to-vector" {
  ops = "Reshape",
  only = "unusual-rank",
  where = function(x) return x.rank == 4 and is_fetched_reshape(x, 1) end,
  cause = "OpenCV keeps the order of NCHW in a Reshape of an image to one axis",
  help = "The fix makes a matrix of the image first.",
  fix = function(x) return as_result(Reshape(x, { 1, -1 }) * 1) end,
}
