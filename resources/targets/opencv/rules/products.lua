-- Matrix products. OpenCV multiplies a matrix by a constant one, or two computed stacks of matrices.

local dims, importer, matrices = require "dims", require "importer", require "matrices"
local float_form, as_result, flatten, count = importer.float_form, matrices.as_result, matrices.flatten, dims.count
local is_constant = lib.is_constant

local MOST_PRODUCTS = 1 << 25

-- An operand is a tensor with its sizes, and whether it is to be transposed.
local function operand(x, is_transposed) return { x = x, sizes = dims.of(x), is_transposed = is_transposed } end

local function stack_count(side) return count(side.sizes, 1, #side.sizes - 2) end

-- As a stack of three axes, with its sizes. Unless `flipped`, its matrices lie as the product takes them.
local function stack_of(side, flipped)
  local sizes = { stack_count(side), table.unpack(side.sizes, #side.sizes - 1) }
  if side.is_transposed == (flipped or false) then
    return Reshape(side.x, sizes), sizes
  end
  return Transpose(Reshape(side.x, sizes), { 0, 2, 1 }), { sizes[1], sizes[3], sizes[2] }
end

local function rows_of(side, flipped)
  if #side.sizes == 2 then
    return side.is_transposed == (flipped or false) and side.x or Transpose(side.x, { 1, 0 })
  end
  local stack, sizes = stack_of(side, flipped)
  return flatten(stack, sizes, 3)
end

-- With a matrix for each one of the result.
local function repeated(side, wanted)
  local sizes = table.move(side.sizes, #side.sizes - 1, #side.sizes, #wanted - 1, { table.unpack(wanted) })
  if count(sizes, 1, #sizes - 2) == stack_count(side) then
    return side
  end
  return { x = matrices.broadcast(side.x, sizes, sizes[1]), sizes = sizes, is_transposed = side.is_transposed }
end

local function sum_of_products(left, right, wanted)
  local rows, left_sizes = stack_of(repeated(left, wanted))
  local columns, right_sizes = stack_of(repeated(right, wanted), true)
  if dims.require_static(count(wanted)) * left_sizes[3] > MOST_PRODUCTS then
    decline(this.name .. " multiplies by a stack of constant matrices, and is too large to be written as Mul and Sum")
  end
  table.insert(left_sizes, 3, 1)
  table.insert(right_sizes, 2, 1)
  return Sum(Reshape(rows, left_sizes) * Reshape(columns, right_sizes), { -1 })
end

local function product(left, right)
  local wanted = dims.of_result()
  if is_constant(right.x) and stack_count(right) == 1 then
    return MatMul(rows_of(left), rows_of(right))
  elseif is_constant(left.x) and stack_count(left) == 1 then
    local columns = MatMul(rows_of(right, true), rows_of(left, true))
    return Transpose(Reshape(columns, { stack_count(right), wanted[#wanted], wanted[#wanted - 1] }), { 0, 2, 1 })
  elseif is_constant(left.x) or is_constant(right.x) then
    return sum_of_products(left, right, wanted)
  elseif stack_count(right) == 1 then
    return MatMul(rows_of(left), rows_of(right))
  end
  return BatchMatMul(stack_of(repeated(left, wanted)), (stack_of(repeated(right, wanted))))
end

local function transposes()
  if this.op == "MatMul" then
    return this:attr("transpose_a"), this:attr("transpose_b")
  end
  return this:attr("adj_x"), this:attr("adj_y")
end

local function rewritten(a, b)
  local transposes_a, transposes_b = transposes()
  return as_result(product(operand(a, transposes_a), operand(b, transposes_b)))
end

float_form "opencv-matmul-operands" {
  ops = "BatchMatMul MatMul",
  where = function(a, b)
    if is_constant(a) or this.op == "BatchMatMul" and (is_constant(b) or a.rank ~= 3) then
      return not (is_constant(a) and is_constant(b))
    end
    return lib.contains({ transposes() }, true)
  end,
  help = "No operand may be transposed, and only the second of a MatMul may be a constant. A BatchMatMul needs three "
    .. "axes. The fix transposes and reshapes beforehand.",
  fix = rewritten,
}

local is_never_fused = lib.set("Reshape Softmax Transpose")

float_form "opencv-op-behind-product" {
  ops = "BatchMatMul MatMul",
  where = function(a, b)
    return not is_constant(a) and not is_constant(b)
      and lib.any(lib.takers(this:output(0)), function(use) return not is_never_fused[use.node.op] end)
  end,
  cause = "OpenCV can leave out the op behind a {op} of two computed tensors",
  help = "It fuses an activation or a scale into the layer, and then does not apply it. The fix puts a Reshape between "
    .. "them.",
  fix = function(a, b) return as_result(this:add(this.op, { a, b }, lib.attrs(this))) end,
}

rewrite "BatchMatMulV2 BatchMatMulV3" { dtypes = floats, rewritten }
