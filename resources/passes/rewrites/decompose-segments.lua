pass = {
  name = "decompose-segments", title = "Decompose segments and scatters",
  summary = "Decompose segment reductions, scatters, counts and searches into gathers and UnsortedSegmentSum.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local MOST_PAIRS = 1 << 26

local function int32(x) return lib.cast(x, "int32") end
local function flat(x) return Reshape(x, { -1 }) end

-- Gives a vector the axes with which it broadcasts along the first axis of x.
local function as_column(vector, x)
  local shape = { -1 }
  for axis = 2, x.rank > 0 and x.rank or decline("the rank of " .. x.name .. " is not known") do
    shape[axis] = 1
  end
  return Reshape(vector, shape)
end

local function members(ids, count, dtype)
  return UnsortedSegmentSum(Fill(Shape(ids), Constant(1, dtype)), ids, count)
end

local function require_few_pairs(left, right)
  if lib.is_static(left) and lib.is_static(right) and lib.product(left) * lib.product(right) > MOST_PAIRS then
    decline(this.name .. " would become a tensor of more than 2^26 elements")
  end
end

-- An empty segment is 0.
rewrite "SegmentMax SegmentMin" { function(x, ids)
  local count, reduce = lib.segment_count(ids), this.op == "SegmentMax" and UnsortedSegmentMax or UnsortedSegmentMin
  ids = int32(ids)
  return SelectV2(as_column(Greater(members(ids, count, "float32"), 0), x), reduce(x, ids, count), 0)
end }

rewrite "SegmentProd" { function(x, ids) return UnsortedSegmentProd(x, int32(ids), lib.segment_count(ids)) end }

rewrite "SegmentMean" { function(x, ids)
  local count, divide = lib.segment_count(ids), x.dtype:find("int") and TruncateDiv or RealDiv
  ids = int32(ids)
  return divide(UnsortedSegmentSum(x, ids, count), as_column(Maximum(members(ids, count, x.dtype), 1), x))
end }

-- Both ways of turning the order around take the lowest number, of an empty segment, to the highest.
rewrite "UnsortedSegmentMin" { dtypes = { "float32", "float64", "int32", "int64" }, function(x, ids, count)
  local function reversed(values) return x.dtype:find("int") and -1 - values or -values end
  return reversed(UnsortedSegmentMax(reversed(x), ids, count))
end }

-- Each segment sees all items, with a neutral number in place of those of the others.
rewrite "UnsortedSegmentMax UnsortedSegmentProd" { dtypes = { "float32", "int32" }, function(x, ids, count)
  require_few_pairs(x.shape, count.values)
  local items = Reshape(x, Pack({ 1, Size(ids), Prod(lib.item_shape(x, ids), { 0 }) }))
  local is_member = Equal(Reshape(Range(0, int32(count), 1), { -1, 1, 1 }), Reshape(int32(ids), { 1, -1, 1 }))
  local reduce, neutral = Prod, 1
  if this.op == "UnsortedSegmentMax" then
    reduce, neutral = Max, x.dtype == "int32" and -(1 << 31) or -lib.LARGEST_FLOAT
  end
  local reduced = reduce(SelectV2(is_member, items, neutral), { 1 })
  return Reshape(reduced, ConcatV2({ Pack({ int32(count) }), lib.item_shape(x, ids) }, 0))
end }

rewrite "SparseSegmentMean SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments \z
  SparseSegmentSum SparseSegmentSumWithNumSegments" { function(x, indices, ids, count)
  count, ids = count and int32(count) or lib.segment_count(ids), int32(ids)
  local sums = UnsortedSegmentSum(GatherV2(x, indices, 0), ids, count)
  if this.op:find("Sum") then
    return sums
  end
  local sizes = as_column(Maximum(members(ids, count, x.dtype), 1), x)
  return sums / (this.op:find("SqrtN") and Sqrt(sizes) or sizes)
end }

-- What lies beyond the last bin goes to one more, which is left out.
rewrite "Bincount DenseBincount" { function(values, size, weights)
  local is_weighted = lib.product(lib.sizes(weights, values.rank > 0 and weights.rank == values.rank and -1 or 0)) ~= 0
  local has_rows = this.op == "DenseBincount" and values.rank == 2
  if values.rank < 0 then
    decline("the rank of " .. values.name .. " is not known")
  end
  local bins, rows = int32(Minimum(values, size)), has_rows and lib.size_along(values, 0) or Constant(1, "int32")
  size = int32(size)
  bins = flat(has_rows and bins + Reshape(Range(0, rows, 1), { -1, 1 }) * (size + 1) or bins)
  local counts
  if is_weighted and not this:attr("binary_output") then
    counts = UnsortedSegmentSum(flat(weights), bins, rows * (size + 1))
  else
    counts = members(bins, rows * (size + 1), "int32")
    counts = lib.cast(this:attr("binary_output") and Minimum(counts, 1) or counts, weights.dtype)
  end
  return GatherV2(has_rows and Reshape(counts, Pack({ rows, size + 1 })) or counts, Range(0, size, 1),
    has_rows and 1 or 0)
end }

rewrite "InvertPermutation" { function(x)
  return lib.cast(UnsortedSegmentSum(Range(0, Size(x), 1), int32(x), Size(x)), x.dtype)
end }

local function scattered_like(x, indices, updates)
  return ScatterNd(indices, updates, lib.cast(Shape(x), indices.dtype))
end

