-- Convolutions, pools, and ops that the converter takes with only some attributes.

local form = lib.fault_group("tflite-form")

form "tflite-long-stride" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x, kernel)
    return this:attr("padding") == "SAME" and lib.product(this:attr("strides") or {}) > 1
      and lib.least_same_padding(this, x, kernel) < 0 and lib.product(kernel.shape, 1, 2) > 1
  end,
  cause = "XNNPACK computes a {op} with SAME padding wrongly where the stride is longer than the kernel",
  help = "SAME then works out a negative padding. `spell-out-padding` writes the padding that TensorFlow uses.",
  repairs = { "spell-out-padding" },
}

form "tflite-conv3d-stride" (lib.faults.conv3d_stride("TensorFlow Lite"))

form "tflite-large-pool-window" {
  ops = "AvgPool",
  where = function(x)
    if this:attr("padding") ~= "SAME" then
      return false
    end
    for axis, size in ipairs(x.shape or {}) do
      if (size > 0 and size or 3) < this:attr("ksize")[axis] then
        return true
      end
    end
  end,
  cause = "XNNPACK can compute an AvgPool wrongly whose window is larger than the image",
  help = "An open size counts as 3. `spell-out-padding` writes the padding as a node of its own.",
  severity = "unknown",
  repairs = { "spell-out-padding" },
}

local explicit_padding = lib.fault_group("tflite-form", {
  where = function() return this:attr("padding") == "EXPLICIT" end,
  cause = "TensorFlow Lite has no {op} with padding=EXPLICIT",
})

explicit_padding "tflite-explicit-pool-padding" {
  ops = "MaxPool",
  help = "`spell-out-padding` pads with the lowest float beforehand.",
  repairs = { "spell-out-padding" },
}

explicit_padding "tflite-explicit-transposed-padding" {
  ops = "Conv2DBackpropInput",
  help = "`crop-transposed-convolutions` computes the whole result, and slices it.",
  repairs = { "crop-transposed-convolutions" },
}

local has_open_input

-- Beyond the batch. Where none has, the converter may well work out a size that GraphMedic does not.
local function is_any_input_open()
  if has_open_input == nil then
    has_open_input = false
    for _, input in ipairs(this.graph:graph():inputs()) do
      local sizes = input:output(0).shape
      has_open_input = has_open_input or not sizes or math.min(0, table.unpack(sizes, 2)) < 0
    end
  end
  return has_open_input
end

local function channel_axis() return this:attr("data_format") == "NCHW" and 2 or 4 end

form "tflite-open-channels" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x) return ((x.shape or {})[channel_axis()] or -1) < 0 and is_any_input_open() end,
  cause = "The converter takes a {op} only if it knows the number of channels",
  help = "The fix reshapes the image to the channels that the kernel takes.",
  runtime_message = "op is neither a custom op nor a flex op",
  fix = function(x, kernel)
    local shape, sizes = Shape(x), {}
    for axis = 1, 4 do
      if axis == channel_axis() then
        sizes[axis] = lib.sizes(kernel)[3]
      else
        sizes[axis] = StridedSlice(shape, { axis - 1 }, { axis }, { 1 }, { shrink_axis_mask = 1 })
      end
    end
    this:set_input(0, Reshape(x, Pack(sizes)))
  end,
}

form "tflite-ensure-shape" {
  ops = "EnsureShape",
  where = function(x) return table.concat(x.shape or { "?" }, ",") ~= table.concat(this:output(0).shape or {}, ",") end,
  cause = "The converter takes an EnsureShape only if it knows that the shape holds",
  help = "The node is rewritten as an Identity, which no longer checks the shape.",
  severity = "unknown",
  unsupported = true,
}

form "tflite-reverse-axes" {
  ops = "ReverseV2",
  where = function(_, axes) return axes.values and #axes.values > 1 end,
  cause = "TensorFlow Lite reverses only some sets of axes at once",
  help = "`reverse-axis-by-axis` writes one ReverseV2 for each axis.",
  severity = "unknown",
  repairs = { "reverse-axis-by-axis" },
}

form "tflite-einsum-equation" {
  ops = "Einsum",
  where = function()
    local left, right, result = this:attr("equation"):gsub("[. ]", ""):match("^(%a*),(%a*)%->(%a*)$")
    if not left then
      return false
    end
    for label in (left .. right):gmatch(".") do
      local twice = label .. ".*" .. label
      if left:find(twice) or right:find(twice) or not (left .. right .. result):find(twice) then
        return true
      end
    end
  end,
  cause = "TensorFlow Lite has no Einsum that takes a diagonal, or sums an axis of only one operand",
  help = "Export that step as a node of its own, such as a Sum before the Einsum.",
}

