-- Elementwise ops, and their broadcasting.

local operators = { Add = Add, AddV2 = Add, BiasAdd = Add, Sub = Sub, Mul = Mul, RealDiv = RealDiv }
local ARITHMETIC = "Add AddV2 BiasAdd Sub Mul RealDiv"

local function is_per_channel(c, x)
  local sizes = c.shape
  return is_constant(c) and rank(c) > 0 and rank(c) <= rank(x) and sizes[#sizes] == x.shape[rank(x)]
    and count(sizes) == sizes[#sizes]
end

local function is_scalar(c, x)
  return is_constant(c) and count(c.shape) == 1 and rank(c) <= rank(x)
end

fault "reversed-subtraction" {
  match = function(c, x) return Constant(c) - x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV computes x - c for c - x",
  fix = function(c, x) return x * -1 + c end,
}

fault "opencv-form" {
  match = function(c, x) return Constant(c) / x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV does not divide a constant by a tensor",
  runtime_message = "Division of constant over variable",
  fix = function(c, x) return Reciprocal(x) * c end,
}

local function needs_broadcast(x, y)
  if is_constant(x) then
    x, y = y, x
  end
  if is_constant(x) or this:attr("data_format") == "NCHW" or rank(x) < 0 or rank(y) < 0
    or (this.op == "Sub" or this.op == "RealDiv") and is_constant(this:input(0)) then
    return false
  elseif rank(this:output(0)) > 4 then
    return true
  elseif is_constant(y) then
    return not is_scalar(y, x) and not (is_per_channel(y, x) and rank(x) ~= 3)
  end
  local function excites(image, gains)
    return rank(image) == 4 and equal(gains.shape, { image.shape[1], 1, 1, image.shape[4] })
  end
  return not equal(x.shape, y.shape) and not (this.op == "Mul" and (excites(x, y) or excites(y, x)))
end

form(ARITHMETIC, needs_broadcast, function(x, y)
  local wanted, operator = result_sizes(), operators[this.op]
  if is_constant(x) then
    x, y = y, x
  end
  if not is_constant(y) then
    return as_result(operator(spread(x, wanted, wanted[1]), spread(y, wanted, wanted[1])))
  end
  -- The constant becomes one row, and all axes in front of its own become the batch.
  local sizes, first = aligned(y.shape, wanted), 1
  while first < #wanted and sizes[first] == 1 do
    first = first + 1
  end
  local row = { table.unpack(wanted, first) }
  y = Reshape(BroadcastTo(Reshape(y, { table.unpack(sizes, first) }), row), { known(count(row)) })
  return as_result(operator(around(spread(x, wanted, wanted[1]), wanted, first), y))
end)

local function multiplies_tensors(x, y) return not is_constant(x) and not is_constant(y) end

-- For such a product the importer infers shapes, which fails while an input has no layer behind it.
form("Mul RealDiv", function(x, y)
  return multiplies_tensors(x, y) and (producer(x).op == "Placeholder" or producer(y).op == "Placeholder")
end, function(x, y) this:set_inputs({ x * 1, y * 1 }) end, "OpenCV can fail on a {op} that takes an input of the model")

local behind_input = {}

local function follows_every_input()
  for _, input in ipairs(this.graph:inputs()) do
    if not behind_input[input] then
      local open = { input }
      behind_input[input] = {}
      for _, node in ipairs(open) do
        for _, use in ipairs(node:uses()) do
          open[#open + 1] = not behind_input[input][use.node] and use.node or nil
          behind_input[input][use.node] = true
        end
      end
    end
    if not behind_input[input][this] then
      return false
    end
  end
  return true
end

form("Mul RealDiv", function(x, y)
  return multiplies_tensors(x, y) and #this.graph:inputs() > 1 and not follows_every_input()
end, function()
  -- All inputs go through one Concat, and so come first.
  local inputs, rows, uses, first = this.graph:inputs(), {}, {}, 0
  for position, input in ipairs(inputs) do
    local x = input:output(0)
    if x.dtype ~= "float32" or format_behind(input) == "NCHW" then
      decline(input.name .. " is NCHW, or no float32")
    end
    uses[position] = x:uses()
    rows[position] = Reshape(rank(x) == 4 and marked(x) or x, { 1, count(lib.sizes(x)) })
  end
  local all = ConcatV2(rows, -1)
  for position, input in ipairs(inputs) do
    local sizes = input:output(0).shape
    local own = Reshape(Slice(all, { 0, first }, { 1, count(sizes) }), sizes)
    for _, use in ipairs(uses[position]) do
      use.node:set_input(use.input, own)
    end
    first = first + count(sizes)
  end
  behind_input = {}
end, "OpenCV can fail on a {op} of two tensors that comes before another input of the model")

local convolutions = lib.set("Conv2D DepthwiseConv2dNative Conv2DBackpropInput")

form("BiasAdd", function(x, bias)
  local op = producer(x).op
  if not is_constant(bias) or convolutions[op] or op == "MatMul" then
    return not (is_constant(bias) and is_alone_behind(x))
  end
  return rank(x) == 2
end, function(x, bias) return x + bias end)

local function takes_bias(x)
  local node = producer(x)
  for _, factor in ipairs((node.op == "Mul" or node.op == "RealDiv") and node:inputs() or {}) do
    if is_constant(factor) and count(factor.shape) > 1 then
      return true
    end
  end
  return node.op == "MatMul"
end

local function is_fused_badly(x, other)
  return takes_bias(x) and not (is_per_channel(other, x) and is_alone_behind(x))
end

form("Add AddV2 BiasAdd Sub", function(x, c)
  if is_constant(x) and this.op ~= "Sub" then
    x, c = c, x
  end
  local op = producer(x).op
  local is_fused = this.op == "BiasAdd" and (convolutions[op] or op == "MatMul")
    or this.op:find("^Add") and takes_bias(x)
  return not is_fused and not is_constant(x) and is_per_channel(c, x) and count(c.shape) > 1 and rank(x) ~= 3
    and x.shape[1] ~= 1 and this:attr("data_format") ~= "NCHW"
end, function(x, c)
  if is_constant(x) then
    x, c = c, x
  end
  return x * Constant(1, "float32", c.shape) + (this.op == "Sub" and c * -1 or c)
end, "OpenCV adds a vector that stands alone rightly only to a batch of one")

fault "fused-sum" {
  ops = "Add AddV2",
  where = function(x, y) return is_fused_badly(x, y) or is_fused_badly(y, x) end,
  cause = "OpenCV may take an Add behind a MatMul or a Mul for its bias",
  severity = "unknown",
  fix = function(x, y)
    local first, second = is_fused_badly(x, y), is_fused_badly(y, x)
    this:set_inputs({ first and x * 1 or x, second and y * 1 or y })
  end,
}

form("AddN", function(...)
  for _, term in ipairs({ ... }) do
    if is_constant(term) then
      return true
    end
  end
end, function(sum, ...)
  for _, term in ipairs({ ... }) do
    sum = sum + term
  end
  return sum
end)

form("ClipByValue", function(x, lowest, highest)
  return not (is_scalar(lowest, x) and is_scalar(highest, x) and lib.values(lowest)[1] <= lib.values(highest)[1])
end, function(x, lowest, highest) return Maximum(Minimum(x, highest), lowest) end)

fault "opencv-form" {
  ops = "Softplus",
  where = function() return not lib.is_in_mish(this) end,
  cause = "OpenCV's Softplus is infinite above 88",
  unsupported = true,
}

form("Abs Elu Erf Exp LeakyRelu Log Reciprocal Relu Relu6 Selu Sigmoid Softplus Sqrt Square Tanh",
  function(x) return rank(x) > 4 and not is_constant(x) end,
  function(x) return as_result(this:add(this.op, { around(x, sizes_of(x), 2) }, lib.attrs(this))) end)

lib.fault_at_infinity(fault "opencv-form", {
  ops = "Relu",
  where = function(x) return lib.source_of_infinity(x, -1) end,
  cause = "OpenCV's Relu makes NaN of -inf",
  fix = function(x) return Maximum(x, 0) end,
})

-- Its Relu makes NaN of -inf.
rewrite "Softplus" { function(x) return Maximum(x, 0) + Log1p(Exp(-Abs(x))) end }
rewrite "Neg" { function(x) return x * -1 end }
rewrite "ZerosLike OnesLike" { function(x)
  return Constant(this.op == "OnesLike" and 1 or 0, x.dtype, lib.sizes(x))
end }
rewrite "DivNoNan" { function(x, y)
  for _, divisor in ipairs(is_constant(y) and producer(y):attr("value").values or { 0 }) do
    if divisor == 0 then
      decline(this.name .. " may divide by zero, and OpenCV has no booleans")
    end
  end
  return x / y
end }
rewrite "Rsqrt" { function(x) return Reciprocal(Sqrt(x)) end }
rewrite "SquaredDifference" { function(x, y) return Square(x - y) end }
-- The shorter form is the definition of GELU, and serves only there.
rewrite "Erfc" { function(x)
  return lib.is_in_gelu(this) and Erf(x) * -1 + 1 or decline(this.name .. " is no part of a GELU")
end }
rewrite "Div" { dtypes = floats, becomes = "RealDiv" }
rewrite "FusedBatchNormV2" { becomes = "FusedBatchNormV3" }
rewrite "StopGradient" { function(x) return x end }

rewrite "Pow" { function(x, exponent)
  local power = is_scalar(exponent, x) and lib.values(exponent)[1]
  if power == -1 then
    return Reciprocal(x)
  elseif power == 0.5 or power == -0.5 then
    return power > 0 and Sqrt(x) or Reciprocal(Sqrt(x))
  elseif not power or power < 1 or power > 8 or power % 1 ~= 0 then
    decline(this.name .. " has no small, whole and constant exponent")
  end
  local product = x
  for _ = 2, power do
    product = product * x
  end
  return product
end }

local function slope_of(scaled, x)
  local product = producer(scaled)
  for side = 0, product.op == "Mul" and 1 or -1 do
    local slope = is_scalar(product:input(side), x) and lib.values(product:input(side))[1]
    if slope and slope >= 0 and slope <= 1 and lib.source(product:input(1 - side)) == lib.source(x) then
      return slope
    end
  end
end

rewrite "Maximum Minimum" { dtypes = floats, function(x, y)
  local is_upper = this.op == "Maximum"
  if is_constant(x) or slope_of(x, y) then
    x, y = y, x
  end
  if is_scalar(y, x) then
    return is_upper and ClipByValue(x, y, math.huge) or ClipByValue(x, -math.huge, y)
  elseif is_upper and slope_of(y, x) then
    return LeakyRelu(x, { alpha = slope_of(y, x) })
  end
  local wanted = result_sizes()
  if #wanted == 0 then
    decline(this.name .. " gives a scalar, which OpenCV is not known to take")
  end
  local kept = { keep_dims = true }
  local function column(side)
    return wanted[1] > 0 and spread(side, wanted, count(wanted)) or Reshape(spread(side, wanted, -1), { -1, 1 })
  end
  local columns = ConcatV2({ column(x), column(y) }, -1)
  return as_result(is_upper and Max(columns, { 1 }, kept) or Max(columns * -1, { 1 }, kept) * -1)
end }
