pass = {
  title = "Rewrite forms for OpenVINO",
  summary = "Rewrite the forms of TensorFlow ops that OpenVINO refuses or computes wrongly.",
  exactness = "exact",
  models = "tensorflow",
}

fault "quantized-constant" {
  ops = "Const",
  where = function() return tostring(this:attr("dtype")):find("^q") end,
  cause = "OpenVINO reads no constants of a quantized dtype",
  runtime_message = "No conversion rule found for operations: Const of unknown type",
  repairs = { "fold-weights" },
}

fault "openvino-form" {
  ops = "StridedSlice",
  where = function() return this:attr("new_axis_mask") ~= 0 and this:attr("shrink_axis_mask") ~= 0 end,
  cause = "OpenVINO can compute a StridedSlice wrongly that both adds and drops axes",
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

fault "openvino-form" {
  ops = "LRN",
  cause = "OpenVINO can compute an LRN wrongly on the CPU",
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

fault "openvino-form" {
  ops = "LogSoftmax",
  where = function(x) return x.shape and #x.shape > 2 end,
  cause = "OpenVINO computes a LogSoftmax along axis 1, and not along the last",
  fix = function(x)
    local shifted = x - Max(x, { -1 }, { keep_dims = true })
    return shifted - Log(Sum(Exp(shifted), { -1 }, { keep_dims = true }))
  end,
}

fault "openvino-form" {
  ops = "Unique",
  cause = "OpenVINO can give the elements of Unique in another order",
  severity = "unknown",
}

fault "openvino-form" {
  ops = "MaxPool AvgPool",
  where = function() return this:attr("ksize")[this:attr("data_format") == "NCHW" and 2 or 4] > 1 end,
  cause = "OpenVINO ignores the pooling over channels",
}

local function untaken_outputs()
  local untaken = {}
  for _, tensor in ipairs(this.graph:outputs()) do
    untaken[#untaken + 1] = tensor.node == this and #tensor:uses() == 0 and tensor or nil
  end
  return untaken
end

fault "openvino-form" {
  ops = "*",
  where = function()
    return this.is_public and not this.graph.has_object_graph and #this:outputs() > 1 and #untaken_outputs() > 1
  end,
  cause = "Of a last node with several outputs, OpenVINO may give only the first",
  severity = "unknown",
  fix = function()
    for _, tensor in ipairs(untaken_outputs()) do
      this:add("Identity", { tensor })
    end
  end,
}

fault "openvino-form" {
  ops = "Placeholder",
  where = function() return #this:uses() > 0 and not this:output(0).shape and this:attr("dtype") ~= "string" end,
  cause = "OpenVINO can fail on an input of unknown rank; give its shape",
  severity = "unknown",
}
