-- Computed indices, empty selections, and sizes that OpenVINO does not work out.

local doubt = lib.fault_group("openvino-form", { severity = "unknown" })

doubt "openvino-computed-index" {
  ops = "StridedSlice",
  where = function(_, first) return this:attr("shrink_axis_mask") ~= 0 and not lib.is_weight(first) end,
  cause = "OpenVINO can fail on x[i] where the index is computed",
  help = "The fix slices the other axes, and gathers along those with an index.",
  runtime_message = "doesn't have compiled executor",
  fix = function(x, first, last, steps)
    local attrs, entries = lib.attrs(this), lib.sizes(first)[1]
    local indexed, ellipsis = attrs.shrink_axis_mask, this:attr("ellipsis_mask")
    if x.rank < 0 or this:attr("new_axis_mask") ~= 0 then
      decline(this.name .. " adds an axis, or the rank of " .. x.name .. " is not known")
    end
    attrs.begin_mask, attrs.end_mask = this:attr("begin_mask") | indexed, this:attr("end_mask") | indexed
    attrs.shrink_axis_mask = 0
    local is_whole = attrs.begin_mask & attrs.end_mask | ellipsis == (1 << entries) - 1
      and not lib.any(steps.values or { 0 }, function(step) return step ~= 1 end)
    if not is_whole then
      x = StridedSlice(x, first, last, steps, attrs)
    end
    for entry = entries - 1, 0, -1 do
      if indexed >> entry & 1 == 1 then
        local axis = entry + (ellipsis ~= 0 and 1 << entry > ellipsis and this:input(0).rank - entries or 0)
        local index, size = Cast(GatherV2(first, entry, 0), "int32"), GatherV2(Shape(this:input(0)), axis, 0)
        x = GatherV2(x, SelectV2(Less(index, 0), index + size, index), axis)
      end
    end
    return x
  end,
}

local function batch_axes(indices)
  local batch_dims = this:attr("batch_dims")
  return batch_dims + (batch_dims < 0 and indices.rank or 0)
end

doubt "openvino-gather-of-one-batch" {
  ops = "GatherV2",
  where = function(_, indices)
    local count = batch_axes(indices)
    return count > 0 and lib.is_static(indices.shape) and lib.product(indices.shape, 1, count) == 1
  end,
  cause = "OpenVINO can crash in a GatherV2 with batch_dims and a batch of 1",
  help = "With such a batch, the fix needs no batch_dims.",
  fix = function(x, indices, axis)
    local own_sizes = { table.unpack(indices.shape, batch_axes(indices) + 1) }
    return GatherV2(x, Reshape(indices, Constant(own_sizes, "int32", { #own_sizes })), axis)
  end,
}

doubt "openvino-no-axes" {
  ops = "All Any Max Mean Min Prod Sum",
  where = function(x, axes) return x.rank > 0 and lib.equal(axes.shape, { 0 }) end,
  cause = "OpenVINO can fail on a {op} over no axes",
  help = "It changes nothing, and the fix leaves it out.",
  fix = function(x) return x end,
}

local function adds_axes(node)
  local x = node:input(0)
  return (node:is("reshape") or node.op == "StridedSlice" or node.op == "Pack" and #node:inputs() == 1)
    and x.rank < node:output(0).rank and not lib.is_weight(x)
end

local follows_new_axis = lib.reaches(lib.producers_of, function(node) return node.op == "Transpose" end, adds_axes)

doubt "openvino-reduction-behind-new-axis" {
  ops = "All Any EuclideanNorm Max Mean Min Prod Sum",
  where = function(x, axes)
    if not this:attr("keep_dims") or x.rank < 2 then
      return false
    end
    local first = x.rank
    for _, axis in ipairs(axes.values or { 0 }) do
      first = math.min(first, axis % x.rank)
    end
    local is_moved = lib.origin(x).node.op == "Transpose"
    return lib.contains({ table.unpack(x.shape, is_moved and 1 or first + 2) }, 1) and follows_new_axis(this)
  end,
  cause = "OpenVINO can misplace an axis of size 1 that is added just before a {op} with keep_dims",
  help = "The fix reduces without keep_dims, and reshapes.",
  fix = function(x, axes)
    local is_kept = {}
    for position = 1, x.rank do
      is_kept[position] = 1
    end
    for _, axis in ipairs(lib.values(axes)) do
      is_kept[axis % x.rank + 1] = 0
    end
    local kept = Constant(is_kept, "int32")
    return Reshape(this:add(this.op, { x, axes }, { Tidx = axes.dtype }), Shape(x) * kept + (1 - kept))
  end,
}

doubt "openvino-empty-mean" (lib.faults.empty_mean("OpenVINO"))

doubt "openvino-dilated-groups" {
  ops = "Conv2D",
  beside = "SpaceToBatchND",
  where = function(x, kernel)
    local channels = (x.shape or {})[4] or -1
    -- A Conv1D is a Conv2D on one more axis.
    local source = lib.producer(lib.producer(x).op == "ExpandDims" and lib.producer(x):input(0) or x)
    return source.op == "SpaceToBatchND" and kernel.rank == 4 and channels > kernel.shape[3]
  end,
  cause = "OpenVINO can refuse a convolution that is both grouped and dilated",
  help = "`split-grouped-convolutions` gives each group a convolution of its own.",
  repairs = { "split-grouped-convolutions" },
}

doubt "openvino-segment-count-shape" {
  ops = "Reshape",
  where = function(x, sizes) return lib.producer(x).op == "UnsortedSegmentSum" and not lib.is_constant(sizes) end,
  cause = "OpenVINO can fail on the shape that unsorted_segment_mean computes for its counts",
  help = "The fix writes the shape as a constant.",
  fix = function(x) return Reshape(x, Constant(lib.sizes(this:output(0)), "int32")) end,
}

doubt "openvino-constant-branch" {
  ops = "If StatelessIf",
  where = function(predicate)
    return predicate.rank == 0 and predicate.values and lib.any(this:outputs(), lib.is_fetched)
  end,
  cause = "OpenVINO loses the name of an output that comes from a branch with a constant condition",
  help = "The fix gives the output a Reshape of its own.",
  fix = function()
    for _, result in ipairs(this:outputs()) do
      for _, use in ipairs(result:uses()) do
        use.node:set_input(use.input, Reshape(result, Shape(result)))
      end
    end
  end,
}
