-- A gate of a recurrent cell: an activation of a sum of matrix products and biases. Frameworks compute several gates in
-- one product and cut it apart, before or after the activation, so each term is known by its columns.
--
-- A `scope` tells what a weight is: `is_fixed(tensor)`, and `hoisted(tensor)`, which builds it outside a loop.

local tensors = require "layers.parts.tensors"

local gates = {}

local DEEPEST_SUM = 12
local activations = lib.set("Sigmoid Tanh Relu Relu6 Elu Selu Softplus Softsign")

local function hard_sigmoid(x)
  return Product(1 / 6, Relu6(x + 3))
end

local function hard_sigmoid_of_keras2(x)
  local line = Product(0.2, x) + 0.5
  return Either(Maximum(Minimum(line, 1), 0), ClipByValue(line, 0, 1))
end

-- The name of the activation, which may be "linear", and what it takes.
function gates.activation(tensor)
  local node = tensors.producer(tensor)
  if activations[node.op] then
    return node.op:lower(), node:input(0)
  end
  local is_clip = node.op == "Maximum" or node.op == "ClipByValue"
  local found = (is_clip or tensors.scaled(tensor))
    and lib.match(is_clip and hard_sigmoid_of_keras2 or hard_sigmoid, tensor)[1]
  if found then
    return is_clip and "keras2_hard_sigmoid" or "hard_sigmoid", found[1]
  end
  return "linear", tensor
end

local function first_sliced_column(node)
  local x, begin = node:input(0), tensors.values(node:input(1))
  local rank = x.rank
  if not begin or rank ~= node:output(0).rank then
    return nil
  elseif node.op == "Slice" then
    return begin[1] == 0 and (tensors.values(node:input(2)) or {})[1] == -1 and begin[2]
  end
  local masks, strides = node:attr("begin_mask"), tensors.values(node:input(3))
  local keeps_rows = rank == 1 or node:attr("ellipsis_mask") == 1
    or (masks & 1 == 1 or begin[1] == 0) and node:attr("end_mask") & 1 == 1
  if keeps_rows and #begin == rank and strides and strides[1] == 1 and strides[rank] == 1 then
    local first = masks >> (rank - 1) & 1 == 1 and 0 or begin[rank]
    return first < 0 and first + tensors.size(x, -1) or first
  end
end

-- If the tensor is some columns of another: that one, and the first of those columns.
local function whole_of(tensor)
  local node = tensor.node
  if node.op == "Split" or node.op == "SplitV" then
    local x, first = node:input(node.op == "Split" and 1 or 0), 0
    for index = 0, tensor.index - 1 do
      local width = tensors.size(node:output(index), -1)
      first = first and width >= 0 and first + width
    end
    local axes = tensors.axes(node:input(node.op == "Split" and 0 or 2), x.rank)
    return first and lib.equal(axes, { x.rank - 1 }) and x, first
  elseif node.op == "StridedSlice" or node.op == "Slice" then
    local first = first_sliced_column(node)
    return first and node:input(0), first
  elseif node.op == "Squeeze" and lib.equal(node:input(0).shape, { 1, tensors.size(tensor, -1) }) then
    -- Keras 3 takes a batch of one for a bias.
    return node:input(0), 0
  end
end

local function is_ones(tensor)
  local node = lib.origin(tensor).node
  return node.op == "OnesLike" or node.op == "Fill" and tensors.number(node:input(1)) == 1
end

-- Keras multiplies by the mask of its dropout, which is all ones in inference.
local function without_dropout(tensor)
  local node = tensors.producer(tensor)
  return tensors.source(node.op == "Mul" and select(2, tensors.sides(node, is_ones)) or tensor)
end

-- Adds a term for each of the operands, which have the rows of the kernel in their order.
function gates.add_terms(sum, operands, kernel, column, is_transposed)
  local row, total = 0, tensors.size(kernel, is_transposed and 1 or 0)
  for position, operand in ipairs(operands) do
    local rows = position == #operands and total - row or tensors.size(operand, -1)
    if rows < 0 and #operands == 2 and tensors.size(operands[2], -1) > 0 then
      rows = total - tensors.size(operands[2], -1)
    end
    if rows <= 0 then
      return false
    end
    table.insert(sum.terms, { operand = without_dropout(operand), kernel = kernel, row = row, rows = rows,
      column = column, is_transposed = is_transposed })
    row = row + rows
  end
  return true
