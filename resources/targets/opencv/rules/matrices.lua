-- Moves elements by way of matrices, which OpenCV holds as TensorFlow does.

local dims = require "dims"
local count, require_static = dims.count, dims.require_static

local matrices = { MOST_SLICES = 1024 }
local FEW_SLICES = 4

-- In the shape of the node's own result.
function matrices.as_result(x)
  return Reshape(x, Constant(dims.of_result(), "int32"))
end

-- The axes before `axis` become the rows.
function matrices.flatten(x, sizes, axis)
  return Reshape(x, { count(sizes, 1, axis - 1), count(sizes, axis) })
end

function matrices.side_by_side(pieces)
  return #pieces == 1 and pieces[1] or ConcatV2(pieces, -1)
end

local function runs_in(indices)
  local runs = {}
  for at, index in ipairs(indices) do
    if indices[at - 1] == index - 1 then
      runs[#runs].length = runs[#runs].length + 1
    else
      table.insert(runs, { first = index, length = 1 })
    end
  end
  return runs
end

-- Of runs that have one length, and follow each other evenly.
local function stride_of(runs)
  local stride = runs[2].first - runs[1].first
  for at = 2, #runs do
    if runs[at].length ~= runs[1].length or runs[at].first - runs[at - 1].first ~= stride then
      return nil
    end
  end
  return stride > 0 and stride or nil
end

-- Each stride becomes a row, so the slices are as few as the strides that one run spans.
local function strided(rows, size, inner, runs, stride)
  local pieces, length, span = {}, runs[1].length, #runs * stride
  for offset = 0, length - 1, stride do
    local first = runs[1].first + offset
    local piece = span == size and first == 0 and rows
      or Slice(rows, { 0, first * inner }, { -1, math.min(span, size - first) * inner })
    if first + span > size then
      piece = Pad(piece, { { 0, 0 }, { 0, (first + span - size) * inner } })
    end
    local width = math.min(stride, length - offset)
    table.insert(pieces, Slice(Reshape(piece, { -1, stride * inner }), { 0, 0 }, { -1, width * inner }))
  end
  return Reshape(matrices.side_by_side(pieces), { -1, #runs * length * inner })
end

-- The elements at these indices of one axis, as a matrix, and the sizes that it stands for.
function matrices.gather(x, sizes, axis, indices)
  local rows, inner, runs = matrices.flatten(x, sizes, axis), count(sizes, axis + 1), runs_in(indices)
  local stride, pieces = #runs > FEW_SLICES and stride_of(runs), {}
  if stride and runs[1].length / stride < math.min(#runs / FEW_SLICES, matrices.MOST_SLICES) then
    return strided(rows, require_static(sizes[axis]), inner, runs, stride), dims.with(sizes, axis, #indices)
  elseif #runs > matrices.MOST_SLICES or #runs == 0 then
    decline(("%s would take %d slices"):format(this.name, #runs))
  end
  for position, run in ipairs(runs) do
    pieces[position] = Slice(rows, { 0, run.first * inner }, { -1, run.length * inner })
  end
  return matrices.side_by_side(pieces), dims.with(sizes, axis, #indices)
end

-- Repeats one axis, by doubling.
function matrices.tile(x, sizes, axis, times)
  local rows = matrices.flatten(x, sizes, axis)
  if count(sizes, axis) == 1 then
    return MatMul(rows, Constant(1, "float32", { 1, times }))
  end
  local pieces = {}
  while times > 0 do
    if times % 2 == 1 then
      table.insert(pieces, rows)
    end
    times = times // 2
    if times > 0 then
      rows = ConcatV2({ rows, rows }, -1)
    end
  end
  return matrices.side_by_side(pieces)
end

-- To the sizes `wanted`, as a matrix with that many rows: one, one for each item of the batch, or for each element.
function matrices.broadcast(x, wanted, rows)
  local sizes = dims.to_rank_of(dims.of(x), wanted)
  if #wanted == 0 then
    return Reshape(x, { 1, 1 })
  elseif lib.is_constant(x) then
    return Reshape(BroadcastTo(x, dims.with(wanted, 1, require_static(wanted[1]))), { rows, count(wanted) // rows })
  end
  for axis = #wanted, 1, -1 do
    if sizes[axis] ~= wanted[axis] then
      x, sizes = matrices.tile(x, sizes, axis, require_static(wanted[axis])), dims.with(sizes, axis, wanted[axis])
    end
  end
  if rows == 1 then
    return Reshape(x, { 1, count(wanted) })
  end
  return Reshape(x, { rows, rows == wanted[1] and count(wanted, 2) or 1 })
end

return matrices
