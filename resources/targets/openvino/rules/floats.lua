-- Remainders of floats, and infinities.

local form = lib.fault_group("openvino-form")

-- A product of two halves of a float, of 12 bits each, is exact.
local BITS_PER_STEP, SPLITTER = 11, 2 ^ 12 + 1

-- The remainder of two positive numbers by long division, in which no step rounds.
local function exact_remainder(dividend, divisor, highest_bit)
  local scaled = divisor * SPLITTER
  local upper = scaled - (scaled - divisor)
  local lower, rest = divisor - upper, dividend
  for bit = highest_bit // BITS_PER_STEP * BITS_PER_STEP, 0, -BITS_PER_STEP do
    local digits = Floor(rest * 2 ^ -bit / divisor)
    rest = rest - digits * upper * 2 ^ bit - digits * lower * 2 ^ bit
  end
  -- The last digits may be off by one.
  rest = SelectV2(Less(rest, 0), rest + divisor, SelectV2(GreaterEqual(rest, divisor), rest - divisor, rest))
  return SelectV2(Less(dividend, divisor), dividend, rest)
end

form "openvino-float-remainder" {
  ops = "FloorMod Mod TruncateMod",
  where = function(x, y)
    if x.dtype ~= "float32" or lib.is_weight(this:output(0)) then
      return false
    end
    local divisors = lib.constant_values(y) or {}
    return not (#divisors == 1 and math.abs(divisors[1]) >= 1 and lib.is_power_of_two(divisors[1]))
  end,
  cause = "OpenVINO rounds the quotient in {op} of floats, so -7.3 % 0.1 is 0 and 1e9 % 7 is 64",
  help = "The fix finds the remainder by long division, in which no step rounds.",
  severity = "unknown",
  fix = function(x, y)
    -- OpenVINO multiplies constants with each other, and they must not overflow.
    local highest_bit = 127
    for _, value in ipairs(lib.constant_values(y) or {}) do
      highest_bit = math.min(highest_bit, 126 - math.floor(math.log(math.max(math.abs(value), 0.5), 2)))
    end
    local size = exact_remainder(Abs(x), Abs(y), highest_bit)
    local rest = SelectV2(Less(x, 0), -size, size)
    if this.op ~= "FloorMod" then
      return rest
    end
    return SelectV2(Less(Sign(rest) * Sign(y), 0), rest + y, rest)
  end,
}

local function is_negative(x) return Less(x, 0) | Less(Reciprocal(x), 0) end

lib.fault_at_infinity(form, "openvino-atan2-infinity", {
  ops = "Atan2",
  where = function(y, x) return x.dtype == "float32" and lib.may_be_infinite(y) and lib.may_be_infinite(x) end,
  cause = "OpenVINO's Atan2 makes NaN of two infinities",
  help = "The fix computes the angle with Atan, and picks its quadrant.",
  fix = function(y, x)
    local height, width = Abs(y), Abs(x)
    local angle = Atan(SelectV2(Equal(height, width), Sign(width), height / width))
    angle = SelectV2(is_negative(x), math.pi - angle, angle)
    return SelectV2(is_negative(y), -angle, angle)
  end,
})

lib.fault_at_infinity(form, "openvino-infinite-maximum", lib.faults.infinite_maximum("OpenVINO"))
