-- Constants and layers that OpenVINO reads wrongly.

local form = lib.fault_group("openvino-form")

local quantized = lib.set("qint8 quint8 qint16 quint16 qint32")

fault "quantized-constant" {
  ops = "Const",
  only = "non-float",
  where = function() return quantized[this:output(0).dtype] end,
  cause = "OpenVINO reads no constants of a quantized dtype",
  runtime_message = "No conversion rule found for operations: Const of unknown type",
  repairs = { "fold-weights" },
}

form "openvino-slice-masks" {
  ops = "StridedSlice",
  where = function() return this:attr("new_axis_mask") ~= 0 and this:attr("shrink_axis_mask") ~= 0 end,
  cause = "OpenVINO can compute a StridedSlice wrongly that both adds and drops axes",
  help = "It has both a new_axis_mask and a shrink_axis_mask. The fix slices ranges of one, and reshapes.",
  severity = "unknown",
  fix = function(x, ...)
    local attrs, sizes = lib.attrs(this), lib.sizes(this:output(0))
    local bounds = { ... }
    for position, bound in ipairs(bounds) do
      bounds[position] = lib.values(bound)
    end
    -- An index becomes a range of one, and a Reshape drops its axis.
    for entry, index in ipairs(bounds[1]) do
      local bit = 1 << (entry - 1)
      if attrs.shrink_axis_mask & bit ~= 0 then
        bounds[2][entry], bounds[3][entry] = index + 1, 1
        attrs.begin_mask = (attrs.begin_mask or 0) & ~bit
        attrs.end_mask = (attrs.end_mask or 0) & ~bit | (index == -1 and bit or 0)
      end
    end
    attrs.shrink_axis_mask, attrs.Index = 0, nil
    return Reshape(StridedSlice(x, bounds[1], bounds[2], bounds[3], attrs), Constant(sizes, "int32"))
  end,
}

form "openvino-lrn" {
  ops = "LRN",
  cause = "OpenVINO can compute an LRN wrongly on the CPU",
  help = "The fix adds up shifted slices of the squares.",
  severity = "unknown",
  fix = function(x)
    local radius, channels = this:attr("depth_radius"), (x.shape or {})[4] or -1
    if channels < 0 then
      decline("the channels of " .. x.name .. " are not known")
    end
    local squares, shifted = Pad(x * x, { { 0, 0 }, { 0, 0 }, { 0, 0 }, { radius, radius } }), {}
    for offset = 0, 2 * radius do
      shifted[offset + 1] = Slice(squares, { 0, 0, 0, offset }, { -1, -1, -1, channels })
    end
    return x * (AddN(shifted) * this:attr("alpha") + this:attr("bias")) ^ -this:attr("beta")
  end,
}

form "openvino-negative-hue" {
  ops = "AdjustHue",
  cause = "OpenVINO's AdjustHue makes a pixel grey whose channels are all negative",
  help = "A standardized image has such pixels. The node is rewritten as arithmetic.",
  severity = "unknown",
  unsupported = true,
}

form "openvino-unique-order" {
  ops = "Unique UniqueWithCounts",
  cause = "OpenVINO can give the elements of {op} in another order",
  help = "TensorFlow gives them in the order in which they first occur. The rewrite compares all pairs to find that.",
  severity = "unknown",
  unsupported = true,
}

form "openvino-channel-pooling" (lib.faults.channel_pooling("OpenVINO ignores the pooling over channels"))

form "openvino-resized-weight" {
  ops = "BatchToSpaceND ResizeBilinear ResizeNearestNeighbor SpaceToBatchND",
  where = function() return lib.is_weight(this:output(0)) end,
  cause = "OpenVINO can fail to compute the {op} of a weight",
  help = "`fold-weights` computes it beforehand. A variable has to be frozen first.",
  severity = "unknown",
  repairs = { "fold-weights", "freeze" },
}
