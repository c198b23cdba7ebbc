pass = {
  name = "crop-transposed-convolutions",
  summary = "Have a transposed convolution give its whole result, and crop that with a Slice.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-image" },
}

function repair(graph, node)
  local sizes, kernel, image = table.unpack(node:inputs())
  local strides, wanted = node:attr("strides"), node:output(0).shape
  if wanted[1] < 0 or wanted[4] < 0 or math.max(table.unpack(node:attr("dilations"))) > 1 then
    return decline(node.name .. " is dilated, or the size of its result is not known")
  end
  local whole, first = node:output(0).shape, { 0, 0, 0, 0 }
  for axis = 2, 3 do
    if math.min(wanted[axis], image.shape[axis], kernel.shape[axis - 1]) < 0 then
      return decline("the sizes around " .. node.name .. " are not known")
    end
    whole[axis] = math.max((image.shape[axis] - 1) * strides[axis] + kernel.shape[axis - 1], wanted[axis])
    first[axis] = (whole[axis] - wanted[axis]) // 2
  end
  local function vector(values)
    return node:constant("int32", { 4 }, values)
  end
  local uncropped = node:add("Conv2DBackpropInput", { vector(whole), kernel, image },
    { T = image.dtype, strides = strides, padding = "VALID" })
  node:become("Slice", { uncropped, vector(first), vector(wanted) }, { Index = "int32" })
  graph:sweep({ sizes.node })
end
