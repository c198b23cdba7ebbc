pass = {
  name = "decompose-sparse", title = "Decompose sparse tensors",
  summary = "Decompose the ops on sparse tensors, and CTCGreedyDecoder, into dense ones.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local function int32(x) return lib.cast(x, "int32") end
local function flat(x) return Reshape(x, { -1 }) end
local function column(indices, axis) return GatherV2(int32(indices), axis, 1) end

rewrite "SparseToDense" { function(indices, shape, values, filler)
  if indices.rank < 0 or values.rank < 0 then
    decline("the ranks of the inputs of " .. this.name .. " are not known")
  end
  shape = int32(shape)
  local places, count = lib.scattered_rows(shape, indices)
  local numbers = values.rank == 0 and Fill(Shape(places), Constant(1, "int32")) or Range(1, Size(places) + 1, 1)
  -- Number 0 is the filler. It is written once more, since a consumer may fail where nothing is.
  local zero = Constant({ 0 }, "int32")
  local found = UnsortedSegmentSum(ConcatV2({ numbers, zero }, 0), ConcatV2({ places, Pack({ count }) }, 0), count + 1)
  found = Reshape(GatherV2(found, Range(0, count, 1), 0), shape)
  return GatherV2(ConcatV2({ flat(filler), flat(values) }, 0), found, 0)
end }

rewrite "SparseTensorDenseAdd" { function(indices, values, _, dense)
  return TensorScatterAdd(dense, int32(indices), values)
end }

rewrite "SparseTensorDenseMatMul" { dtypes = { "int32", "int64" }, function(indices, values, shape, dense)
  if values.dtype:find("complex") then
    decline(this.name .. " takes complex numbers")
  end
  local row = this:attr("adjoint_a") and 1 or 0
  dense = this:attr("adjoint_b") and Transpose(dense, { 1, 0 }) or dense
  local terms = GatherV2(dense, column(indices, 1 - row), 0) * ExpandDims(values, 1)
  return UnsortedSegmentSum(terms, column(indices, row), GatherV2(int32(shape), row, 0))
end }

-- Sizes and places are computed in int32, which holds those of every dense tensor that a consumer does.
rewrite "SparseReshape" { function(indices, old_shape, new_shape)
  local rank = lib.sizes(new_shape)[1]
  if lib.is_static(old_shape.values) and lib.product(old_shape.values) >= 1 << 31 then
    decline(indices.name .. " is of a tensor with more elements than an int32 counts")
  end
  old_shape, new_shape = int32(old_shape), int32(new_shape)
  local places, count = lib.scattered_rows(old_shape, indices)
  new_shape = SelectV2(Less(new_shape, 0), count // Maximum(Prod(Abs(new_shape), { 0 }), 1), new_shape)
  local columns = {}
  for axis = rank, 2, -1 do
    local size = Maximum(GatherV2(new_shape, axis - 1, 0), 1)
    columns[axis], places = ExpandDims(places % size, 1), places // size
  end
  columns[1] = ExpandDims(places, 1)
  return Cast(rank > 1 and ConcatV2(columns, 1) or columns[1], "int64"), Cast(new_shape, "int64")
end }

-- The entries for the empty rows go to the end, and TopKV2 sorts by row while it keeps the order within each.
rewrite "SparseFillEmptyRows" { function(indices, values, shape, filler)
  local rows, count = column(indices, 0), GatherV2(int32(shape), 0, 0)
  local every = Range(0, count, 1)
  local with_every = ConcatV2({ rows, every }, 0)
  local is_empty = Equal(UnsortedSegmentSum(Fill(Shape(with_every), Constant(1, "int32")), with_every, count), 1)
  local added = int32(Where(is_empty))
  local is_first = Cast(Equal(Range(0, Size(shape), 1), 0), "int32")
  local all = ConcatV2({ int32(indices), added * is_first }, 0)
  local keys = 0 - column(all, 0)
  local _, order = TopKV2(keys, Size(keys))
  local places = UnsortedSegmentSum(Range(0, Size(order), 1), order, Size(order))
  return Cast(GatherV2(all, order, 0), "int64"),
    GatherV2(ConcatV2({ values, flat(filler) }, 0), Minimum(order, Size(rows)), 0), is_empty,
    Cast(lib.first_rows(places, rows), "int64")
end }

rewrite "CTCGreedyDecoder" { function(logits, lengths)
  local blank = this:attr("blank_index") or -1
  local steps = Range(0, lib.size_along(logits, 0), 1)
  local best = Transpose(ArgMax(logits, 2, "int32"), { 1, 0 })
  local is_read = Less(steps, ExpandDims(lengths, 1))
  local is_kept = is_read & NotEqual(best, blank < 0 and lib.size_along(logits, 2) + blank or blank)
  if this:attr("merge_repeated") then
    is_kept = is_kept & (NotEqual(best, GatherV2(best, Maximum(steps - 1, 0), 1)) | Equal(steps, 0))
  end
  local kept, ones = int32(flat(Where(flat(is_kept)))), Cast(is_kept, "int32")
  local items = flat(ExpandDims(Range(0, Size(lengths), 1), 1) + steps * 0)
  local function of_kept(values) return GatherV2(flat(values), kept, 0) end
  local indices = ConcatV2({ ExpandDims(of_kept(items), 1), ExpandDims(of_kept(Cumsum(ones, 1) - 1), 1) }, 1)
  local scores = SelectV2(is_read, Transpose(Max(logits, { 2 }), { 1, 0 }), Constant(0, logits.dtype))
  return Cast(indices, "int64"), Cast(of_kept(best), "int64"),
    Cast(Pack({ Size(lengths), Max(Sum(ones, { 1 }), { 0 }) }), "int64"), -Sum(scores, { 1 }, { keep_dims = true })
end }
