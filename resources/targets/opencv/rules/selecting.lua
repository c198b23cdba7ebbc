-- Select by a constant mask. OpenCV has no booleans.

local dims, matrices = require "dims", require "matrices"
local as_result, count = matrices.as_result, dims.count

-- The runs in a row of the result over which the mask has one value, and the axis at which a row starts. Axes in front
-- of the mask's own count as rows.
local function runs_of(mask, wanted)
  local values = lib.constant_values(mask) or decline(this.name .. " chooses by the data, or by too large a constant")
  local sizes, runs, first, last = dims.to_rank_of(lib.sizes(mask), wanted), {}, #wanted, 0
  for axis = #wanted, 1, -1 do
    if sizes[axis] > 1 then
      first, last = axis, math.max(last, axis)
    end
  end
  local inner = dims.require_static(count(wanted, math.max(last + 1, first)))
  for at = 0, dims.require_static(count(wanted, first, last)) - 1 do
    local place, rest = 0, at
    for axis = last, first, -1 do
      place, rest = place + rest % wanted[axis] % sizes[axis] * count(sizes, axis + 1), rest // wanted[axis]
    end
    if #runs == 0 or runs[#runs].value ~= values[place + 1] then
      table.insert(runs, { value = values[place + 1], first = at * inner, length = 0 })
    end
    runs[#runs].length = runs[#runs].length + inner
    if #runs > matrices.MOST_SLICES then
      decline(("%s would take more than %d slices"):format(this.name, matrices.MOST_SLICES))
    end
  end
  return runs, first
end

local function slice_of(rows, run) return Slice(rows, { 0, run.first }, { -1, run.length }) end

-- Zeros stand where the number goes, which is added after that. So the batch may stay open.
local function with_number(rows, runs, mask, kept_value, number)
  local pieces, gap, offsets = {}, 0, {}
  for position, run in ipairs(runs) do
    if run.value == kept_value then
      local piece = slice_of(rows, run)
      local after = position == #runs - 1 and runs[#runs].length or 0
      table.insert(pieces, gap + after > 0 and Pad(piece, { { 0, 0 }, { gap, after } }) or piece)
      gap = 0
    else
      gap = run.length
    end
  end
  if #pieces == 0 then
    decline(this.name .. " gives only a constant")
  end
  for at, value in ipairs(lib.constant_values(mask)) do
    offsets[at] = value == kept_value and 0 or number
  end
  return as_result(matrices.side_by_side(pieces)) + Constant(offsets, "float32", mask.shape)
end

local function number_of(side) return lib.is_constant(side) and count(side.shape) == 1 and lib.values(side)[1] end

-- A product with the mask would turn an infinity on the other side into NaN.
rewrite "Select SelectV2" { name = "select-by-slices", function(mask, x, y)
  if this.op == "Select" and mask.rank > 0 and mask.rank ~= x.rank or x.dtype ~= "float32" then
    decline(this.name .. " chooses whole rows, or no float32")
  end
  local wanted = dims.of_result()
  local runs, first = runs_of(mask, wanted)
  local function rows_of(side) return matrices.flatten(matrices.broadcast(side, wanted, wanted[1]), wanted, first) end
  if number_of(y) then
    return with_number(rows_of(x), runs, mask, true, number_of(y))
  elseif number_of(x) then
    return with_number(rows_of(y), runs, mask, false, number_of(x))
  end
  local rows, pieces = {}, {}
  for position, run in ipairs(runs) do
    rows[run.value] = rows[run.value] or rows_of(run.value and x or y)
    pieces[position] = slice_of(rows[run.value], run)
  end
  return as_result(matrices.side_by_side(pieces))
end }

-- For a mask that would take too many slices.
rewrite "Select SelectV2" {
  name = "select-by-product",
  condition = "neither choice holds NaN or infinity",
  automatic = false,
  function(mask, x, y)
    if not lib.is_constant(mask) or this.op == "Select" and mask.rank ~= x.rank then
      decline(this.name .. " chooses by the data, or whole rows")
    end
    for _, choice in ipairs({ x, y }) do
      if lib.any(lib.constant_values(choice) or {}, function(value) return value - value ~= 0 end) then
        decline(choice.name .. " holds NaN or infinity")
      end
    end
    mask = Cast(mask, x.dtype)
    return x * mask + y * (mask * -1 + 1)
  end,
}
