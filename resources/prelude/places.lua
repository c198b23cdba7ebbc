-- More of `lib`: what rewrites of gathers, scatters and segments build.

local host = ...
local lib = host.exports.lib

function lib.cast(x, dtype)
  return x.dtype == dtype and x or Cast(x, dtype)
end

-- As an int32 scalar, which is a constant where the size is known. Axes count from 0.
function lib.size_along(x, axis)
  local size = (x.shape or {})[axis + 1] or -1
  return size >= 0 and Constant(size, "int32") or GatherV2(Shape(x), axis, 0)
end

-- For sorted ids.
function lib.segment_count(ids)
  local values = lib.constant_values(ids)
  if values then
    return Constant((values[#values] or -1) + 1, "int32")
  end
  return Max(ConcatV2({ lib.cast(ids, "int32"), Constant({ -1 }, "int32") }, 0), { 0 }) + 1
end

-- The sizes of x that follow those of the indices.
function lib.item_shape(x, indices)
  if indices.rank < 0 then
    decline("the rank of " .. indices.name .. " is not known")
  end
  return GatherV2(Shape(x), Range(indices.rank, Rank(x), 1), 0)
end

-- Makes one axis of those that x shares with the indices.
function lib.as_items(x, indices)
  if indices.rank == 1 then
    return x
  end
  return Reshape(x, ConcatV2({ Pack({ Size(indices) }), lib.item_shape(x, indices) }, 0))
end

-- Turns the indices of a scatter into numbers of rows. Also returns how many rows the shape has, and their length.
function lib.scattered_rows(shape, indices)
  local depth = (indices.rank == 0 or indices.rank == 1) and 1 or (indices.shape or {})[indices.rank] or -1
  if depth < 1 then
    decline("the shape of " .. indices.name .. " is not known; give the shapes of the model's inputs")
  end
  local flat = Reshape(lib.cast(indices, "int32"), { -1, depth })
  local places = GatherV2(flat, 0, 1)
  for axis = 1, depth - 1 do
    places = places * GatherV2(shape, axis, 0) + GatherV2(flat, axis, 1)
  end
  return places, Prod(Slice(shape, { 0 }, { depth }), { 0 }), Prod(Slice(shape, { depth }, { -1 }), { 0 })
end

-- The rows of x, each followed by the updates for it: their numbers, all rows as a matrix, and how many x has.
function lib.rows_with_updates(x, indices, updates)
  local places, count, length = lib.scattered_rows(Shape(x), indices)
  local rows = ConcatV2({ Reshape(x, Pack({ count, length })), Reshape(updates, Pack({ Size(places), length })) }, 0)
  return ConcatV2({ Range(0, count, 1), places }, 0), rows, count
end

-- Of the rows that go to one place, the last. A place without any gets the first row.
function lib.latest_rows(places, rows, count)
  return GatherV2(rows, Maximum(UnsortedSegmentMax(Range(0, Size(places), 1), places, count), 0), 0)
end

-- TensorScatterUpdate as a gather, for any dtype and for repeated indices.
function lib.updated(x, indices, updates)
  return Reshape(lib.latest_rows(lib.rows_with_updates(x, indices, updates)), Shape(x))
end
