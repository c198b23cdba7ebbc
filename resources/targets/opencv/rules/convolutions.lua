-- Convolutions.

local dims, images, importer = require "dims", require "images", require "importer"
local form, float_form, has_one_consumer = importer.form, importer.float_form, importer.has_one_consumer
local count, with = dims.count, dims.with
local equal, is_constant, producer = lib.equal, lib.is_constant, lib.producer

local CONVOLUTIONS = "Conv2D DepthwiseConv2dNative Conv2DBackpropInput"

float_form "opencv-computed-kernel" {
  ops = CONVOLUTIONS,
  where = function(_, kernel) return not is_constant(kernel) end,
  help = "The kernel has to be a Const. `fold-weights` makes one of a kernel that depends on no input.",
}

float_form "opencv-fused-resize" {
  ops = "FusedResizeAndPadConv2D",
  help = "The importer takes it only without padding. It is rewritten as ResizeBilinear, MirrorPad and Conv2D.",
  unsupported = true,
}

-- By kernel, since all steps of an unrolled loop take the same one.
local serves_several_ops = {}

float_form "opencv-shared-kernel" {
  ops = CONVOLUTIONS .. " MatMul",
  where = function(_, kernel)
    local source = producer(kernel)
    if serves_several_ops[source] == nil then
      serves_several_ops[source] = is_constant(kernel)
        and lib.any(lib.takers(source:output(0)), function(use) return use.node.op ~= this.op end)
    end
    return serves_several_ops[source]
  end,
  cause = "OpenCV frees a kernel that another op still needs",
  help = "The fix gives the node its own copy of the kernel.",
  fix = function(_, kernel) this:set_input(1, this.graph:reshaped(producer(kernel), kernel.shape)) end,
}

-- A kernel with zeros between its taps.
local function dilated(kernel, rates)
  local sizes = lib.sizes(kernel)
  for axis = 1, 2 do
    local rows = { count(sizes, 1, axis - 1), sizes[axis], count(sizes, axis + 1) }
    local gaps = Constant(0, "float32", { rows[1], rows[2], rows[3] * (rates[axis] - 1) })
    if rates[axis] > 1 then
      kernel = ConcatV2({ Reshape(kernel, rows), gaps }, 2)
    end
    sizes[axis] = sizes[axis] * rates[axis]
    kernel = Reshape(kernel, sizes)
    sizes[axis] = sizes[axis] - rates[axis] + 1
    kernel = Slice(kernel, { 0, 0, 0, 0 }, sizes)
  end
  return kernel
end

float_form "opencv-dilations" {
  ops = CONVOLUTIONS,
  where = function(_, kernel)
    return is_constant(kernel) and not this:holds_default("dilations") and this:attr("data_format") == "NHWC"
  end,
  cause = "OpenCV ignores the dilations of {op}",
  help = "The fix puts zeros between the taps of the kernel.",
  fix = function(_, kernel)
    this:set_input(1, dilated(kernel, { table.unpack(this:attr("dilations"), 2, 3) }))
    this:set_attr("dilations", nil)
  end,
}

-- Along the axes of an image.
local function window_of(kernel)
  return kernel and { 1, table.unpack(lib.sizes(kernel), 1, 2) } or this:attr("ksize")
end

local function same_margins(x, kernel)
  local sizes, strides, margins = dims.of(x), this:attr("strides"), { { 0, 0 }, nil, nil, { 0, 0 } }
  for axis = 2, 3 do
    margins[axis] = lib.same_margins(sizes[axis], window_of(kernel)[axis], strides[axis])
  end
  return margins
end

local function pad_beforehand(x, kernel)
  this:set_input(0, Pad(x, same_margins(x, kernel)) * 1)
  this:set_attr("padding", "VALID")
end

fault "thin-depthwise" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x, kernel)
    local sizes = kernel.shape or {}
    local is_depthwise = sizes[4] == (this.op == "Conv2D" and sizes[3] == 1 and (x.shape or {})[4] or 1)
    return importer.is_one_row_or_column(x) and sizes[1] == 3 and sizes[2] == 3 and is_depthwise
      and this:attr("padding") == "SAME" and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
  end,
  cause = "OpenCV reads outside an image of one row or column in a 3×3 depthwise convolution",
  fix = pad_beforehand,
}

form "opencv-long-stride" {
  ops = "AvgPool Conv2D DepthwiseConv2dNative MaxPool",
  where = function(x, kernel)
    local window, strides = window_of(kernel), this:attr("strides")
    local function is_shifted(axis) return strides[axis] > window[axis] and same_margins(x, kernel)[axis][1] > 0 end
    return this:attr("padding") == "SAME" and this:attr("data_format") == "NHWC" and (is_shifted(2) or is_shifted(3))
  end,
  cause = "OpenCV leaves out the SAME padding of a {op} whose stride is longer than its window",
  help = "For a convolution, the fix writes a Pad and padding=VALID.",
  fix = function(x, kernel)
    if not kernel then
      decline(this.name .. " would pool the padding too")
    end
    pad_beforehand(x, kernel)
  end,
}

