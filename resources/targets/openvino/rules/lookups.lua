-- Segments, sparse tensors, tables and other ops that OpenVINO translates only for their most common use.

local form, ranges = lib.fault_group("openvino-form"), lib.ranges
local rewritten = lib.fault_group("openvino-form", {
  help = "It is rewritten as simpler ops.",
  severity = "unknown",
  unsupported = true,
})

local function is_taken(output) return #output:uses() > 0 or lib.contains(lib.model_outputs(output.node), output) end

form "openvino-segment-ids" {
  ops = "UnsortedSegmentMax",
  where = function(_, ids) return ids.rank ~= 1 or ranges.may_be_negative(ids) end,
  cause = "OpenVINO crashes in an UnsortedSegmentMax on a negative id, and takes the ids only as a vector",
  help = "The fix sends what TensorFlow drops to one more segment, and leaves that out again.",
  severity = "unknown",
  fix = function(x, ids, count)
    count = lib.cast(count, "int32")
    local moved = Maximum(Reshape(lib.cast(ids, "int32"), { -1 }) + 1, 0)
    return GatherV2(UnsortedSegmentMax(lib.as_items(x, ids), moved, count + 1), Range(1, count + 1, 1), 0)
  end,
}

rewritten "openvino-partition-rank" {
  ops = "DynamicPartition",
  where = function(_, partitions) return partitions.rank ~= 1 end,
  cause = "OpenVINO has DynamicPartition only for a vector of partitions",
}

rewritten "openvino-old-reverse" {
  ops = "Reverse",
  where = function(x, flags)
    local function is_set(flag) return flag and flag ~= 0 end
    return #lib.filter(flags.values or {}, is_set) ~= 1 or ranges.exceeds_float32(x)
  end,
  cause = "OpenVINO has Reverse only for one axis, and rounds integers beyond 2^24 in it",
}

rewritten "openvino-old-suppression" {
  ops = "NonMaxSuppression NonMaxSuppressionV2",
  cause = "OpenVINO's {op} drops negative scores, and a box whose overlap equals the threshold",
}

rewritten "openvino-unravel-index" {
  ops = "UnravelIndex",
  where = function(indices) return indices.rank ~= 1 or ranges.exceeds_float32(indices) end,
  cause = "OpenVINO has UnravelIndex only for a vector of indices below 2^24",
}

rewritten "openvino-integer-weights" {
  ops = "Bincount SparseTensorDenseMatMul",
  only = "non-float",
  where = function(...) return lib.any({ select(2, ...) }, ranges.exceeds_float32) end,
  cause = "OpenVINO computes {op} of integers in float32, which is wrong beyond 2^24",
}

rewritten "openvino-fill-empty-rows" {
  ops = "SparseFillEmptyRows",
  where = function(indices) return ((indices.shape or {})[1] or -1) < 1 or is_taken(this:output(3)) end,
  cause = "OpenVINO fails on a SparseFillEmptyRows without entries, and lacks its last output",
}

rewritten "openvino-ctc-scores" {
  ops = "CTCGreedyDecoder",
  where = function() return is_taken(this:output(3)) end,
  cause = "OpenVINO's CTCGreedyDecoder also adds up the scores beyond the end of a sequence",
}

rewritten "openvino-argmax-pool-strides" {
  ops = "MaxPoolWithArgmax",
  where = function(x)
    return not lib.equal(this:attr("ksize"), this:attr("strides")) or ranges.exceeds_float32(x)
  end,
  cause = "OpenVINO takes the window of a MaxPoolWithArgmax for its strides",
}

rewritten "openvino-fake-quant-channels" {
  ops = "FakeQuantWithMinMaxVarsPerChannel",
  where = function(x)
    return this:attr("num_bits") ~= 8 or not lib.is_weight(x) or not this:attr("narrow_range")
  end,
  cause = "OpenVINO can round a {op} to other steps than TensorFlow",
}

form "openvino-sparse-to-dense" (lib.faults.short_sparse_to_dense("OpenVINO"))
form "openvino-resized-list" (lib.faults.list_resized_in_loop("OpenVINO"))
form "openvino-unfilled-table" (lib.faults.unfilled_table("OpenVINO"))

local follows_segment_sum = lib.reaches(lib.predecessors_of, function() return true end,
  function(node) return node.op == "UnsortedSegmentSum" end)

form "openvino-unfolded-selection" {
  ops = "Where",
  where = function(x) return not x.depends_on_inputs and follows_segment_sum(this) end,
  cause = "OpenVINO fails on a Where of constants behind an UnsortedSegmentSum, which it does not fold",
  help = "Export the selected indices as a constant.",
  severity = "unknown",
  runtime_message = "Can not create StaticMemory object",
}
