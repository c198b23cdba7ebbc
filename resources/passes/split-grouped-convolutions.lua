pass = {
  name = "split-grouped-convolutions",
  summary = "Make a grouped convolution a depthwise one, or else give each group a convolution of its own.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "grouped-convolution" },
}

function repair(_, node)
  local image, kernel = node:input(0), node:input(1)
  local channels = node:attr("data_format") == "NCHW" and 1 or 3
  local groups = image.shape[channels + 1] // kernel.shape[3]
  -- Groups of one channel have an op of their own, whose kernel has the same order.
  if kernel.shape[3] == 1 and math.min(table.unpack(kernel.shape)) > 0 and node:holds_default("dilations")
    and node:attr("strides")[channels == 1 and 4 or 2] == node:attr("strides")[3] then
    local sizes = node:constant("int32", { 4 }, { kernel.shape[1], kernel.shape[2], groups, -1 })
    return node:become("DepthwiseConv2dNative", { image, node:add("Reshape", { kernel, sizes }) })
  end
  local function split(tensor, axis)
    local inputs = { node:constant("int32", {}, axis), tensor }
    return node:add("Split", inputs, { T = tensor.dtype, num_split = groups }).node
  end
  local attrs = {}
  for _, name in ipairs(node:attr_names()) do
    attrs[name] = name:sub(1, 1) ~= "_" and node:attr(name) or nil
  end
  local images, kernels, parts = split(image, channels), split(kernel, 3), {}
  for group = 0, groups - 1 do
    parts[group + 1] = node:add("Conv2D", { images:output(group), kernels:output(group) }, attrs)
  end
  parts[groups + 1] = node:constant("int32", {}, channels)
  node:become("ConcatV2", parts, { N = groups })
end
