-- Products, convolutions, pooling, normalizing, reducing and resizing.

local MOST_PRODUCTS = 1 << 25

local function products_of(a, b, turns_a, turns_b)
  local left, right, wanted = sizes_of(a), sizes_of(b), result_sizes()
  local function turned(x, sizes)
    local order = with(with(range(0, #sizes), #sizes - 1, #sizes - 1), #sizes, #sizes - 2)
    return Transpose(x, order), with(with(sizes, #sizes - 1, sizes[#sizes]), #sizes, sizes[#sizes - 1])
  end
  if turns_a then
    a, left = turned(a, left)
  end
  local is_kernel = is_constant(b) and count(right, 1, #right - 2) == 1
  if turns_b == is_kernel then
    b, right = turned(b, right)
  end
  if is_kernel then
    return as_result(MatMul(around(a, left, #left), around(b, right, #right)))
  elseif known(count(wanted)) * left[#left] > MOST_PRODUCTS then
    decline(this.name .. " multiplies two computed matrices, and is too large to be written as Mul and Sum")
  end
  table.insert(left, #left, 1)
  table.insert(right, #right - 1, 1)
  return as_result(Sum(Reshape(a, left) * Reshape(b, right), { -1 }))
end

form("MatMul", function(a, b)
  return not is_constant(b) or not is_constant(a) and (this:attr("transpose_a") or this:attr("transpose_b"))
end, function(a, b) return products_of(a, b, this:attr("transpose_a"), this:attr("transpose_b")) end)

rewrite "BatchMatMul BatchMatMulV2 BatchMatMulV3" { dtypes = floats, function(a, b)
  return products_of(a, b, this:attr("adj_x"), this:attr("adj_y"))
end }

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput", function(_, kernel) return not is_constant(kernel) end)

-- By kernel, since all steps of an unrolled loop take the same one.
local serves_several_ops = {}

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput MatMul", function(_, kernel)
  local source = producer(kernel)
  if serves_several_ops[source] == nil then
    serves_several_ops[source] = false
    for _, use in ipairs(is_constant(kernel) and lib.takers(source:output(0)) or {}) do
      serves_several_ops[source] = serves_several_ops[source] or use.node.op ~= this.op
    end
  end
  return serves_several_ops[source]
end, function(_, kernel) this:set_input(1, this.graph:reshaped(producer(kernel), kernel.shape)) end,
"OpenCV frees a kernel that another op still needs")

-- A kernel with zeros between its taps.
local function dilated(kernel, rates)
  local sizes = lib.sizes(kernel)
  for axis = 1, 2 do
    local rows = { count(sizes, 1, axis - 1), sizes[axis], count(sizes, axis + 1) }
    local gaps = Constant(0, "float32", { rows[1], rows[2], rows[3] * (rates[axis] - 1) })
    sizes[axis] = sizes[axis] * rates[axis]
    kernel = Reshape(rates[axis] > 1 and ConcatV2({ Reshape(kernel, rows), gaps }, 2) or kernel, sizes)
    sizes[axis] = sizes[axis] - rates[axis] + 1
    kernel = Slice(kernel, { 0, 0, 0, 0 }, sizes)
  end
  return kernel
end

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput", function(_, kernel)
  return is_constant(kernel) and not this:holds_default("dilations") and this:attr("data_format") == "NHWC"
end, function(_, kernel)
  this:set_input(1, dilated(kernel, { table.unpack(this:attr("dilations"), 2, 3) }))
  this:set_attr("dilations", nil)
end, "OpenCV ignores the dilations of {op}")

fault "thin-depthwise" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x, kernel)
    local sizes = kernel.shape or {}
    local is_depthwise = sizes[4] == (this.op == "Conv2D" and sizes[3] == 1 and (x.shape or {})[4] or 1)
    return is_thin(x) and sizes[1] == 3 and sizes[2] == 3 and is_depthwise and this:attr("padding") == "SAME"
      and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
  end,
  cause = "OpenCV reads outside an image of one row or column in a 3×3 depthwise convolution",
  fix = function(x)
    local sizes, wanted, margins = sizes_of(x), result_sizes(), { { 0, 0 }, nil, nil, { 0, 0 } }
    for axis = 2, 3 do
      local total = math.max((wanted[axis] - 1) * this:attr("strides")[axis] + 3 - sizes[axis], 0)
      margins[axis] = { total // 2, total - total // 2 }
    end
    this:set_input(0, Pad(x, margins) * 1)
    this:set_attr("padding", "VALID")
  end,
}

local function start_of_dilation(crop)
  local middle = producer(crop:input(0))
  local start = (middle.op == "Conv2D" or middle.op == "DepthwiseConv2dNative") and producer(middle:input(0))
  return start and start.op == "SpaceToBatchND" and middle:attr("padding") == "VALID"
    and equal(middle:attr("strides"), { 1, 1, 1, 1 }) and middle:attr("data_format") == "NHWC"
    and #(start:input(1).values or {}) == 2 and equal(start:input(1).values, crop:input(1).values) and start, middle
end

local function is_native_dilation(crop)
  local start, middle = start_of_dilation(crop)
  local pads = start and start:input(2).values
  return pads and pads[1] == pads[2] and pads[3] == pads[4] and equal(crop:input(2).values, { 0, 0, 0, 0 })
    and is_alone_behind(start:output(0)) and is_alone_behind(middle:output(0))
end

form("BatchToSpaceND", function() return start_of_dilation(this) and not is_native_dilation(this) end,
function(_, rates, crops)
  local start, middle = start_of_dilation(this)
  local pads, cuts, sizes = lib.values(start:input(2)), lib.values(crops), result_sizes()
  local padded = Pad(start:input(0), { { 0, 0 }, { pads[1], pads[2] }, { pads[3], pads[4] }, { 0, 0 } })
  local whole = this:add(middle.op, { padded, dilated(middle:input(1), lib.values(rates)) }, lib.attrs(middle))
  return Slice(whole, { 0, cuts[1], cuts[3], 0 }, { -1, sizes[2], sizes[3], -1 })
end)

fault "opencv-form" {
  ops = "SpaceToBatchND BatchToSpaceND",
  where = function()
    local crop = this
    for _ = 1, this.op == "SpaceToBatchND" and 2 or 0 do
      local uses = crop and lib.takers(crop:output(0)) or {}
      crop = #uses == 1 and uses[1].node
    end
    return not (crop and crop.op == "BatchToSpaceND" and start_of_dilation(crop))
  end,
  cause = "OpenCV takes {op} only right beside a dilated Conv2D",
  severity = "unknown",
  unsupported = true,
}

local function full_sizes(kernel, x)
  local strides, sizes = this:attr("strides"), with(sizes_of(x), 4, kernel.shape[3])
  for axis = 2, 3 do
    sizes[axis] = (sizes[axis] - 1) * strides[axis] + kernel.shape[axis - 1]
  end
  return sizes
end

form("Conv2DBackpropInput", function(given, kernel, x)
  return is_constant(kernel) and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
    and not (is_constant(given) and this:attr("padding") == "VALID" and equal(given.values, full_sizes(kernel, x)))
end, function(_, kernel, x)
  local full, wanted, starts, pads = full_sizes(kernel, x), result_sizes(), { 0, 0, 0, 0 }, { { 0, 0 } }
  local attrs, explicit = lib.attrs(this), this:attr("explicit_paddings")
  for axis = 2, 4 do
    starts[axis] = explicit[2 * axis - 1]
      or attrs.padding == "SAME" and math.max(full[axis] - wanted[axis], 0) // 2 or 0
    pads[axis] = { 0, math.max(starts[axis] + wanted[axis] - full[axis], 0) }
  end
  attrs.padding, attrs.explicit_paddings = "VALID", nil
  local whole = Conv2DBackpropInput(with(full, 1, known(full[1])), kernel, x, attrs)
  whole = pads[2][2] + pads[3][2] > 0 and Pad(whole, pads) or whole
  return equal(full, wanted) and whole or Slice(whole, starts, with(wanted, 1, -1))
end)

form("MaxPool AvgPool", function()
  local window, strides = this:attr("ksize"), this:attr("strides")
  return this:attr("data_format") == "NHWC" and window[1] * window[4] * strides[1] * strides[4] > 1
end)

fault "opencv-form" {
  ops = "FusedBatchNorm FusedBatchNormV3",
  where = function() return this:attr("is_training") end,
  cause = "OpenCV normalizes each image by itself in a FusedBatchNorm with is_training=true",
  severity = "unknown",
  repairs = { "spell-out-batch-norms" },
}

form("FusedBatchNorm FusedBatchNormV3", function(_, scale, offset, mean, variance)
  return not this:attr("is_training") and this:attr("data_format") == "NHWC"
    and not (is_constant(scale) and is_constant(offset) and is_constant(mean) and is_constant(variance)
      and count(scale.shape) > 1)
end, function(x, scale, offset, mean, variance)
  local factor = scale * Rsqrt(variance + this:attr("epsilon"))
  return x * factor + (offset - mean * factor)
end)

fault "softmax-axis" {
  ops = "Softmax",
  where = function(x) return rank(x) == 4 end,
  cause = "OpenCV computes a Softmax on images along the width, and not along the channels",
  fix = function(x) return as_result(Softmax(around(x, sizes_of(x), 4))) end,
}

fault "softmax-axis" {
  ops = "Softmax",
  where = function(x) return rank(x) == 3 and this.graph.version < 2 end,
  cause = "In a graph without a version, OpenCV computes a Softmax along axis 1, and not along the last",
  fix = function(x) return as_result(Softmax(around(x, sizes_of(x), 3))) end,
}

form("Softmax", function(x) return rank(x) > 4 end,
  function(x) return as_result(Softmax(around(x, sizes_of(x), rank(x)))) end)

rewrite "LogSoftmax" { function(x)
  local shifted = x - Max(x, { -1 }, { keep_dims = true })
  return shifted - Log(Sum(Exp(shifted), { -1 }, { keep_dims = true }))
end }

lib.fault_of_infinite_maximum(fault "opencv-form", "OpenCV")

form("Mean Sum Max", function(x, axes)
  return not is_constant(x) and not (rank(x) == 4 and equal(axes.values, { 1, 2 }) and axes.dtype == "int32")
end, function(x, axes)
  local sizes, is_reduced = sizes_of(x), {}
  for _, axis in ipairs(lib.values(axes)) do
    is_reduced[axis_of(axis, sizes)] = true
  end
  for axis = #sizes, 1, -1 do
    if is_reduced[axis] and is_reduced[axis - 1] then
      sizes[axis - 1], sizes[axis] = count(sizes, axis - 1, axis), 1
    elseif is_reduced[axis] and known(sizes[axis]) > 1 then
      local image = Reshape(x, { count(sizes, 1, axis - 1), sizes[axis], 1, count(sizes, axis + 1) })
      x, sizes[axis] = this:add(this.op, { image, ints({ 1, 2 }) }), 1
    end
  end
  return as_result(x)
end)

-- The rows that TensorFlow picks.
local function nearest_indices(size, wanted)
  local corners, indices = this:attr("align_corners"), {}
  local scale = corners and wanted > 1 and (size - 1) / (wanted - 1) or size / wanted
  scale = string.unpack("f", string.pack("f", scale))
  for at = 0, wanted - 1 do
    local place = string.unpack("f", string.pack("f", (this:attr("half_pixel_centers") and at + 0.5 or at) * scale))
    indices[at + 1] = math.min(math.floor(corners and place + 0.5 or place), size - 1)
  end
  return indices
end

form("ResizeNearestNeighbor", function(x)
  local sizes, wanted = x.shape or {}, this:output(0).shape or {}
  local is_known = #sizes == 4 and #wanted == 4 and math.min(sizes[2], sizes[3], wanted[2], wanted[3]) > 0
  return not is_known or wanted[2] % sizes[2] > 0 or wanted[3] % sizes[3] > 0 or this:attr("align_corners")
end, function(x)
  local sizes, wanted = sizes_of(x), result_sizes()
  for axis = 2, 3 do
    x, sizes = pick(x, sizes, axis, nearest_indices(sizes[axis], wanted[axis]))
  end
  return as_result(x)
end)
