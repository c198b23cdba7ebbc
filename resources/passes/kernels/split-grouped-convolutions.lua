pass = {
  name = "split-grouped-convolutions", title = "Split grouped convolutions",
  summary = "Make a grouped convolution a depthwise one, or else give each group a convolution of its own.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "grouped-convolution/groups" },
}

function repair(_, node)
  local image, kernel = node:input(0), node:input(1)
  local last, convolve = kernel.rank - 1, node.op == "Conv3D" and Conv3D or Conv2D
  local channels = node:attr("data_format"):find("^NC") and 1 or last
  local groups = image.shape[channels + 1] // kernel.shape[last]
  -- Groups of one channel have an op of their own, whose kernel has the same order.
  if node.op == "Conv2D" and kernel.shape[3] == 1 and math.min(table.unpack(kernel.shape)) > 0
    and node:holds_default("dilations")
    and node:attr("strides")[channels == 1 and 4 or 2] == node:attr("strides")[3] then
    local sizes = { kernel.shape[1], kernel.shape[2], groups, -1 }
    return node:become("DepthwiseConv2dNative", { image, Reshape(kernel, sizes) })
  end
  local parts = { num_split = groups }
  local images, kernels = { Split(channels, image, parts) }, { Split(last, kernel, parts) }
  for group = 1, groups do
    images[group] = convolve(images[group], kernels[group], lib.attrs(node))
  end
  node:replace(ConcatV2(images, channels))
end
