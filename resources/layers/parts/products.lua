-- Matrix products, however they are written.

local tensors = require "layers.parts.tensors"

local products = {}

local MOST_STEPS = 8
local transposers = {
  MatMul = { "transpose_a", "transpose_b" }, BatchMatMul = { "adj_x", "adj_y" }, BatchMatMulV2 = { "adj_x", "adj_y" },
  BatchMatMulV3 = { "adj_x", "adj_y" },
}

local function spelled_out(letters, rank)
  local CAPITALS = "ZYXWVUTS"
  return (letters:gsub("%.%.%.", (CAPITALS:sub(1, math.max(rank - #letters + 3, 0)):reverse())))
end

-- The letters of both operands and of the result, as in an Einsum. Nil for any other op.
function products.letters(node)
  local left, right, attrs = node:input(0), node:input(1), transposers[node.op]
  if not right or left.rank < 0 or right.rank < 0 then
    return nil
  elseif attrs then
    local rank = math.max(left.rank, right.rank)
    return spelled_out(node:attr(attrs[1]) and "...ki" or "...ik", left.rank),
      spelled_out(node:attr(attrs[2]) and "...jk" or "...kj", right.rank), spelled_out("...ij", rank)
  elseif node.op == "Einsum" then
    local first, second, result = node:attr("equation"):gsub(" ", ""):match("^([%a.]+),([%a.]+)%->([%a.]+)$")
    if first and not (first:find("%.") and (first .. second):find("%u")) then
      return spelled_out(first, left.rank), spelled_out(second, right.rank), spelled_out(result, node:output(0).rank)
    end
  end
end

-- For a product of the last axes of x with a weight: how many values go in and come out, and what builds the matrix.
local function kernel_of(node)
  local kernel = node:input(1)
  if not (kernel and lib.is_static(kernel.shape) and lib.is_fixed(kernel)) then
    return nil
  end
  local sizes, first, second, result = kernel.shape, products.letters(node)
  local taken
  if node.op == "Conv2D" and node:attr("data_format") == "NHWC" and node:attr("padding") ~= "EXPLICIT" then
    local is_plain = lib.product(sizes, 1, 2) * lib.product(node:attr("strides")) == 1
    taken = is_plain and sizes[3] == tensors.size(node:input(0), -1) and 3
  elseif first and #second == 2 and first:sub(-1) == second:sub(2)
    and result == first:sub(1, -2) .. second:sub(1, 1) then
    return sizes[2], sizes[1], function() return Transpose(kernel, { 1, 0 }) end
  end
  for count = 1, first and #second - 1 or 0 do
    if first:sub(-count) == second:sub(1, count) and result == first:sub(1, -count - 1) .. second:sub(count + 1) then
      taken = count
    end
  end
  if taken then
    local channels, units = lib.product(sizes, 1, taken), lib.product(sizes, taken + 1)
    return channels, units, tensors.shaped(kernel, { channels, units })
  end
end

function products.keeps_elements(node)
  return node.op == "Reshape" or node.op == "Squeeze" or node.op == "ExpandDims"
end

-- Reads a tensor whose elements, in their order, are rows times a kernel, plus a bias. Returns `node`, `x`,
-- `channels`, `units`, the weights `kernel` and `bias`, and `is_reshaped`.
function products.dense(tensor)
  local bias, biased, is_reshaped
  for _ = 1, MOST_STEPS do
    local node = tensors.producer(tensor)
    if products.keeps_elements(node) then
      tensor, is_reshaped = node:input(0), true
    elseif tensors.is_sum(node) and not bias then
      bias, biased = tensors.sides(node, lib.is_fixed)
      tensor = biased or decline("neither term is a bias")
    else
      local channels, units, kernel = kernel_of(node)
      local sizes = bias and tensors.trailing_sizes(bias, biased)
      return kernel and (not bias or sizes and lib.product(sizes) == units) and {
        node = node, x = node:input(0), channels = channels, units = units, kernel = kernel,
        bias = tensors.shaped(bias, { units }), is_reshaped = is_reshaped,
      } or nil
    end
  end
end

-- The tensor, and those before it that have the same elements in other shapes.
function products.same_elements(tensor)
  local all = { tensors.source(tensor) }
  while #all < MOST_STEPS and products.keeps_elements(all[#all].node) do
    all[#all + 1] = tensors.source(all[#all].node:input(0))
  end
  return all
end

-- The whole dense layer that takes the elements of x, with its result as `y`.
function products.dense_after(x)
  local tensor, found = x, nil
  local function goes_on(use) return use.input == 0 or tensors.is_sum(use.node) end
  for _ = 1, MOST_STEPS do
    local use = lib.filter(tensors.takers(tensor), goes_on)[1]
    local node = use and use.node
    if not node or found and found.bias and tensor.rank > 2 then
      break
    elseif found and tensors.is_sum(node) and not lib.is_fixed(node:input(1 - use.input)) then
      break
    end
    tensor = node:output(0)
    if found or not products.keeps_elements(node) then
      local dense = products.dense(tensor)
      if not (dense and lib.contains(products.same_elements(dense.x), x)
        and tensors.size(tensor, -1) == dense.units) then
        break
      end
      found, dense.y = dense, tensor
    end
  end
  return found
end

return products
