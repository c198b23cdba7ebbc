-- Ops that pick elements by their places. Where those are computed, compute-in-floats takes over.

local dims, matrices = require "dims", require "matrices"
local as_result, gather, count, require_static = matrices.as_result, matrices.gather, dims.count, dims.require_static

local MOST_PAIRS = 1 << 21

rewrite "Gather GatherV2" { dtypes = floats, function(x, indices, given)
  local places = lib.constant_values(indices) or lib.values(indices)
  local sizes, shared = dims.of(x), this:attr("batch_dims") or 0
  local axis = dims.axis(given and lib.values(given)[1] or 0, sizes)
  if shared == 0 then
    return as_result((gather(x, sizes, axis, places)))
  end
  -- All axes up to that of the gather count as one.
  local batch = require_static(count(sizes, 1, shared < 0 and shared + indices.rank or shared))
  local rows, length, flat = count(sizes, 1, axis - 1), #places // batch, {}
  for row = 0, rows - 1 do
    for at = 1, length do
      table.insert(flat, row * sizes[axis] + places[row // (rows // batch) * length + at])
    end
  end
  return as_result((gather(x, { count(sizes, 1, axis), count(sizes, axis + 1) }, 1, flat)))
end }

rewrite "ReverseV2" { dtypes = floats, function(x, axes)
  local sizes = dims.of(x)
  for _, given in ipairs(lib.values(axes)) do
    local axis = dims.axis(given, sizes)
    x = gather(x, sizes, axis, dims.range(require_static(sizes[axis]) - 1, sizes[axis], -1))
  end
  return as_result(x)
end }

rewrite "ReverseSequence" { function(x, lengths)
  local sizes = lib.sizes(x, 1)
  local order, back = { this:attr("batch_dim") % #sizes, this:attr("seq_dim") % #sizes }, {}
  for axis = 0, #sizes - 1 do
    order[#order + 1] = axis ~= order[1] and axis ~= order[2] and axis or nil
  end
  for place, axis in ipairs(order) do
    back[axis + 1] = place - 1
  end
  local function moved(value, by) return lib.equal(by, dims.range(0, #by)) and value or Transpose(value, by) end
  local size = sizes[order[2] + 1]
  local steps = Constant(dims.range(0, size), lengths.dtype)
  local mirrored = Reshape(lib.clip(lengths, 0, size), { -1, 1 }) - (steps + 1)
  return moved(GatherV2(moved(x, order), SelectV2(Less(mirrored, 0), steps, mirrored), 1, { batch_dims = 1 }), back)
end }

rewrite "UnsortedSegmentSum" { dtypes = { "float32" }, function(x, ids, size)
  local rows = lib.product(lib.sizes(ids, 1))
  if not ids.is_weight or rows * lib.values(size)[1] > MOST_PAIRS then
    decline(this.name .. " has computed ids, or too many")
  end
  local members = OneHot(Reshape(ids, { -1 }), lib.values(size)[1], 1, 0, { axis = 0 })
  return as_result(lib.masked_sums(function(terms) return MatMul(members, Reshape(terms, { rows, -1 })) end, x))
end }

rewrite "ScatterNd" { function(indices, values)
  local sizes, depth = lib.sizes(this:output(0), 1), lib.sizes(indices, 1)[indices.rank]
  if not indices.is_weight or indices.rank < 2 then
    decline(this.name .. " has computed indices, or a vector of them")
  end
  local places, rows, length = lib.scattered_rows(Constant(sizes, "int32"), indices)
  this.graph:sweep({ rows, length })
  return as_result(UnsortedSegmentSum(Reshape(values, { -1, count(sizes, depth + 1) }), places, count(sizes, 1, depth)))
end }

rewrite "TensorScatterAdd" { function(x, indices, updates)
  return x + ScatterNd(indices, updates, Constant(lib.sizes(x, 1), indices.dtype))
end }

-- The place of an element is the number of those that are larger, or equal and earlier.
rewrite "TopKV2" { dtypes = { "float32" }, function(x, k)
  local sizes, wanted = dims.of(x), dims.of_result()
  local size, rows = require_static(sizes[#sizes]), count(sizes, 1, #sizes - 1)
  if math.abs(rows) * size * size > MOST_PAIRS then
    decline(("%s would compare each of %d elements with each other"):format(this.name, size))
  end
  local places = Constant(dims.range(0, size), "float32")
  local finite = lib.finite(Reshape(x, { rows, size }))
  local order = Sign(Reshape(finite, { rows, 1, size }) - Reshape(finite, { rows, size, 1 }))
  local ranks = Sum(Relu(Sign(order + Sign(Reshape(places, { size, 1 }) - places) * 0.5)), { 2 })
  local best = Constant(dims.range(0, lib.values(k)[1]), "float32", { wanted[#wanted], 1 })
  local is_other = Abs(Sign(Reshape(ranks, { rows, 1, size }) - best))
  local indices = Cast(Sum((is_other * -1 + 1) * places, { 2 }), this:output(1).dtype)
  return as_result(GatherV2(Reshape(x, { rows, size }), indices, 1, { batch_dims = 1 })), as_result(indices)
end }
