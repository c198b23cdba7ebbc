-- Moves elements by way of matrices, which OpenCV holds as TensorFlow does.

local dims = require "dims"
local count, require_static = dims.count, dims.require_static

local matrices = { MOST_SLICES = 1024 }
local FEW_SLICES, MOST_TILED = 4, 4096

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
    rows = MatMul(rows, Constant(1, "float32", { 1, math.min(times, MOST_TILED) }))
    if times <= MOST_TILED then
      return rows
    end
    local wider = matrices.tile(rows, { count(sizes, 1, axis - 1), MOST_TILED }, 2, (times - 1) // MOST_TILED + 1)
    return Slice(wider, { 0, 0 }, { -1, times })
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

-- With its elements in the order of a Transpose, and any shape. Each round turns the axes after the finished ones until
-- the next is in front.
function matrices.transposed(x, given_sizes, order)
  local sizes, axes = { table.unpack(given_sizes) }, dims.range(0, #given_sizes)
  for place, wanted in ipairs(order) do
    local found = place
    while axes[found] ~= wanted % #axes do
      found = found + 1
    end
    if count(sizes, place, found - 1) ~= 1 and count(sizes, found) ~= 1 then
      x = Transpose(Reshape(x, { count(sizes, 1, place - 1), count(sizes, place, found - 1), count(sizes, found) }),
        { 0, 2, 1 })
    end
    for _ = place, found - 1 do
      table.insert(axes, table.remove(axes, place))
      table.insert(sizes, table.remove(sizes, place))
    end
  end
  return x
end

-- A constant without the axes along which it repeats itself, and the sizes that are left, in the rank of `wanted`.
function matrices.compacted(constant, wanted)
  local sizes = constant.varying_shape or lib.sizes(constant)
  if not lib.equal(sizes, constant.shape) then
    constant = Slice(constant, dims.range(0, #sizes, 0), sizes)
  end
  return constant, dims.to_rank_of(sizes, wanted)
end

-- Whether a constant of these sizes would take too much room if it were stored with that many elements.
function matrices.is_worth_computing(sizes, elements)
  return elements > math.max(MOST_TILED, 2 * count(sizes))
end

-- As many rows of zeros as the matrix has. They are padded in, since a product with 0 would let NaN through.
function matrices.zeros_beside(rows, width)
  return Slice(Pad(Slice(rows, { 0, 0 }, { -1, 1 }), { { 0, 0 }, { 0, width } }), { 0, 1 }, { -1, width })
end

-- An operand of the node from which a layer can start, if possible with the batch of `wanted`.
local function computed_operand(wanted)
  local operands = lib.filter(this:inputs(), function(x) return x.dtype == "float32" and not x.is_weight end)
  local batched = lib.filter(operands, function(x) return x.rank == #wanted and x.shape[1] == wanted[1] end)[1]
  local operand = batched or operands[1] or decline(this.name .. " takes only constants")
  return operand, #dims.of(operand), batched ~= nil
end

-- A constant as the result of layers, which other layers can then repeat. Returns a matrix, and the sizes that it
-- stands for. These have the batch of `wanted` if an operand of the node has that.
function matrices.computed(constant, sizes, wanted)
  local x, rank, has_batch = computed_operand(wanted)
  local rows = has_batch and sizes[1] == 1 and wanted[1] or 1
  if rank > 0 then
    x = Slice(x, dims.range(0, rank, 0), dims.with(dims.range(1, rank, 0), 1, rows))
  end
  local values = matrices.zeros_beside(Reshape(x, { rows, 1 }), count(sizes)) + Reshape(constant, { count(sizes) })
  return values, dims.with(sizes, 1, rows * sizes[1])
end

-- To the sizes `wanted`, as a matrix with that many rows: one, one for each item of the batch, or for each element.
-- `sizes` are for a tensor that is new.
function matrices.broadcast(x, wanted, rows, sizes)
  if #wanted == 0 then
    return Reshape(x, { 1, 1 })
  elseif not sizes and lib.is_constant(x) then
    x, sizes = matrices.compacted(x, wanted)
    if not matrices.is_worth_computing(sizes, count(wanted)) then
      return Reshape(BroadcastTo(x, dims.with(wanted, 1, require_static(wanted[1]))), { rows, count(wanted) // rows })
    end
    x, sizes = matrices.computed(x, sizes, wanted)
  end
  sizes = dims.to_rank_of(sizes or dims.of(x), wanted)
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