end

local function add_product(sum, node, column, scope)
  local x, kernel = node:input(0), node:input(1)
  if node:attr("transpose_a") or not scope.is_fixed(kernel) then
    return false
  end
  local joined = tensors.made_by(x, "ConcatV2")
  local is_joined = joined and #joined:inputs() == 3 and lib.equal(tensors.axes(joined:input(2), 2), { 1 })
  return gates.add_terms(sum, is_joined and { joined:input(0), joined:input(1) } or { x }, kernel, column,
    node:attr("transpose_b"))
end

local function add_columns(sum, tensor, column, scope, depth)
  tensor = tensors.source(tensor)
  local node, number = tensor.node, tensors.number(tensor)
  local whole, first = whole_of(tensor)
  if number then
    sum.number = sum.number + number
    return true
  elseif depth == 0 or tensors.size(tensor, -1) < column + sum.units then
    return false
  elseif whole then
    return add_columns(sum, whole, column + first, scope, depth - 1)
  elseif tensors.is_sum(node) then
    return add_columns(sum, node:input(0), column, scope, depth - 1)
      and add_columns(sum, node:input(1), column, scope, depth - 1)
  elseif node.op == "MatMul" then
    return add_product(sum, node, column, scope)
  elseif node.op == "Mul" and tensors.size(tensor, -1) == sum.units then
    table.insert(sum.products, node)
    return true
  elseif tensor.rank <= 2 and lib.product(tensor.shape) == tensors.size(tensor, -1) and scope.is_fixed(tensor) then
    table.insert(sum.biases, { tensor = tensor, column = column })
    return true
  end
  return false
end

-- `terms` are matrix products, and `products` are Mul nodes, which the cell has to account for.
function gates.new(activation, units)
  return { activation = activation, units = units, terms = {}, biases = {}, products = {}, number = 0 }
end

-- Nil unless the tensor is a gate.
function gates.read(tensor, scope)
  local whole, first = whole_of(tensors.source(tensor))
  local activation, x = gates.activation(whole or tensor)
  local gate = gates.new(activation, tensors.size(tensor, -1))
  return gate.units > 0 and tensor.rank <= 2 and add_columns(gate, x, whole and first or 0, scope, DEEPEST_SUM) and gate
    or nil
end

function gates.term_of(gate, operand)
  return lib.filter(gate.terms, function(term) return term.operand == operand end)[1]
end

-- Builds the kernel that has the columns of the terms side by side.
function gates.kernel(terms, units, scope)
  local parts, start = {}, 1
  for position, term in ipairs(terms) do
    local after = terms[position + 1]
    if not (after and after.kernel == term.kernel and after.row == term.row
      and after.column == term.column + units) then
      local kernel, sizes = scope.hoisted(term.kernel), { term.rows, (position - start + 1) * units }
      local shape = term.kernel.shape
      if term.is_transposed then
        kernel, shape = Transpose(kernel, { 1, 0 }), { shape[2], shape[1] }
      end
      parts[#parts + 1] = lib.equal(shape, sizes) and kernel or Slice(kernel, { term.row, terms[start].column }, sizes)
      start = position + 1
    end
  end
  return #parts > 1 and ConcatV2(parts, 1) or parts[1]
end

-- Builds the biases of the gates, one after the other.
function gates.bias(all, dtype, scope)
  local parts = {}
  for position, gate in ipairs(all) do
    parts[position] = Constant(gate.number, dtype, { gate.units })
    for _, bias in ipairs(gate.biases) do
      local whole = Reshape(scope.hoisted(bias.tensor), { -1 })
      parts[position] = parts[position] + Slice(whole, { bias.column }, { gate.units })
    end
  end
  return #parts > 1 and ConcatV2(parts, 0) or parts[1]
end

return gates
