-- OpenCV folds a scale and a bias into the convolution before them, but into a MatMul only one bias. Its own layer for
-- them takes longer on each row of a matrix than a small MatMul does on all.

local dense = {}

local adds = lib.set("Add AddV2 BiasAdd")
local is_affine = lib.set("Add AddV2 BiasAdd Mul RealDiv Sub")

local function is_dense(node)
  return node.op == "MatMul" and not node:attr("transpose_a") and not node:attr("transpose_b")
end

-- Whether it comes from a MatMul that `fold` would give a vector to.
function dense.takes_bias(x)
  local node = x.node
  while is_affine[node.op] and lib.any(node:inputs(), lib.is_weight) do
    node = lib.filter(node:inputs(), function(input) return not lib.is_weight(input) end)[1].node
  end
  return is_dense(node)
end

local function only_consumer(node)
  local uses = not node.is_public and #node:controls() == 0 and node:uses()
  return uses and #uses == 1 and uses[1].input and #uses[1].node:controls() == 0 and uses[1] or nil
end

-- The operand with one value for each column that the consumer adds to the matrix, or scales it by.
local function vector_at(use, columns)
  local node = use and use.node
  if node and is_affine[node.op] and (use.input == 0 or node:is("commutative")) and node:output(0).rank == 2 then
    local other = node:input(1 - use.input)
    return other.is_weight and lib.equal({ lib.product(other.shape or { 0 }), (other.shape or {})[other.rank] },
      { columns, columns }) and other
  end
end

-- By operands, so that the steps of a loop share what is computed from their weights.
local computed = {}

local function once(op, a, b)
  local key = ("%s %s %s"):format(op, a.name, b and b.name)
  if not (computed[key] and computed[key].node.exists) then
    computed[key] = b and this:add(op, { a, b }) or Reshape(a, { -1 })
  end
  return computed[key]
end

local function as_vector(c) return c.rank == 1 and c or once("Reshape", c) end

-- A factor of 0 or infinity would turn the zeros or the infinities of a kernel into NaN.
local function can_scale_by(c)
  local values = lib.constant_values(c)
  return values and not lib.any(values, function(value) return 0 * value ~= 0 or value == 0 end)
end

local function added(bias, op, c)
  if bias then
    return once(op == "Sub" and "Sub" or "Add", bias, c)
  end
  return op == "Sub" and -c or c
end

local function with_bias(x, kernel, bias)
  return bias and BiasAdd(MatMul(x, kernel), bias, { data_format = "NHWC" }) or MatMul(x, kernel)
end

-- In a recurrent cell the bias follows the sum of two products.
local function move_bias_before_sum(matmul, use, columns)
  local sum = use and adds[use.node.op] and use.node
  local next_use = sum and lib.same_sizes({ 1, (sum:input(1 - use.input).shape or {})[2] }, { 1, columns })
    and not sum:input(1 - use.input).is_weight and only_consumer(sum)
  local bias = vector_at(next_use, columns)
  if bias and adds[next_use.node.op] then
    local product = with_bias(matmul:input(0), matmul:input(1), as_vector(bias))
    next_use.node:replace(Add(product, sum:input(1 - use.input)))
  end
end

local function fold(matmul)
  local kernel, bias, last, count = matmul:input(1), nil, matmul, 0
  local columns = (kernel.shape or {})[2] or 0
  if not (is_dense(matmul) and kernel.is_weight and not matmul:input(0).is_weight and columns > 1) then
    return
  end
  local is_shared = #kernel:uses() > 1
  while true do
    local use = only_consumer(last)
    local c = vector_at(use, columns)
    local op = c and use.node.op
    if op == "Mul" or op == "RealDiv" then
      if is_shared or not can_scale_by(c) then
        break
      end
      kernel, bias = once(op, kernel, as_vector(c)), bias and once(op, bias, as_vector(c))
    elseif op then
      bias = added(bias, op, as_vector(c))
    else
      break
    end
    last, count = use.node, count + 1
  end
  if count == 0 then
    move_bias_before_sum(matmul, only_consumer(matmul), columns)
  elseif count > 1 or not adds[last.op] then
    -- An output has to keep a layer of its name.
    local result = with_bias(matmul:input(0), kernel, bias)
    last:replace(last.is_public and result * 1 or result)
  end
end

function dense.fold(graph)
  lib.each_node(graph, { "MatMul" }, function(_, node) fold(node) end)
  for _, tensor in pairs(computed) do
    graph:sweep({ tensor.node.exists and tensor.node or nil })
  end
end

return dense