form "tflite-rfft-length" {
  ops = "RFFT",
  where = function(_, length) return length.values and length.values[1] & (length.values[1] - 1) ~= 0 end,
  cause = "TensorFlow Lite has RFFT only for lengths that are powers of two",
  help = "The repair writes the transform as products with real matrices. An fft_length such as 512 is faster.",
  repairs = { "decompose-complex" },
  runtime_message = "IsPowerOfTwo(fft_length_data",
}

form "tflite-empty-output" {
  ops = "*",
  only = "ends",
  where = function()
    return this.is_public and #this:outputs() == 1 and lib.product(this:output(0).shape or {}) == 0
  end,
  cause = "TensorFlow Lite can fail to give an output that is always empty",
  help = "Leave the output out with `extract`.",
  severity = "unknown",
}

form "tflite-dilations" {
  ops = "Conv2DBackpropInput Conv3D Conv3DBackpropInputV2",
  where = function(x)
    local is_spaced = this.op == "Conv3D" and lib.producer(x).op == "SpaceToBatchND"
    return is_spaced or this.op ~= "Conv3D" and not this:holds_default("dilations")
  end,
  cause = "The converter can refuse a dilated {op}",
  help = "Export the layer with zeros between the taps of its kernel.",
  severity = "unknown",
}

form "tflite-grouped-conv3d" {
  ops = "Conv3D",
  where = function(x, kernel)
    local channels = (x.shape or {})[5] or -1
    return this:attr("data_format") == "NDHWC" and kernel.rank == 5 and kernel.shape[4] > 0
      and channels > kernel.shape[4]
  end,
  cause = "TensorFlow Lite has no Conv3D with groups",
  help = "`split-grouped-convolutions` gives each group a convolution of its own.",
  repairs = { "split-grouped-convolutions" },
}

form "tflite-block-axes" {
  ops = "BatchToSpaceND SpaceToBatchND",
  where = function(x, blocks)
    return x.rank > 4 or x.rank > 0 and blocks.rank == 1 and blocks.shape[1] ~= x.rank - 2
  end,
  cause = "TensorFlow Lite can refuse a {op} unless it has three or four axes, and a block size for each but the "
    .. "first and the last",
  severity = "unknown",
  help = "The fix reshapes the axes behind the blocks to one.",
  fix = function(x, blocks, margins)
    local sizes, result = lib.values(blocks), this:output(0)
    if #sizes > 2 then
      decline(this.name .. " has blocks along more than two axes")
    end
    local function flat(shape) return { -1, table.unpack(shape, 2, #sizes + 1) } end
    local joined = lib.append(flat(lib.sizes(x, -1)), { lib.product(x.shape, #sizes + 2) })
    local wanted = lib.append(flat(lib.sizes(result, -1)), { table.unpack(result.shape, #sizes + 2) })
    if not lib.is_static({ table.unpack(x.shape, 2) }) then
      decline("the shape of " .. x.name .. " is not known; give the shapes of the model's inputs")
    end
    return Reshape(this:add(this.op, { Reshape(x, joined), blocks, margins }, lib.attrs(this)), wanted)
  end,
}

form "tflite-integer-resize" {
  ops = "ResizeNearestNeighbor",
  where = function(x) return x.dtype == "int32" or x.dtype == "int64" end,
  cause = "TensorFlow Lite has no ResizeNearestNeighbor of labels, which are int32 or int64",
  help = "`spell-out-resizes` gathers the rows and the columns.",
  repairs = { "spell-out-resizes" },
}

form "tflite-int64-split-sizes" {
  ops = "SplitV",
  where = function(_, sizes) return sizes.dtype == "int64" end,
  cause = "TensorFlow Lite has SplitV only with size_splits of int32",
  help = "The fix casts them.",
  fix = function(_, sizes)
    this:set_input(1, Cast(sizes, "int32"))
    this:set_attr("Tlen", "int32")
  end,
}

form "tflite-computed-roll" {
  ops = "Roll",
  where = function(x, distances, axes)
    return not lib.is_weight(distances) or not lib.is_static(x.shape) or distances.dtype ~= "int32"
      or axes.dtype ~= "int32"
  end,
  cause = "TensorFlow Lite is right about Roll only with a static shape, and constant shifts and axes of int32",
  severity = "unknown",
  help = "The fix gathers the elements in their new order.",
  fix = function(x, distances, axes)
    for position, axis in ipairs(lib.values(axes)) do
      local size = GatherV2(Shape(x), axis % math.max(x.rank, 1), 0)
      local distance = Cast(GatherV2(Reshape(distances, { -1 }), position - 1, 0), "int32")
      x = GatherV2(x, (Range(0, size, 1) - distance) % size, axis)
    end
    return x
  end,
}
