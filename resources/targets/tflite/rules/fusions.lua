-- What the converter fuses, or lowers, to something that computes otherwise.

local inlining = require "inlining"
local form = lib.fault_group("tflite-form")

local function uses_by(tensor, ops)
  return lib.filter(lib.consumers(tensor), function(use) return ops[use.node.op] end)
end

local function base_of(squares)
  local node = lib.origin(squares).node
  local is_square = node.op == "Square" or node.op == "Pow" and (lib.constant_values(node:input(1)) or {})[1] == 2
    or node.op == "Mul" and lib.origin(node:input(0)) == lib.origin(node:input(1))
  return is_square and node:input(0)
end

local roots, scalings = lib.set("Pow Rsqrt Sqrt"), lib.set("Div Mul RealDiv")
local guards = lib.set("Add AddV2 Maximum")

local function scales_by_root(x, sum)
  for _, root in ipairs(uses_by(sum, roots)) do
    for _, use in ipairs(uses_by(root.node:output(0), scalings)) do
      local other = use.node:input(1 - use.input)
      -- The converter makes an Rsqrt of 1 / Sqrt.
      if lib.origin(other) == lib.origin(x) or use.input == 1 and use.node.op ~= "Mul" and lib.is_weight(other) then
        return true
      end
    end
  end
end

