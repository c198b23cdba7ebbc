pass = {
  name = "channels-last", title = "Convert NCHW to NHWC",
  summary = "Make NCHW convolutions, pools and batch norms NHWC, between Transpose nodes, for a CPU.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "channels-first/nchw" },
}

local to_last, to_first = { 0, 2, 3, 1 }, { 0, 3, 1, 2 }

-- By op: the input that is an image.
local image_input = {
  Conv2D = 0, Conv2DBackpropInput = 2, DepthwiseConv2dNative = 0, MaxPool = 0, AvgPool = 0, BiasAdd = 0,
  DepthToSpace = 0, SpaceToDepth = 0, FusedBatchNorm = 0, FusedBatchNormV2 = 0, FusedBatchNormV3 = 0,
}
-- By attribute: how many values it has for each axis.
local per_axis = { strides = 1, ksize = 1, dilations = 1, explicit_paddings = 2 }

local function reordered(values, width)
  if #values ~= 4 * width then
    return values
  end
  local result = {}
  for _, axis in ipairs(to_last) do
    table.move(values, axis * width + 1, (axis + 1) * width, #result + 1, result)
  end
  return result
end

-- By node that has become a transpose: its result before that, so that transposes in a row cancel.
local as_nhwc = {}

local function transpose(graph, node)
  local inputs, position = node:inputs(), image_input[node.op] + 1
  local image = inputs[position]
  if node.op == "BiasAdd" and (not image.shape or #image.shape ~= 4) then
    return decline(node.name .. " may not take images")
  end
  inputs[position] = image.index == 0 and as_nhwc[image.node] or Transpose(image, to_last)
  local size_count = node.op == "Conv2DBackpropInput" and ((inputs[1].shape or {})[1] or -1)
  if size_count and size_count < 0 then
    return decline("it is not known whether " .. node.name .. " is given all four sizes, or only height and width")
  elseif size_count == 4 then
    inputs[1] = Gather(inputs[1], to_last)
  end
  local attrs = lib.attrs(node)
  for name, width in pairs(per_axis) do
    attrs[name] = attrs[name] and reordered(attrs[name], width)
  end
  attrs.data_format = "NHWC"
  local inner = graph:add(node.name .. "/nhwc", node.op, inputs, attrs)
  for _, control in ipairs(node:controls()) do
    inner:add_control(control)
    node:remove_control(control)
  end
  for output = 1, #node:outputs() - 1 do
    node:output(output):replace_with(inner:output(output))
  end
  node:become("Transpose", { inner, Constant(to_first, "int32") })
  as_nhwc[node] = inner
  graph:sweep({ image.node })
end

function run(model)
  lib.each_node(model, {}, function(graph, node)
    if image_input[node.op] and node:attr("data_format") == "NCHW" and not lib.is_nchw_hint(node) then
      transpose(graph, node)
    end
  end)
end
