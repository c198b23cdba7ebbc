-- Pooling, normalizing, reducing and resizing.

local dims, images, importer, matrices = require "dims", require "images", require "importer", require "matrices"
local form, float_form = importer.form, importer.float_form
local as_result, count, is_constant = matrices.as_result, dims.count, lib.is_constant

float_form "opencv-channel-pooling" {
  ops = "MaxPool AvgPool",
  where = function()
    local window, strides = this:attr("ksize"), this:attr("strides")
    return this:attr("data_format") == "NHWC" and window[1] * window[4] * strides[1] * strides[4] > 1
  end,
  help = "OpenCV pools only over rows and columns, and this node pools over the channels or the batch.",
  cause = "OpenCV does not pool over the channels or the batch",
  severity = "error",
}

form "opencv-volume" {
  ops = "AvgPool3D Conv3D MaxPool3D",
  cause = "OpenCV takes the input of a {op} for NCDHW",
  help = "It moves no axis of a tensor that has five. The op is rewritten as ops on images.",
  unsupported = true,
}

local training_batch_norm = lib.fault_group("opencv-form", {
  ops = "FusedBatchNorm FusedBatchNormV3",
  cause = "OpenCV normalizes each image by itself in a FusedBatchNorm with is_training=true",
  help = "`spell-out-batch-norms` computes the batch's mean and variance with other ops.",
  repairs = { "spell-out-batch-norms" },
})

local function has_several_images(x) return ((x.shape or {})[1] or -1) > 1 end

training_batch_norm "opencv-training-batch" {
  where = function(x) return this:attr("is_training") and has_several_images(x) end,
}

training_batch_norm "opencv-training-batch-norm" {
  where = function(x) return this:attr("is_training") and not has_several_images(x) end,
  severity = "unknown",
}

float_form "opencv-batch-norm-operands" {
  ops = "FusedBatchNorm FusedBatchNormV3",
  where = function(x, scale, offset, mean, variance)
    return not this:attr("is_training") and this:attr("data_format"):find("HWC$")
      and not (x.rank ~= 5 and is_constant(scale) and is_constant(offset) and is_constant(mean)
        and is_constant(variance) and count(scale.shape) > 1)
  end,
  help = "It has to take an image, and constant statistics for more than one channel. The fix writes a Mul and an Add.",
  fix = function(x, scale, offset, mean, variance)
    local factor = scale * Rsqrt(variance + this:attr("epsilon"))
    return x * factor + (offset - mean * factor)
  end,
}

local function softmax_of_rows(x)
  return as_result(Softmax(matrices.flatten(x, dims.of(x), x.rank)))
end

fault "softmax-axis" {
  ops = "Softmax",
  where = function(x) return x.rank == 4 and this.graph.version >= 2 end,
  cause = "OpenCV computes a Softmax on images along the width, and not along the channels",
  fix = softmax_of_rows,
}

fault "opencv-unversioned-softmax" {
  group = "softmax-axis",
  ops = "Softmax",
  where = function(x) return x.rank == 3 and this.graph.version < 2 end,
  cause = "In a graph without a version, OpenCV computes a Softmax along axis 1, and not along the last",
  help = "A GraphDef that was put together by hand often has no version. The fix computes the Softmax on a matrix.",
  fix = softmax_of_rows,
}

float_form "opencv-softmax-rank" {
  ops = "Softmax",
  where = function(x) return x.rank > 4 end,
  help = "The tensor has more than four axes. The fix computes the Softmax on a matrix.",
  fix = softmax_of_rows,
}

rewrite "LogSoftmax" { lib.log_softmax }

lib.fault_at_infinity(form, "opencv-infinite-maximum", lib.faults.infinite_maximum("OpenCV"))

