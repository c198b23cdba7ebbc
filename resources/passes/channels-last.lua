pass = {
  name = "channels-last",
  summary = "Have NCHW convolutions, pools and batch norms compute in NHWC, between transposes, for a CPU.",
  exactness = "exact",
  models = "tensorflow",
  checks = { "channels-first" },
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
  local result = {}
  for _, axis in ipairs(#values == 4 * width and to_last or {}) do
    table.move(values, axis * width + 1, (axis + 1) * width, #result + 1, result)
  end
  return #result > 0 and result or values
end

local function order_of(graph, node, axes, beside)
  local constant = graph:constant(node.name .. "/order", "int32", { 4 }, axes)
  if node.is_guarded then
    constant:add_control(beside)
  end
  return constant
end

-- By node that has become a transpose: its result before that, so that transposes in a row cancel.
local as_nhwc = {}

local function rewrite(graph, node)
  local inputs, position, dtype = node:inputs(), image_input[node.op] + 1, node:attr("T")
  local image = inputs[position]
  if node.op == "BiasAdd" and (not image.shape or #image.shape ~= 4) then
    return decline(node.name .. " may not take images")
  end
  inputs[position] = image.index == 0 and as_nhwc[image.node.name]
    or graph:add(node.name .. "/to_nhwc", "Transpose", { image, order_of(graph, node, to_last, image) }, { T = dtype })
  if node.op == "Conv2DBackpropInput" then
    local sizes = { inputs[1], order_of(graph, node, to_last, image) }
    inputs[1] = graph:add(node.name .. "/sizes", "Gather", sizes, { Tparams = "int32", Tindices = "int32" })
  end
  local inner = graph:add(node.name .. "/nhwc", node.op, inputs, { data_format = "NHWC" })
  for _, name in ipairs(node:attr_names()) do
    if name ~= "data_format" and name:sub(1, 1) ~= "_" then
      inner:set_attr(name, per_axis[name] and reordered(node:attr(name), per_axis[name]) or node:attr(name))
    end
  end
  for output = 1, #node:outputs() - 1 do
    node:output(output):replace_with(inner:output(output))
  end
  node:set_attr("_output_shapes", nil)
  node:become("Transpose", { inner, order_of(graph, node, to_first, inner) }, { T = dtype })
  as_nhwc[node.name] = inner
  graph:sweep({ image.node })
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    as_nhwc = {}
    for _, node in ipairs(graph:nodes()) do
      if node.exists and image_input[node.op] and node:attr("data_format") == "NCHW" then
        attempt(rewrite, graph, node)
      end
    end
  end
end