-- It fuses a sum whose first axis is the last of x, or one over all axes.
local function loses_axes(x, axes)
  axes = lib.constant_values(axes)
  if not axes or x.rank < 1 then
    return not (axes and #axes == 1 and this:attr("keep_dims"))
  elseif #axes == 0 or #axes < x.rank and axes[1] % x.rank ~= x.rank - 1 then
    return false
  end
  for _, axis in ipairs(axes) do
    if axis % x.rank ~= x.rank - 1 and x.shape[axis % x.rank + 1] ~= 1 then
      return true
    end
  end
  return x.rank > 4 or not this:attr("keep_dims") and lib.product(x.shape, 1, x.rank - 1) ~= 1
end

-- The kernel's own epsilon is that of tf.nn.l2_normalize, 1e-12. From 1e-3 on, nothing is fused.
local function is_lost(epsilon)
  local value = (lib.constant_values(epsilon) or {})[1]
  return not value and lib.is_weight(epsilon) or value and math.abs(value) > 1.001e-12 and math.abs(value) < 1e-3
end

-- The converter does not see through the Abs.
local function keep_apart(squares) this:set_input(0, Abs(squares)) end

form "tflite-l2-norm-fusion" {
  ops = "Sum",
  where = function(squares, axes)
    local x = squares.dtype == "float32" and base_of(squares)
    if not x or lib.is_weight(x) then
      return false
    end
    local is_other = loses_axes(x, axes)
    for _, guard in ipairs(uses_by(this:output(0), guards)) do
      if (is_other or is_lost(guard.node:input(1 - guard.input))) and scales_by_root(x, guard.node:output(0)) then
        return true
      end
    end
    return is_other and scales_by_root(x, this:output(0))
  end,
  cause = "The converter fuses this into an L2 normalization that has only the last of up to four axes, "
    .. "and only an epsilon of 1e-12",
  help = "The fix puts an Abs before the Sum, which the converter does not see through.",
  severity = "unknown",
  fix = keep_apart,
}

-- Whether it is the floor of tf.nn.l2_normalize, or so large that nothing is fused.
local function is_kept(guard)
  local epsilon = guard.node:input(1 - guard.input)
  local value = math.abs((lib.constant_values(epsilon) or { math.huge })[1])
  return value > 1.001e-12 or guard.node.op == "Maximum" and value > 0.999e-12
end

form "tflite-l2-norm-floor" {
  ops = "Sum",
  where = function(squares, axes)
    local x = squares.dtype == "float32" and base_of(squares)
    if not x or lib.is_weight(x) or loses_axes(x, axes) then
      return false
    end
    for _, guard in ipairs(uses_by(this:output(0), guards)) do
      if not is_kept(guard) and scales_by_root(x, guard.node:output(0)) then
        return true
      end
    end
    return scales_by_root(x, this:output(0))
  end,
  cause = "The converter fuses this into an L2 normalization that divides by at least 1e-6, "
    .. "which matters for a shorter vector",
  help = "The original has no such floor. The fix puts an Abs before the Sum, so that nothing is fused.",
  severity = "warning",
  fix = keep_apart,
}

local products = lib.set("BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum MatMul")
local reshapes = lib.set("Cast ExpandDims Reshape Squeeze Transpose")

local function is_multiplied_by_weights(tensor)
  for _, use in ipairs(uses_by(tensor, products)) do
    if #use.node:inputs() == 2 and lib.is_weight(use.node:input(1 - use.input)) then
      return true
    end
  end
  for _, use in ipairs(uses_by(tensor, reshapes)) do
    if use.input == 0 and is_multiplied_by_weights(use.node:output(0)) then
      return true
    end
  end
end

local clamps = lib.set("ClipByValue Maximum Minimum Relu Relu6")

local function is_clamped(product)
  return lib.search({ product }, function(tensor, visit)
    for _, use in ipairs((lib.consumers(tensor))) do
      if clamps[use.node.op] then
        return true
      elseif reshapes[use.node.op] and use.input == 0 then
        visit(use.node:output(0))
      end
    end
  end)
end

-- It becomes a FULLY_CONNECTED, which takes in the activation, and then a BATCH_MATMUL, which has none.
form "tflite-dropped-activation" {
  ops = "BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum MatMul",
  where = function(a, b)
    if not b or a.rank ~= 2 or b.rank ~= 2 or lib.is_weight(b) then
      return false
    end
    local stays_dense = (this:attr("transpose_b") or this:attr("adj_y")) and lib.origin(b).node.op ~= "Transpose"
    return not stays_dense and is_clamped(this:output(0))
  end,
  cause = "The converter drops a Relu or a clip behind a {op} of two matrices of which the second is no weight",
  help = "The fix multiplies them as a batch of one, with which nothing is fused.",
  severity = "unknown",
  fix = function(a, b)
    local function batch(x) return ExpandDims(x, 0) end
    if this.op == "Einsum" then
      local equation = this:attr("equation")
      local label = ("zyxwv"):gsub(".", function(each) return equation:find(each) and "" end):sub(1, 1)
      equation = label .. equation:gsub("[,>]", "%0" .. label)
      return Squeeze(Einsum({ batch(a), batch(b) }, { equation = equation }), { squeeze_dims = { 0 } })
    end
    local attrs = { adj_x = this:attr("transpose_a") or this:attr("adj_x") or false,
      adj_y = this:attr("transpose_b") or this:attr("adj_y") or false }
    return Squeeze(BatchMatMulV2(batch(a), batch(b), attrs), { squeeze_dims = { 0 } })
  end,
}

form "tflite-one-hot-lookup" {
  ops = "OneHot",
  where = function(ids, _, on, off)
    local function may_be(x, value) return ((lib.constant_values(x) or {})[1] or value) == value end
    return ids.dtype == "int32" and may_be(on, 1) and may_be(off, 0) and not lib.is_weight(ids)
      and is_multiplied_by_weights(this:output(0))
  end,
  cause = "The converter fuses OneHot and its product into a lookup that fails on an id out of range, "
    .. "where TensorFlow gives zeros",
  help = "The fix casts the ids to int64, for which there is no lookup.",
  severity = "unknown",
  runtime_message = "Embedding Lookup: index out of bounds",
  -- There is no lookup for int64.
  fix = function(ids)
    this:set_input(0, Cast(ids, "int64"))
    this:set_attr("TI", "int64")
  end,
}

local function einsum_terms() return this:attr("equation"):gsub(" ", ""):match("^([^,]*),([^,]*)%->(.*)$") end

-- How many axes of an operand go to the result from it alone, and how many are summed.
local function einsum_counts(operand, own, other, result)
  local free, summed = 0, 0
  for label in own:gmatch("%a") do
    free = free + (other:find(label) and 0 or 1)
    summed = summed + (result:find(label) and 0 or 1)
  end
  if own:find("%.") and not other:find("%.") then
    free = free + math.max(operand.rank - #own + 3, 0)
  end
  return free, summed
end

-- The converter reshapes an operand to matrices only if that changes its rank. An axis of size 1 sees to that.
local function einsum_gaps(a, b)
  local left, right, result = einsum_terms()
  if not left then
    return false
  end
  local rows, summed = einsum_counts(a, left, right, result)
  local columns = einsum_counts(b, right, left, result)
  return summed == 2 and rows == 0, summed == 2 and columns == 0, summed == 0 and (rows == 2 or columns == 2)
end

form "tflite-einsum-axes" {
  ops = "Einsum",
  where = function(a, b)
    local lacks_rows, lacks_columns, lacks_sum = einsum_gaps(a, b)
    return lacks_rows or lacks_columns or lacks_sum
  end,
  cause = "The converter can refuse an Einsum that sums two axes of an operand and keeps none of its own, "
    .. "or keeps two and sums none",
  help = "The fix adds an axis of size 1, with which the converter reshapes the operands to matrices.",
  severity = "unknown",
  fix = function(a, b)
    local left, right, result = einsum_terms()
    local lacks_rows, lacks_columns, lacks_sum = einsum_gaps(a, b)
    local free = ("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"):gsub("[" .. left .. right .. "]", "")
    local row, column = free:sub(1, 1), free:sub(lacks_sum and 1 or 2, lacks_sum and 1 or 2)
    local added = (lacks_rows and row or "") .. (lacks_columns and column or "")
    if lacks_rows or lacks_sum then
      a, left = ExpandDims(a, -1), left .. row
    end
    if lacks_columns or lacks_sum then
      b, right = ExpandDims(b, -1), right .. column
    end
    local product = Einsum({ a, b }, { equation = left .. "," .. right .. "->" .. result .. added })
    return lacks_sum and product or Squeeze(product, { squeeze_dims = #added == 2 and { -2, -1 } or { -1 } })
  end,
}

-- The converter moves a Transpose behind these.
local takes_transpose = lib.set("Add AddN AddV2 BiasAdd Cast Ceil ClipByValue Div Exp Floor FusedBatchNorm "
  .. "FusedBatchNormV3 Inv Mul Neg Pow RealDiv Reciprocal Relu Relu6 Rint Round Sigmoid Sqrt Square Sub Tanh")

local function is_activation(node)
  return (node.op == "Maximum" or node.op == "Minimum") and lib.any(node:inputs(), lib.is_weight)
end

local function keeps_shape(node)
  return (node:is("reshape") or node:is("slice") or node.op == "BroadcastTo" or node.op == "Tile")
    and lib.equal(node:input(0).shape, node:output(0).shape)
end

local follows_transpose = lib.reaches(lib.producers_of, function(node)
  return takes_transpose[node.op] or is_activation(node) or keeps_shape(node)
end, function(node)
  return node.op == "Transpose" or node.op == "Einsum" or (node:attr("data_format") or ""):find("^NC")
end)

form "tflite-swapped-operands" {
  ops = "Div DivNoNan Inv RealDiv Reciprocal Sub TruncateDiv Xdivy",
  where = function(c, x) return (not x or lib.is_weight(c) and not lib.is_weight(x)) and follows_transpose(this) end,
  cause = "The converter can swap the operands of a {op}, and compute x - c for c - x or x / c for c / x, "
    .. "where x comes from a Transpose",
  help = "It moves the Transpose behind the arithmetic. The fix writes x * -1 + c, or divides by Maximum(x, x).",
  severity = "unknown",
  fix = function(c, x)
    if not x then
      return 1 / Maximum(c, c)
    elseif this.op == "Sub" then
      return x * -1 + c
    end
    return this:add(this.op, { c, Maximum(x, x) })
  end,
}

form "tflite-scalar-bias" {
  ops = "Add AddV2 Sub",
  beside = "Conv2DBackpropInput",
  where = function(x, y)
    local bias, image = y, x
    if lib.is_weight(x) then
      bias, image = x, y
    end
    return lib.origin(image).node.op == "Conv2DBackpropInput" and lib.is_weight(bias)
      and lib.product(bias.shape or {}) == 1 and (image.shape or {})[4] ~= 1
  end,
  cause = "The converter can take a single number for the bias of a Conv2DBackpropInput, which then fails",
  help = "The fix repeats the number for each channel.",
  runtime_message = "NumElements(bias) != SizeOfDimension(weights, 0)",
  severity = "unknown",
  fix = function(x)
    local side = lib.is_weight(x) and 0 or 1
    local channels = lib.sizes(lib.origin(this:input(1 - side)).node:input(1))[3]
    this:set_input(side, this:input(side) * Constant(1, x.dtype, { channels }))
  end,
}

local function divides_alike(divisor)
  local values = lib.constant_values(divisor)
  return values and not lib.any(values, function(value) return value % 1 ~= 0 and not lib.is_power_of_two(value) end)
end

form "tflite-floor-div" {
  ops = "FloorDiv",
  where = function(x, y) return x.dtype == "float32" and not divides_alike(y) and not lib.is_weight(this:output(0)) end,
  cause = "TensorFlow Lite computes FloorDiv of floats in float64, so 1 // 0.1 is 9 and not 10",
  help = "The fix writes Floor(x / y), in float32.",
  severity = "unknown",
  -- The converter would multiply by the rounded reciprocal of a divisor that it knows.
  fix = function(x, y) return Floor(x / (lib.is_weight(y) and Maximum(Minimum(x, y), y) or y)) end,
}

fault "tflite-padded-suppression-call" {
  group = "padded-suppression",
  ops = "StatefulPartitionedCall PartitionedCall",
  where = function(...)
    return select("#", ...) >= 5 and #this:outputs() == 2 and this:attr("f").name:find("non_max_suppression_padded_v2")
  end,
  cause = "The converter puts its own kernel in the place of non_max_suppression_padded, and loses the batch axis",
  help = "The converter knows the function by its name. The fix inlines it.",
  severity = "unknown",
  fix = inlining.inline_call,
}

form "tflite-number-of-higher-rank" (lib.faults.number_of_higher_rank("TensorFlow Lite"))
