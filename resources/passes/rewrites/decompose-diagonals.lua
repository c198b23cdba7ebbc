pass = {
  name = "decompose-diagonals", title = "Decompose diagonals",
  summary = "Decompose the ops that make, read and set the diagonals of matrices into gathers.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local MOST_ELEMENTS = 1 << 20

local function last_sizes(x, count)
  local sizes = x.rank >= count and { table.unpack(x.shape, x.rank - count + 1) }
  if not sizes or not lib.is_static(sizes) or lib.product(sizes) > MOST_ELEMENTS then
    decline("the last sizes of " .. x.name .. " are not known, or are those of more than 2^20 elements")
  end
  return table.unpack(sizes)
end

-- Makes one axis of the last ones.
local function flattened(x, count)
  if count == 1 then
    return x
  end
  local length = lib.product({ last_sizes(x, count) })
  return Reshape(x, ConcatV2({ GatherV2(Shape(x), Range(0, x.rank - count, 1), 0), Constant({ length }, "int32") }, 0))
end

-- Puts the filler in front of the last axis.
local function with_filler(x, rank, filler)
  local margins = {}
  for axis = 1, rank do
    margins[axis] = { axis == rank and 1 or 0, 0 }
  end
  return filler and PadV2(x, margins, filler) or Pad(x, margins)
end

local function band_of(k)
  local given = k and lib.values(k) or { 0 }
  return given[1], given[#given], given[1] == given[#given] and 1 or 2
end

-- Calls visit(place in the matrix, place in the stored diagonals), and returns the length of the longest diagonal.
local function each_in_band(rows, columns, lowest, highest, visit)
  local longest = math.min(rows + math.min(highest, 0), columns - math.max(lowest, 0))
  local above, below = (this:attr("align") or "LEFT_LEFT"):match("(%u+)_(%u+)")
  for diagonal = lowest, highest do
    local row, column = math.max(-diagonal, 0), math.max(diagonal, 0)
    local length = math.min(rows - row, columns - column)
    local is_left = diagonal >= 0 and above == "LEFT" or diagonal <= 0 and below == "LEFT"
    local start = (highest - diagonal) * longest + (is_left and 0 or longest - length)
    for step = 0, length - 1 do
      visit((row + step) * columns + column + step, start + step)
    end
  end
  return longest
end

local function zeros(count)
  local list = {}
  for at = 1, count do
    list[at] = 0
  end
  return list
end

-- A size of -1 is the least that holds the diagonals. Where both are, the matrix is square.
local function matrix_sizes(rows, columns, least_rows, least_columns)
  if rows < 0 and columns < 0 then
    rows, columns = math.max(least_rows, least_columns), math.max(least_rows, least_columns)
  end
  rows, columns = rows < 0 and least_rows or rows, columns < 0 and least_columns or columns
  if rows * columns > MOST_ELEMENTS then
    decline(this.name .. " makes matrices of more than 2^20 elements")
  end
  return rows, columns
end

rewrite "MatrixDiag MatrixDiagV2 MatrixDiagV3" { function(diagonals, k, rows, columns, filler)
  local lowest, highest, axes = band_of(k)
  local length = select(-1, last_sizes(diagonals, axes))
  rows, columns = matrix_sizes(k and lib.values(rows)[1] or -1, k and lib.values(columns)[1] or -1,
    length - math.min(highest, 0), length + math.max(lowest, 0))
  local places, rank = zeros(rows * columns), diagonals.rank - axes + 1
  each_in_band(rows, columns, lowest, highest, function(inner, stored) places[inner + 1] = stored + 1 end)
  local all = with_filler(flattened(diagonals, axes), rank, filler)
  return GatherV2(all, Constant(places, "int32", { rows, columns }), rank - 1)
end }

rewrite "MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3" { function(x, k, filler)
  local lowest, highest, axes = band_of(k)
  local rows, columns = last_sizes(x, 2)
  local longest = each_in_band(rows, columns, lowest, highest, function() end)
  local shape = axes == 1 and { longest } or { highest - lowest + 1, longest }
  local places = zeros(lib.product(shape))
  each_in_band(rows, columns, lowest, highest, function(inner, stored) places[stored + 1] = inner + axes - 1 end)
  local all = axes == 1 and flattened(x, 2) or with_filler(flattened(x, 2), x.rank - 1, filler)
  return GatherV2(all, Constant(places, "int32", shape), x.rank - 2)
end }

rewrite "MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3" { function(x, diagonals, k)
  local lowest, highest, axes = band_of(k)
  local rows, columns = last_sizes(x, 2)
  local places = {}
  for at = 1, rows * columns do
    places[at] = at - 1
  end
  each_in_band(rows, columns, lowest, highest, function(inner, stored) places[inner + 1] = rows * columns + stored end)
  local all = ConcatV2({ flattened(x, 2), flattened(diagonals, axes) }, x.rank - 2)
  return GatherV2(all, Constant(places, "int32", { rows, columns }), x.rank - 2)
end }

rewrite "Diag" { function(x)
  local count = Size(x)
  local numbers = Range(1, count + 1, 1)
  local places = Cast(Equal(ExpandDims(numbers, 1), numbers), "int32") * numbers
  return Reshape(GatherV2(with_filler(Reshape(x, { -1 }), 1), places, 0), ConcatV2({ Shape(x), Shape(x) }, 0))
end }

rewrite "DiagPart" { function(x)
  local sizes = lib.sizes(this:output(0))
  local count = lib.product(sizes)
  return Reshape(GatherV2(Reshape(x, { -1 }), Range(0, count * count, count + 1), 0), sizes)
end }
