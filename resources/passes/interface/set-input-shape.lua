pass = {
  name = "set-input-shape", title = "Set an input's shape",
  summary = "Store a shape in an input. In IR, all ports follow.",
  exactness = "conditional",
  condition = "the host feeds that shape",
  repairs = { "myriad-limits/open-sizes", "input-shape/open-sizes" },
  parameters = {
    { name = "name", required = true, help = "the placeholder" },
    { name = "shape", kind = "shape", required = true, help = "its sizes, batch included, with -1 for an open one" },
  },
}

-- Notes further on stay true only if the new shape is one that the old one allowed.
local function narrows(old, new)
  if old == "?" then
    return true
  end
  for axis, size in ipairs(old) do
    if size >= 0 and size ~= new[axis] then
      return false
    end
  end
  return #old == #new
end

local function drop_notes_behind(input)
  local seen, open = { [input] = true }, { input }
  while #open > 0 do
    local node = table.remove(open)
    node:set_attr("_output_shapes", nil)
    for _, use in ipairs(node:uses()) do
      if not seen[use.node] then
        seen[use.node], open[#open + 1] = true, use.node
      end
    end
  end
end

local keeps_batch = lib.set([[Add AddV2 AvgPool BiasAdd Cast Conv2D DepthwiseConv2dNative Elu FusedBatchNorm
  FusedBatchNormV3 Identity LeakyRelu LRN MatMul MaxPool Maximum Mul Pad RealDiv Relu Relu6 Reshape Sigmoid Softmax Sub
  Tanh]])

-- A Reshape that keeps the size of the batch axis keeps the axis, so that size in its constant is the batch size.
local function resize(reshape, old, new)
  local given = lib.source(reshape:input(1))
  local values = given.node.op == "Const" and given.values or {}
  if values[1] ~= old or new < 0 and math.min(table.unpack(values)) < 0 then
    return false
  end
  values[1] = new
  reshape:set_input(1, reshape:constant(given.dtype, { #values }, values))
  reshape.graph:sweep({ given })
  return true
end

local function carry_batch(input, old, new)
  local open, seen = { input:output(0) }, {}
  for _, tensor in ipairs(open) do
    for _, use in ipairs(tensor:uses()) do
      local node = use.node
      if keeps_batch[node.op] and not seen[node] then
        local sizes = node:output(0).shape
        local keeps_rank = not (sizes and tensor.shape) or #sizes == #tensor.shape
        if node.op == "Reshape" then
          seen[node] = use.input == 0 and resize(node, old, new)
        else
          seen[node] = keeps_rank and (node.op ~= "MatMul" or use.input == 0 and not node:attr("transpose_a"))
        end
        open[#open + 1] = seen[node] and node:output(0) or nil
      end
    end
  end
end

function run(graph, parameters)
  local input = graph:tensor(parameters.name).node
  if graph.is_ir then
    if input.op ~= "Parameter" then
      error(input.name .. " is a " .. input.op .. ", and only the Parameter of IR v10 and later can be reshaped", 0)
    end
    input:set_attr("shape", parameters.shape)
    return graph:declare_ports()
  end
  if not input.op:find("^Placeholder") then
    error(input.name .. " is a " .. input.op .. ", and no placeholder", 0)
  end
  if not narrows(input:attr("shape") or "?", parameters.shape) then
    local old = input:attr("shape")[1] or -1
    if old > 1 and parameters.shape[1] and parameters.shape[1] ~= old then
      carry_batch(input, old, parameters.shape[1])
    end
    drop_notes_behind(input)
  end
  input:set_attr("shape", parameters.shape)
end
