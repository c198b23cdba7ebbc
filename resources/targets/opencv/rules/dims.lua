-- Arithmetic on lists of sizes, in which -1 is an open batch. Axes count from 1 here.

local dims = {}

-- The elements in the axes from `first` to `last`, or -1 if that is not known.
function dims.count(sizes, first, last)
  return sizes and math.max(lib.product(sizes, first, last), -1) or -1
end

-- A copy with another size for one axis.
function dims.with(sizes, axis, size)
  local changed = { table.unpack(sizes) }
  changed[axis] = size
  return changed
end

-- Declines unless all are known but the batch, which may stay open since a Reshape works out one size.
function dims.of(x)
  local sizes = x.shape
  if sizes and sizes[1] ~= 0 and math.min(1, table.unpack(sizes, 2)) == 1 then
    return sizes
  end
  return lib.sizes(x, 1)
end

function dims.of_result()
  return dims.of(this:output(0))
end

function dims.require_static(size)
  if size <= 0 then
    decline(this.name .. " needs the batch size; give the shapes of the model's inputs")
  end
  return size
end

-- For an axis as TensorFlow counts it.
function dims.axis(given, sizes)
  return given % #sizes + 1
end

function dims.range(first, length, step)
  local indices = {}
  for at = 1, length do
    indices[at] = first + (at - 1) * (step or 1)
  end
  return indices
end

-- With ones in front, up to the rank of `wanted`.
function dims.to_rank_of(sizes, wanted)
  return table.move(sizes, 1, #sizes, #wanted - #sizes + 1, dims.range(1, #wanted, 0))
end

return dims
