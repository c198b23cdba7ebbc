pass = {
  title = "Rewrite forms for OpenVINO",
  summary = "Rewrite the forms of TensorFlow ops that OpenVINO refuses or computes wrongly.",
  exactness = "exact",
  models = "tensorflow",
}

local quantized = lib.set("qint8 quint8 qint16 quint16 qint32")

fault "quantized-constant" {
  ops = "Const",
  only = "non-float",
  where = function() return quantized[this:output(0).dtype] end,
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

local outputs_by_node

-- Those of the model's outputs that this node gives.
local function outputs_where(test)
  if not outputs_by_node then
    outputs_by_node = {}
    for _, tensor in ipairs(this.graph:graph():outputs()) do
      outputs_by_node[tensor.node] = outputs_by_node[tensor.node] or {}
      table.insert(outputs_by_node[tensor.node], tensor)
    end
  end
  local found = {}
  for _, tensor in ipairs(outputs_by_node[this] or {}) do
    found[#found + 1] = test(tensor) and tensor or nil
  end
  return found
end

local function untaken_outputs()
  return outputs_where(function(x) return #x:uses() == 0 end)
end

fault "openvino-form" {
  ops = "*",
  only = "ends",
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

-- The reader makes no layer for these ops.
local FORWARDERS = "CheckNumerics EnsureShape Identity IdentityN PreventGradient Snapshot StopGradient"
local forwards = lib.set(FORWARDERS)

local function forwarded_op(x)
  local seen = {}
  while forwards[x.node.op] and x.node:input(x.index) and not seen[x] do
    seen[x], x = true, x.node:input(x.index)
  end
  return x.node.op
end

local function lost_outputs()
  if this.is_public then
    return outputs_where(function(x) return forwarded_op(x) == "Const" or forwarded_op(x) == "Placeholder" end)
  end
  -- A GraphDef does not name its outputs, and those that are guessed leave out constants.
  local is_loose = #this:uses() == 0 and not this.graph.is_function
  return { is_loose and forwarded_op(this:output(0)) == "Const" and this:output(0) or nil }
end

fault "openvino-form" {
  ops = FORWARDERS,
  only = "ends",
  where = function() return #lost_outputs() > 0 end,
  cause = "OpenVINO can drop an output that only passes on a constant, and renames one that passes on an input",
  severity = "unknown",
  fix = function()
    for _, tensor in ipairs(lost_outputs()) do
      local x = this:input(tensor.index)
      this:set_input(tensor.index, Reshape(x, Shape(x)))
    end
  end,
}

local function constant_output(ops, repairs, fix)
  fault "openvino-form" {
    ops = ops,
    only = "ends",
    where = function() return #outputs_where(function(x) return x.stored end) > 0 end,
    cause = "OpenVINO drops an output that is a constant",
    severity = "unknown",
    repairs = repairs,
    fix = fix,
  }
end

constant_output("Const", nil, function()
  local copy = this.graph:reshaped(this, this:output(0).shape)
  return Reshape(copy, Shape(copy))
end)
constant_output("PartitionedCall StatefulPartitionedCall", { "inline-calls" })

fault "openvino-form" {
  ops = "Placeholder",
  where = function() return #this:uses() > 0 and not this:output(0).shape and this:attr("dtype") ~= "string" end,
  cause = "OpenVINO can fail on an input of unknown rank; give its shape",
  severity = "unknown",
}