float_form "opencv-reduction-axes" {
  ops = "Mean Sum Max",
  where = function(x, axes)
    return not is_constant(x) and not (x.rank == 4 and lib.equal(axes.values, { 1, 2 }) and axes.dtype == "int32")
  end,
  help = "Only a reduction over the rows and columns of an image is known to work. The fix reshapes to such images, "
    .. "or sums an image's channels with a 1×1 convolution.",
  fix = function(x, axes)
    local is_over_channels = x.rank == 4 and (lib.equal(axes.values, { 3 }) or lib.equal(axes.values, { -1 }))
    if is_over_channels and this.op ~= "Max" and x.shape[4] > 1 then
      local plane = images.reduced_channels(this.op, x, x.shape[4])
      return this:attr("keep_dims") and plane or as_result(plane)
    end
    local sizes, is_reduced = dims.of(x), {}
    for _, axis in ipairs(lib.values(axes)) do
      is_reduced[dims.axis(axis, sizes)] = true
    end
    for axis = #sizes, 1, -1 do
      if is_reduced[axis] and is_reduced[axis - 1] then
        sizes[axis - 1], sizes[axis] = count(sizes, axis - 1, axis), 1
      elseif is_reduced[axis] and dims.require_static(sizes[axis]) > 1 then
        local image = Reshape(x, { count(sizes, 1, axis - 1), sizes[axis], 1, count(sizes, axis + 1) })
        x, sizes[axis] = this:add(this.op, { image, Constant({ 1, 2 }, "int32") }), 1
      end
    end
    return as_result(x)
  end,
}

form "opencv-image-arg-max" {
  ops = "ArgMax ArgMin",
  where = function(x) return x.rank > 3 end,
  cause = "OpenCV counts the axis of an {op} on images as in NCHW",
  help = "`compute-in-floats` finds the place of the first maximum with Max and Sign.",
  repairs = { "compute-in-floats" },
}

float_form "opencv-arg-max" {
  ops = "ArgMax ArgMin",
  where = function(x, axis)
    return x.rank < 3 or x.rank == 3 and (axis.dtype ~= "int32" or not lib.is_constant(axis))
  end,
  help = "Only one on three axes, along a constant of int32, is known to work. `compute-in-floats` finds the place of "
    .. "the first maximum with Max and Sign.",
  repairs = { "compute-in-floats" },
}

-- The rows that TensorFlow picks.
local function nearest_indices(size, wanted)
  local corners, indices = this:attr("align_corners"), {}
  local scale = lib.to_float32(corners and wanted > 1 and (size - 1) / (wanted - 1) or size / wanted)
  for at = 0, wanted - 1 do
    local place = lib.to_float32((this:attr("half_pixel_centers") and at + 0.5 or at) * scale)
    indices[at + 1] = math.min(math.floor(corners and place + 0.5 or place), size - 1)
  end
  return indices
end

float_form "opencv-nearest-resize" {
  ops = "ResizeNearestNeighbor",
  where = function(x)
    local sizes, wanted = x.shape or {}, this:output(0).shape or {}
    local is_known = #sizes == 4 and #wanted == 4 and math.min(sizes[2], sizes[3], wanted[2], wanted[3]) > 0
    return not is_known or wanted[2] % sizes[2] > 0 or wanted[3] % sizes[3] > 0 or this:attr("align_corners")
  end,
  help = "Only a whole factor without align_corners is known to work. The fix slices out the rows and columns that "
    .. "TensorFlow picks.",
  fix = function(x)
    local sizes, wanted = dims.of(x), dims.of_result()
    for axis = 2, 3 do
      x, sizes = matrices.gather(x, sizes, axis, nearest_indices(sizes[axis], wanted[axis]))
    end
    return as_result(x)
  end,
}

float_form "opencv-unpooling" {
  ops = "MaxPoolGrad",
  where = function(x, pooled, values)
    local pool, window, strides = lib.producer(pooled), this:attr("ksize"), this:attr("strides")
    return pool.op ~= "MaxPool" or lib.source(pool:input(0)) ~= lib.source(x) or is_constant(values)
      or this:attr("data_format") ~= "NHWC" or this:attr("padding") ~= pool:attr("padding")
      or not lib.equal(window, pool:attr("ksize")) or not lib.equal(strides, pool:attr("strides"))
      or window[2] > strides[2] or window[3] > strides[3] or (x.shape or {})[1] ~= 1
  end,
  cause = "OpenCV takes MaxPoolGrad only to undo a MaxPool of one image, whose windows do not overlap",
  help = "OpenCV unpools with the places that the MaxPool itself has noted, and overwrites where TensorFlow adds.",
  severity = "error",
}
