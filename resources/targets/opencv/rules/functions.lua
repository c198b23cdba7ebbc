-- Functions of numbers that OpenCV has no layer for.

local dims = require "dims"
local is_constant, producer = lib.is_constant, lib.producer

local LARGEST_WHOLE_POWER, SMALLEST_FLOAT = 64, 2 ^ -126

-- Its Relu makes NaN of -inf.
rewrite "Softplus" { function(x) return Maximum(x, 0) + Log1p(Exp(-Abs(x))) end }
rewrite "Neg" { function(x) return x * -1 end }
rewrite "ZerosLike OnesLike" { function(x)
  return Constant(this.op == "OnesLike" and 1 or 0, x.dtype, lib.sizes(x))
end }
rewrite "DivNoNan" { function(x, y)
  local divisors = is_constant(y) and producer(y):attr("value").values
  return divisors and not lib.contains(divisors, 0) and x / y or SelectV2(Equal(y, 0), 0, x / y)
end }
rewrite "Rsqrt" { function(x) return Reciprocal(Sqrt(x)) end }
rewrite "SquaredDifference" { function(x, y) return Square(x - y) end }
-- The shorter form is the definition of GELU, and serves only there.
rewrite "Erfc" { function(x)
  if not lib.is_in_gelu(this) then
    decline(this.name .. " is no part of a GELU")
  end
  return Erf(x) * -1 + 1
end }
rewrite "Rint" { becomes = "Round" }
rewrite "Xdivy Xlogy" { function(x, y) return SelectV2(Equal(x, 0), 0, this.op == "Xdivy" and x / y or x * Log(y)) end }
-- No arithmetic tells NaN from a number. In a log-sum-exp, a maximum of NaN gives NaN either way.
rewrite "IsFinite" {
  where = function(x) return producer(x).op == "Max" and lib.only_consumer(this, "^Select") end,
  function(x) return LessEqual(Abs(x), lib.LARGEST_FLOAT) end,
}
rewrite "Div" { dtypes = floats, becomes = "RealDiv" }
rewrite "FusedBatchNormV2" { becomes = "FusedBatchNormV3" }
rewrite "PreventGradient StopGradient" { function(x) return x end }

local function whole_power(x, exponent)
  if exponent == 1 then
    return x
  end
  local square = Square(whole_power(x, exponent // 2))
  return exponent % 2 == 1 and square * x or square
end

local function has_only(x, test)
  local values = lib.constant_values(x)
  return values and not lib.any(values, function(value) return not test(value) end)
end

local finite = lib.finite
local function is_zero(x) return Abs(Sign(x)) * -1 + 1 end
local function is_finite(x) return is_zero(x - finite(x)) end
-- It is never 0, and tells -0 from +0.
local function side_of(x) return Sign(x + Reciprocal(x)) end

rewrite "Pow" { dtypes = { "float32" }, function(x, y)
  local exponent = is_constant(y) and dims.count(y.shape) == 1 and y.rank <= x.rank and lib.values(y)[1] or 0
  local size = math.abs(exponent)
  if size == 0.5 or size % 1 == 0 and size >= 1 and size <= LARGEST_WHOLE_POWER then
    local power = size == 0.5 and Sqrt(x) or whole_power(x, size)
    return exponent < 0 and Reciprocal(power) or power
  elseif has_only(x, function(base) return base > 0 and base ~= 1 end)
    or has_only(y, function(value) return value % 1 ~= 0 end) then
    return Exp(Log(x) * y)
  end
  y = finite(y)
  local sign = (side_of(x) - 1) * is_zero(y - Floor(y * 0.5) * 2 - 1) + 1
  -- NaN for a negative number to a fractional power, and else 0.
  local undefined = Sqrt(Relu(Sign(x) * -1) * is_finite(x) * (Floor(y) - y))
  return Exp(finite(Log(Abs(x))) * y) * sign + undefined
end }

rewrite "Atan2" { dtypes = { "float32" }, function(y, x)
  local slope = finite(Abs(y)) / ClipByValue(Abs(x), SMALLEST_FLOAT, lib.LARGEST_FLOAT)
  local acute, across = Atan(slope) * ((is_finite(x) - 1) * is_finite(y) + 1), side_of(x)
  return (acute * across + (across - 1) * (-math.pi / 2)) * side_of(y)
end }

rewrite "Prod" { dtypes = floats, function(x, axes)
  local sizes = lib.sizes(x, 1)
  for _, axis in ipairs(lib.values(axes)) do
    x = GatherV2(Cumprod(x, axis), { sizes[dims.axis(axis, sizes)] - 1 }, axis)
  end
  return Reshape(x, Constant(dims.of_result(), "int32"))
end }