rewrite "TensorScatterAdd" { function(x, indices, updates) return x + scattered_like(x, indices, updates) end }
rewrite "TensorScatterUpdate" { function(x, indices, updates)
  if x.dtype ~= "float32" or indices.is_weight or lib.may_repeat(indices) then
    return lib.updated(x, indices, updates)
  end
  local is_written = Greater(scattered_like(x, indices, OnesLike(updates)), 0)
  return SelectV2(is_written, scattered_like(x, indices, updates), x)
end }
rewrite "TensorScatterSub" { function(x, indices, updates) return TensorScatterAdd(x, indices, 0 - updates) end }
rewrite "ScatterNdNonAliasingAdd" { function(x, indices, updates) return TensorScatterAdd(x, indices, updates) end }

-- A segment starts from the lowest finite number, so an infinity that nothing beats has to be kept apart.
rewrite "TensorScatterMax TensorScatterMin" { function(x, indices, updates)
  local places, rows, count = lib.rows_with_updates(x, indices, updates)
  local is_max = this.op == "TensorScatterMax"
  local best = Reshape((is_max and UnsortedSegmentMax or UnsortedSegmentMin)(rows, places, count), Shape(x))
  if x.dtype ~= "float32" then
    return best
  end
  local is_finite = Cast(GreaterEqual(is_max and rows or -rows, -lib.LARGEST_FLOAT), "float32")
  return SelectV2(Greater(Reshape(UnsortedSegmentSum(is_finite, places, count), Shape(x)), 0), best, x)
end }

-- The same slice of the elements' numbers says which are written.
rewrite "TensorStridedSliceUpdate" { function(x, first, last, steps, value)
  local attrs = lib.attrs(this)
  attrs.T = nil
  local places = StridedSlice(Reshape(Range(0, Size(x), 1), Shape(x)), first, last, steps, attrs)
  local all = ConcatV2({ flat(x), flat(BroadcastTo(value, Shape(places))) }, 0)
  return Reshape(lib.latest_rows(ConcatV2({ Range(0, Size(x), 1), flat(places) }, 0), all, Size(x)), Shape(x))
end }

local function joined(parts) return #parts > 1 and ConcatV2(parts, 0) or parts[1] end

rewrite "DynamicStitch ParallelDynamicStitch" { function(...)
  local inputs, places, items, largest = { ... }, {}, {}, -1
  for part = 1, #inputs // 2 do
    places[part], items[part] = flat(inputs[part]), lib.as_items(inputs[#inputs // 2 + part], inputs[part])
    local values = largest and lib.constant_values(inputs[part])
    for _, value in ipairs(values or {}) do
      largest = math.max(largest, value)
    end
    largest = values and largest
  end
  places = joined(places)
  return lib.latest_rows(places, joined(items), largest and largest + 1 or lib.segment_count(places))
end }

rewrite "DynamicPartition" { function(x, partitions)
  local items, ids, parts = lib.as_items(x, partitions), flat(partitions), {}
  for part = 1, this:attr("num_partitions") do
    parts[part] = GatherV2(items, flat(Where(Equal(ids, part - 1))), 0)
  end
  return table.unpack(parts)
end }

local function count_of(conditions, axis) return Sum(Cast(conditions, "int32"), { axis }) end

rewrite "LowerBound UpperBound" { function(sorted, values)
  require_few_pairs(sorted.shape, values.shape and { values.shape[2] })
  local is_before = (this.op == "LowerBound" and Less or LessEqual)(ExpandDims(sorted, 1), ExpandDims(values, 2))
  return lib.cast(count_of(is_before, 2), this:attr("out_type"))
end }

rewrite "InTopK InTopKV2" { function(scores, targets, k)
  local is_target = Equal(ExpandDims(int32(targets), 1), Range(0, lib.size_along(scores, 1), 1))
  local own = Sum(SelectV2(is_target, scores, Constant(0, "float32")), { 1 }, { keep_dims = true })
  return Less(count_of(Greater(scores, own), 1), k and int32(k) or this:attr("k")) & Any(is_target, { 1 })
    & All(LessEqual(Abs(scores), lib.LARGEST_FLOAT), { 1 })
end }

rewrite "NthElement" { function(x, n)
  if x.rank < 1 then
    decline("the rank of " .. x.name .. " is not known")
  end
  local count = this:attr("reverse") and n + 1 or lib.size_along(x, x.rank - 1) - n
  return GatherV2(TopKV2(x, count), count - 1, x.rank - 1)
end }

rewrite "ListDiff" { function(x, others)
  require_few_pairs(x.shape, others.shape)
  local places = flat(Where(Equal(count_of(Equal(ExpandDims(x, 1), others), 1), 0)))
  return GatherV2(x, places, 0), lib.cast(places, this:attr("out_idx"))
end }

rewrite "UnravelIndex" { function(indices, sizes)
  local places = {}
  for axis = lib.sizes(sizes)[1], 1, -1 do
    local size = GatherV2(sizes, axis - 1, 0)
    places[axis], indices = indices % size, axis > 1 and indices // size
  end
  return Pack(places)
end }

-- Each element finds the first that equals it.
rewrite "Unique" { function(x)
  require_few_pairs(x.shape, x.shape)
  local numbers = Range(0, Size(x), 1)
  local own = ExpandDims(numbers, 1)
  local first = Min(SelectV2(Equal(ExpandDims(x, 1), x), numbers, own), { 1 })
  local is_first = Equal(first, numbers)
  return GatherV2(x, flat(Where(is_first)), 0),
    lib.cast(GatherV2(Cumsum(Cast(is_first, "int32"), 0) - 1, first, 0), this:attr("out_idx"))
end }

rewrite "UniqueV2 UniqueWithCounts UniqueWithCountsV2" { function(x, axis)
  if axis and x.rank ~= 1 then
    decline(this.name .. " compares slices, and not single elements")
  end
  local values, places = Unique(x, { out_idx = this:attr("out_idx") })
  if this.op == "UniqueV2" then
    return values, places
  end
  return values, places, lib.cast(members(int32(places), Size(values), "int32"), places.dtype)
end }
