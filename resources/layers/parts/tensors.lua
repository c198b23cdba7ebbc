-- What the spellings of many layers ask of a tensor.

local tensors = {}

local function keeps_order(node)
  local order = node.op == "Transpose" and node:input(1) and node:input(1).values
  for axis, from in ipairs(order or {}) do
    if from ~= axis - 1 then
      return false
    end
  end
  return order
end

-- The input that an output of the node is, unchanged.
local function handed_on(node, index)
  local op = node.op
  if op == "Identity" or op == "StopGradient" or op == "Snapshot" or keeps_order(node) then
    return node:input(0)
  end
  return op == "IdentityN" and node:input(index)
end

-- As lib.source, but also past what only steers gradients.
function tensors.source(tensor)
  local LONGEST_CHAIN = 64
  for _ = 1, LONGEST_CHAIN do
    local before = handed_on(tensor.node, tensor.index)
    if not before then
      break
    end
    tensor = before
  end
  return tensor
end

function tensors.producer(tensor)
  return tensors.source(tensor).node
end

-- The node before the tensor, if it has one of these ops.
function tensors.made_by(tensor, ...)
  local node = tensors.producer(tensor)
  return lib.contains({ ... }, node.op) and node or nil
end

-- The edges that take its values, and not only its shape.
function tensors.takers(tensor)
  local uses = {}
  lib.search({ tensor }, function(each, visit)
    for _, use in ipairs(each:uses()) do
      local index = use.node.op == "IdentityN" and use.input or 0
      if handed_on(use.node, index) == each then
        visit(use.node:output(index))
      elseif not lib.takes_only_shape(use.node) then
        uses[#uses + 1] = use
      end
    end
  end)
  return uses
end

-- The first node with one of these ops that takes it as its first input.
function tensors.taken_by(tensor, ...)
  for _, use in ipairs(tensors.takers(tensor)) do
    if use.input == 0 and lib.contains({ ... }, use.node.op) then
      return use.node
    end
  end
end

function tensors.values(tensor)
  return tensors.source(tensor).values or lib.constant_values(tensor)
end

-- Its value, if it has just one.
function tensors.number(tensor)
  local shape = tensor.shape
  local values = shape and lib.is_static(shape) and lib.product(shape) == 1 and tensors.values(tensor)
  return values and values[1] or nil
end

-- Axes count from 0, and from the end where they are negative. The size is -1 where it is not known.
function tensors.size(tensor, axis)
  local shape = tensor.shape or {}
  return shape[axis < 0 and #shape + axis + 1 or axis + 1] or -1
end

function tensors.size_text(size)
  return size < 0 and "?" or tostring(size)
end

function tensors.counted(count, word)
  return ("%s %s%s"):format(tensors.size_text(count), word, count == 1 and "" or "s")
end

function tensors.crossed(sizes)
  local texts = {}
  for position, size in ipairs(sizes) do
    texts[position] = tensors.size_text(size)
  end
  return table.concat(texts, "×")
end

-- Of a list or a tensor of axes: sorted, and none negative. Nil unless they are known.
function tensors.axes(axes, rank)
  local values, sorted = type(axes) == "table" and axes or tensors.values(axes), {}
  for position, axis in ipairs(values or {}) do
    if axis < 0 and rank < 0 then
      return nil
    end
    sorted[position] = axis < 0 and axis + rank or axis
  end
  table.sort(sorted)
  return values and sorted
end

function tensors.range(first, last)
  local numbers = {}
  for number = first, last do
    numbers[#numbers + 1] = number
  end
  return numbers
end

-- The sizes of a weight without its leading ones. Nil unless it is a weight whose shape is known.
function tensors.weight_sizes(tensor)
  local shape, first = tensor.shape, 1
  if not (lib.is_static(shape) and lib.is_fixed(tensor)) then
    return nil
  end
  while shape[first] == 1 do
    first = first + 1
  end
  return { table.unpack(shape, first) }
end

-- Those sizes, if they are the last ones of x, and the weight adds no axes to x.
function tensors.trailing_sizes(weight, x)
  local sizes = weight.rank <= x.rank and tensors.weight_sizes(weight)
  return sizes and lib.equal(sizes, { table.unpack(x.shape, x.rank - #sizes + 1) }) and sizes or nil
end

-- A weight of a layer: what builds the tensor in that shape.
function tensors.shaped(tensor, shape)
  return tensor and function() return lib.equal(tensor.shape, shape) and tensor or Reshape(tensor, shape) end
end

-- Whether two lists of sizes agree where both are known, and then whether that proves them equal, given that they
-- have the same product.
function tensors.agree(left, right)
  local open = 0
  if not (left and right) or #left ~= #right then
    return false
  end
  for axis, size in ipairs(left) do
    if size < 0 or right[axis] < 0 then
      open = open + 1
    elseif size ~= right[axis] then
      return false
    end
  end
  return true, open <= 1
end

-- The same for a Reshape that should give back the shape of x.
function tensors.restores(reshape, x)
  local sizes = tensors.made_by(reshape:input(1), "Shape")
  if sizes and tensors.source(sizes:input(0)) == tensors.source(x) then
    return true, true
  end
  return tensors.agree(reshape:output(0).shape, x.shape)
end

-- The operand of a sum or a product for which the test holds, and then the other.
function tensors.sides(node, test)
  for side = 1, 0, -1 do
    if test(node:input(side)) then
      return node:input(side), node:input(1 - side)
    end
  end
end

function tensors.is_sum(node)
  return node:is("add") or node.op == "BiasAdd" and (node:attr("data_format") ~= "NCHW" or node:input(0).rank == 2)
end

-- What a product or a quotient with a number takes, and the factor.
function tensors.scaled(tensor)
  local node = tensors.producer(tensor)
  if node:is("multiply") then
    local factor, x = tensors.sides(node, tensors.number)
    return x and factor.rank <= math.max(x.rank, 0) and x, factor and tensors.number(factor)
  elseif node:is("divide") and node:input(1).rank == 0 and tensors.number(node:input(1)) then
    return node:input(0), 1 / tensors.number(node:input(1))
  end
end

return tensors
