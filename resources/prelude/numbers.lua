-- More of `lib`: float32, and small formulas that several rules build.

local host = ...
local lib = host.exports.lib

lib.LARGEST_FLOAT = 3.4028234663852886e38

function lib.to_float32(number)
  return (string.unpack("f", string.pack("f", number)))
end

-- Whatever its sign.
function lib.is_power_of_two(number)
  return math.log(math.abs(number), 2) % 1 == 0
end

-- As ClipByValue: where the bounds cross, the lower one holds.
function lib.clip(x, lowest, highest)
  return Maximum(Minimum(x, highest), lowest)
end

function lib.clip_magnitude(x, limit)
  return Minimum(Maximum(x, -limit), limit)
end

function lib.finite(x)
  return ClipByValue(x, -lib.LARGEST_FLOAT, lib.LARGEST_FLOAT)
end

function lib.sign_of_infinity(x)
  return Sign(x - lib.finite(x))
end

function lib.may_be_infinite(x)
  local above, below = lib.source_of_infinity(x, 1), lib.source_of_infinity(x, -1)
  return below == "computed" and below or above or below
end

-- `add_up` weighs the terms with zeros and ones. Zero times infinity is NaN, so infinities are counted apart.
function lib.masked_sums(add_up, terms)
  if not lib.may_be_infinite(terms) then
    return add_up(terms)
  end
  local function infinite_if_any(signs)
    local is_found = Sign(add_up(Relu(signs)))
    return is_found / Abs(is_found - 1)
  end
  local signs = lib.sign_of_infinity(terms)
  return add_up(lib.finite(terms)) + (infinite_if_any(signs) - infinite_if_any(signs * -1))
end

-- A constant, from element(row, column). Both count from 0.
function lib.matrix(rows, columns, element, dtype, shape)
  local values = {}
  for row = 0, rows - 1 do
    for column = 0, columns - 1 do
      values[row * columns + column + 1] = element(row, column)
    end
  end
  return Constant(values, dtype or "float32", shape or { rows, columns })
end

function lib.log_softmax(x)
  local shifted = x - Max(x, { -1 }, { keep_dims = true })
  return shifted - Log(Sum(Exp(shifted), { -1 }, { keep_dims = true }))
end

function lib.swap_last_axes(x, rank)
  if rank < 2 then
    decline("the rank of " .. x.name .. " is not known")
  end
  local order = {}
  for axis = 1, rank do
    order[axis] = axis - 1
  end
  order[rank - 1], order[rank] = rank - 1, rank - 2
  return Transpose(x, order)
end

-- The first rows of x, as many as the other has. Unlike a Slice, it can be an empty output.
function lib.first_rows(x, other)
  return GatherV2(x, Range(0, GatherV2(Shape(other), 0, 0), 1), 0)
end
