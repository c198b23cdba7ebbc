pass = {
  name = "decompose-convolutions", title = "Decompose convolutions into Conv2D",
  summary = "Write Conv3D and FusedResizeAndPadConv2D as plain Conv2D nodes.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

-- The frames become the batch, with a Conv2D for each step of the kernel in depth.
rewrite "Conv3D" { dtypes = floats, function(x, kernel)
  if this:attr("data_format") ~= "NDHWC" or lib.least_same_padding(this, x, kernel) < -1 then
    decline(this.name .. " is not NDHWC, or has padding=SAME with a stride that is longer than its kernel")
  end
  local sizes, wanted, window = lib.sizes(x, 1), lib.sizes(this:output(0), 1), lib.sizes(kernel, 1)
  local strides, rates = this:attr("strides"), this:attr("dilations")
  local margin = math.max((wanted[2] - 1) * strides[2] + (window[1] - 1) * rates[2] + 1 - sizes[2], 0)
  local frames, sum = Reshape(x, { sizes[1], sizes[2], lib.product(sizes, 3) }), nil
  if margin > 0 then
    frames = Pad(frames, { { 0, 0 }, { margin // 2, margin - margin // 2 }, { 0, 0 } })
  end
  for step = 0, window[1] - 1 do
    local places = {}
    for at = 1, wanted[2] do
      places[at] = (at - 1) * strides[2] + step * rates[2]
    end
    local images = Reshape(GatherV2(frames, places, 1), { sizes[1] * wanted[2], table.unpack(sizes, 3) })
    local term = Conv2D(images, GatherV2(kernel, step, 0), { strides = { 1, strides[3], strides[4], 1 },
      dilations = { 1, rates[3], rates[4], 1 }, padding = this:attr("padding") })
    sum = sum and sum + term or term
  end
  return Reshape(sum, wanted)
end }

-- optimize_for_inference writes it.
rewrite "FusedResizeAndPadConv2D" { dtypes = { "float32" }, function(x, size, paddings, kernel)
  x = ResizeBilinear(x, size, { align_corners = this:attr("resize_align_corners") })
  if lib.any(lib.values(paddings), function(margin) return margin > 0 end) then
    x = MirrorPad(x, paddings, { mode = this:attr("mode") })
  end
  return Conv2D(x, kernel, { strides = this:attr("strides"), padding = this:attr("padding") })
end }