-- TensorFlow spells a dilated convolution as SpaceToBatchND, a convolution and BatchToSpaceND. From the last, this
-- gives the other two.
local function parts_of_dilation(crop)
  local middle = producer(crop:input(0))
  if middle.op ~= "Conv2D" and middle.op ~= "DepthwiseConv2dNative" then
    return nil
  end
  local start = producer(middle:input(0))
  if start.op == "SpaceToBatchND" and middle:attr("padding") == "VALID"
    and equal(middle:attr("strides"), { 1, 1, 1, 1 }) and middle:attr("data_format") == "NHWC"
    and #(start:input(1).values or {}) == 2 and equal(start:input(1).values, crop:input(1).values) then
    return start, middle
  end
end

local function is_native_dilation(crop)
  local start, middle = parts_of_dilation(crop)
  local pads = start and start:input(2).values
  return pads and pads[1] == pads[2] and pads[3] == pads[4] and equal(crop:input(2).values, { 0, 0, 0, 0 })
    and has_one_consumer(start:output(0)) and has_one_consumer(middle:output(0))
end

float_form "opencv-uneven-dilation" {
  ops = "BatchToSpaceND",
  where = function() return parts_of_dilation(this) and not is_native_dilation(this) end,
  help = "The importer fuses SpaceToBatchND, a convolution and BatchToSpaceND only with even padding and no crops. "
    .. "The fix pads before the three, and slices after them.",
  fix = function(_, rates, crops)
    local start, middle = parts_of_dilation(this)
    local pads, cuts, sizes = lib.values(start:input(2)), lib.values(crops), dims.of_result()
    local whole = images.dilated(start:input(0), lib.values(rates), pads,
      function(blocks) return this:add(middle.op, { blocks, middle:input(1) }, lib.attrs(middle)) end)
    return Slice(whole, { 0, cuts[1], cuts[3], 0 }, { -1, sizes[2], sizes[3], -1 })
  end,
}

form "opencv-space-to-batch" {
  ops = "SpaceToBatchND BatchToSpaceND",
  where = function()
    local crop = this
    if this.op == "SpaceToBatchND" then
      crop = lib.only_consumer(lib.only_consumer(this, ""), "^BatchToSpaceND$")
    end
    return not (crop and parts_of_dilation(crop))
  end,
  cause = "OpenCV takes {op} only right beside a dilated Conv2D",
  help = "Elsewhere it is rewritten as Reshape and Transpose, with a Pad or a Slice.",
  severity = "unknown",
  unsupported = true,
}

-- Of a transposed convolution that crops nothing.
local function full_sizes(kernel, x)
  local strides, sizes = this:attr("strides"), with(dims.of(x), 4, lib.sizes(kernel)[3])
  for axis = 2, 3 do
    sizes[axis] = (sizes[axis] - 1) * strides[axis] + kernel.shape[axis - 1]
  end
  return sizes
end

float_form "opencv-transposed-convolution" {
  ops = "Conv2DBackpropInput",
  where = function(given, kernel, x)
    return is_constant(kernel) and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
      and not (is_constant(given) and this:attr("padding") == "VALID" and equal(given.values, full_sizes(kernel, x)))
  end,
  help = "Only padding=VALID with the full size of the result is known to work. The fix computes that, and slices it.",
  fix = function(_, kernel, x)
    local full, wanted, starts, pads = full_sizes(kernel, x), dims.of_result(), { 0, 0, 0, 0 }, { { 0, 0 } }
    local attrs, explicit = lib.attrs(this), this:attr("explicit_paddings")
    for axis = 2, 4 do
      if explicit[2 * axis - 1] then
        starts[axis] = explicit[2 * axis - 1]
      elseif attrs.padding == "SAME" then
        starts[axis] = math.max(full[axis] - wanted[axis], 0) // 2
      end
      pads[axis] = { 0, math.max(starts[axis] + wanted[axis] - full[axis], 0) }
    end
    attrs.padding, attrs.explicit_paddings = "VALID", nil
    local whole = Conv2DBackpropInput(with(full, 1, dims.require_static(full[1])), kernel, x, attrs)
    if pads[2][2] + pads[3][2] > 0 then
      whole = Pad(whole, pads)
    end
    return equal(full, wanted) and whole or Slice(whole, starts, with(wanted, 1, -1))
  end,
}

form "opencv-open-same-padding" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x)
    local strides = this:attr("strides")
    local function is_open(axis) return strides[axis] > 1 and ((x.shape or {})[axis] or -1) < 0 end
    return this:attr("padding") == "SAME" and (is_open(2) or is_open(3))
  end,
  cause = "OpenCV works out the SAME padding of a strided {op} once, and is wrong on a later image of another size",
  help = "Give the height and the width with `--input-shape`.",
  severity = "unknown",
}
