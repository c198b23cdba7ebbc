pass = {
  name = "fold-axes",
  summary = "Have a product, a gather or a reversal work on three axes, between reshapes.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-layout" },
}

local function sizes_of(node, tensor)
  local shape = tensor.shape
  if not shape or math.min(1, table.unpack(shape)) < 1 then
    decline("the sizes around " .. node.name .. " are not known")
  end
  return shape
end

local function product(sizes, first, last)
  local count = 1
  for axis = first, last do
    count = count * sizes[axis]
  end
  return count
end

local function reshape(node, tensor, sizes)
  return node:add("Reshape", { tensor, node:constant("int32", { #sizes }, sizes) })
end

-- All axes before the given one, that axis, and all after it.
local function around(node, tensor, sizes, axis)
  axis = axis % #sizes + 1
  return reshape(node, tensor, { product(sizes, 1, axis - 1), sizes[axis], product(sizes, axis + 1, #sizes) })
end

local function known_values(node, tensor)
  return tensor.values or decline("the axes of " .. node.name .. " are not known")
end

-- By op: its result, in any shape with the same order of elements.
local folded = {}

function folded.GatherV2(node, data, indices, axis)
  if (node:attr("batch_dims") or 0) ~= 0 then
    decline(node.name .. " gathers from each entry of a batch")
  end
  local rows = around(node, data, sizes_of(node, data), axis and known_values(node, axis)[1] or 0)
  return node:add("GatherV2", { rows, reshape(node, indices, { -1 }), node:constant("int32", {}, 1) },
    { Tparams = data.dtype, Tindices = indices.dtype, Taxis = "int32" })
end
folded.Gather = folded.GatherV2

function folded.ReverseV2(node, data, axes)
  local sizes = sizes_of(node, data)
  for _, axis in ipairs(known_values(node, axes)) do
    data = node:add("ReverseV2", { around(node, data, sizes, axis), node:constant("int32", { 1 }, 1) })
  end
  return data
end

function folded.BatchMatMulV2(node, ...)
  local result, operands = sizes_of(node, node:output(0)), { ... }
  local batch = product(result, 1, #result - 2)
  for position, operand in ipairs(operands) do
    local sizes = sizes_of(node, operand)
    local count = product(sizes, 1, #sizes - 2)
    if count ~= 1 and count ~= batch then
      decline(node.name .. " repeats an operand along some axes of its batch only")
    end
    operands[position] = reshape(node, operand, { count, sizes[#sizes - 1], sizes[#sizes] })
  end
  return node:add(node.op, operands, { adj_x = node:attr("adj_x"), adj_y = node:attr("adj_y") })
end
folded.BatchMatMul = folded.BatchMatMulV2

function repair(graph, node)
  local inputs, sizes = node:inputs(), sizes_of(node, node:output(0))
  local result = folded[node.op](node, table.unpack(inputs))
  node:become("Reshape", { result, node:constant("int32", { #sizes }, sizes) }, { T = result.dtype })
  graph:sweep({ inputs[#inputs].node })
end
