-- Segments, scatters, suppression, and selections that can be empty.

local form = lib.fault_group("tflite-form")

form "tflite-segment-gaps" {
  ops = "SegmentSum",
  where = function(_, ids)
    local values, last = lib.constant_values(ids), -1
    if not values or ids.dtype ~= "int32" then
      return true
    end
    for _, id in ipairs(values) do
      if id > last + 1 then
        return true
      end
      last = id
    end
  end,
  cause = "TensorFlow Lite fails on a SegmentSum whose ids leave out a segment",
  help = "Unless the ids are int32 constants without a gap, the node is rewritten as an UnsortedSegmentSum.",
  severity = "unknown",
  runtime_message = "delta == 0 || delta == 1 was not true",
  unsupported = true,
}

form "tflite-repeated-scatter" {
  ops = "TensorScatterUpdate",
  where = function(_, indices) return lib.may_repeat(indices) end,
  cause = "TensorFlow Lite adds up the updates of TensorScatterUpdate where an index is repeated",
  help = "TensorFlow's CPU kernel keeps the last update. The fix finds that one for each slice, and gathers it.",
  severity = "unknown",
  fix = lib.updated,
}

lib.fault_at_infinity(form, "tflite-scatter-into-infinity", {
  ops = "TensorScatterAdd TensorScatterUpdate",
  where = function(x) return x.dtype == "float32" and lib.may_be_infinite(x) end,
  cause = "TensorFlow Lite's {op} gives NaN where it writes to an infinity",
  help = "The fix writes a gather, or adds a ScatterNd.",
  fix = function(x, indices, updates)
    if this.op == "TensorScatterUpdate" then
      return lib.updated(x, indices, updates)
    end
    return x + ScatterNd(indices, updates, lib.cast(Shape(x), indices.dtype))
  end,
})

local function corner(boxes, position) return Slice(boxes, { 0, position }, { -1, 1 }) end

-- For sorted keys: how many equal ones come right before each.
local function repeats_before(keys, places)
  local is_first = NotEqual(keys, GatherV2(keys, Maximum(places - 1, 0), 0)) | Equal(places, 0)
  local firsts = Cast(Reshape(Where(is_first), { -1 }), "int32")
  return Cast(places - GatherV2(firsts, Cumsum(Cast(is_first, "int32"), 0) - 1, 0), "float32")
end

-- A box without area overlaps none, not even itself, so the kernel would select it again and again.
local function with_areas(boxes, places)
  local area = (corner(boxes, 2) - corner(boxes, 0)) * (corner(boxes, 3) - corner(boxes, 1))
  local beyond = Max(ConcatV2({ Reshape(Abs(boxes), { -1 }), Constant({ 1 }, "float32") }, 0), { 0 })
  local apart = Reshape(Cast(places, "float32"), { -1, 1 }) * { 0, 2, 0, 2 } + { 2, 0, 3, 1 }
  return SelectV2(Equal(area, 0), apart * beyond, boxes)
end

-- The kernel drops a box that equals a selected one, where soft suppression only lowers its score.
local function all_different(boxes, places)
  local keys, order = TopKV2(Sum(boxes * { 1, 1.618034, 2.718282, 3.141593 }, { 1 }), Size(places))
  local repeats = ScatterNd(Reshape(order, { -1, 1 }), repeats_before(keys, places), Shape(places))
  return boxes + Sum(Abs(boxes), { 1 }, { keep_dims = true }) * Reshape(repeats, { -1, 1 }) * { 0, 0, 2 ^ -23, 0 }
end

-- The kernel gets the boxes in the order of their scores, and scores without ties, since it breaks those at random.
local function suppressed(boxes, scores, most, overlap, lowest, sigma)
  local sorted, order = TopKV2(scores, Size(scores))
  local places, padded = Range(0, Size(scores), 1), { pad_to_max_output_size = true }
  boxes = GatherV2(boxes, order, 0)
  if sigma then
    sorted = sorted - Abs(sorted) * repeats_before(sorted, places) * 2 ^ -23
    local chosen, lowered, count = NonMaxSuppressionV5(with_areas(all_different(boxes, places), places), sorted, most,
      1, lowest, sigma, padded)
    -- A Slice of floats fails as an output where it is empty.
    return GatherV2(order, Slice(chosen, { 0 }, Pack({ count })), 0), count, GatherV2(lowered, Range(0, count, 1), 0)
  end
  local ranks = Cast(Size(scores) - places, "float32") * Cast(Greater(sorted, lowest), "float32")
  -- TensorFlow suppresses above the threshold, and the kernel from it on.
  local chosen, count = NonMaxSuppressionV4(with_areas(boxes, places), ranks, most,
    Minimum(overlap * (1 + 2 ^ -23) + 1e-30, 1), Constant(0.5, "float32"), padded)
  chosen = GatherV2(order, Slice(chosen, { 0 }, Pack({ count })), 0)
  return chosen, count, GatherV2(scores, chosen, 0)
end

fault "padded-suppression" {
  ops = "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
  where = function(boxes)
    local choice = lib.producer(boxes)
    return not (this:attr("pad_to_max_output_size") and choice.op == "SelectV2" and choice:producer(0).op == "Equal")
  end,
  cause = "TensorFlow Lite always pads the result of {op}, and selects a box without area again and again",
  fix = function(boxes, scores, most, overlap, lowest, sigma)
    local is_soft = sigma and lib.values(sigma)[1] > 0
    if not is_soft and ((overlap.values or {})[1] or 0) >= 1 then
      -- Nothing is suppressed, which the kernel cannot do for equal boxes.
      boxes = boxes * 0
    end
    local chosen, count, kept = suppressed(boxes, scores, most, overlap, lowest, is_soft and sigma)
    if this:attr("pad_to_max_output_size") then
      local margins, shape = Reshape(Pack({ 0, most - count }), { 1, 2 }), Pack({ most })
      chosen, kept = Reshape(Pad(chosen, margins), shape), Reshape(Pad(kept, margins), shape)
    end
    local results = ({ { chosen }, { chosen, count }, { chosen, kept, count } })[#this:outputs()]
    local graph = this.graph
    this:replace(table.unpack(results))
    if kept.node.exists then
      graph:sweep({ kept })
    end
  end,
}

local function images_at() return this.op == "Conv2DBackpropInput" and 2 or 0 end

form "tflite-empty-batch" {
  ops = "AvgPool Conv2D Conv2DBackpropInput DepthwiseConv2dNative MaxPool",
  where = function()
    local images = this:input(images_at())
    return ((images.shape or {})[1] or -1) < 0 and lib.may_be_none(images)
  end,
  cause = "TensorFlow Lite crashes in a {op} on an empty batch, and this batch is selected by value",
  help = "A Where or a suppression may select nothing. The fix sends one more image through, and leaves it out again.",
  severity = "unknown",
  -- One more image goes through, and is left out again.
  fix = function(...)
    local inputs, at = { ... }, images_at() + 1
    local images = inputs[at]
    if images.rank ~= 4 then
      decline("the rank of " .. images.name .. " is not known")
    end
    local sizes = { 1, table.unpack(images.shape, 2) }
    local extra = lib.is_static(sizes) and Fill(sizes, Constant(0, images.dtype))
      or Sum(images, { 0 }, { keep_dims = true })
    inputs[at] = ConcatV2({ images, extra }, 0)
    if at > 1 then
      inputs[1] = inputs[1] + { 1, 0, 0, 0 }
    end
    local result = this:add(this.op, inputs, lib.attrs(this))
    return lib.first_rows(result, images)
  end,
}

form "tflite-empty-slice-output" {
  ops = "Slice StridedSlice",
  where = function(_, first, last)
    local result = this:output(0)
    local keeps_an_axis = result.rank > 0 or this.op == "Slice"
      or (this:attr("shrink_axis_mask") + 1) >> ((first.shape or {})[1] or 0) == 0
    return keeps_an_axis and not lib.is_static(result.shape) and lib.is_fetched(result)
      and (lib.may_be_none(first) or lib.may_be_none(last))
  end,
  cause = "TensorFlow Lite fails to give a {op} as an output where it is empty, and this one's length is a count",
  help = "A Where or a suppression may select nothing. The fix ends in a GatherV2, which can be an empty output.",
  severity = "unknown",
  runtime_message = "Invalid tensor size",
  fix = function(...)
    local part = this:add(this.op, { ... }, lib.attrs(this))
    return lib.first_rows(part, part)
  end,
}

form "tflite-empty-branch-output" {
  ops = "Identity",
  beside = "If StatelessIf",
  where = function(x)
    return x.node:is("if") and x.rank > 0 and not lib.is_static(x.shape) and lib.is_fetched(this:output(0))
      and lib.may_be_none(x)
  end,
  cause = "TensorFlow Lite fails to give the result of a branch as an output where it is empty",
  help = "The fix ends in a GatherV2, which can be an empty output.",
  severity = "unknown",
  runtime_message = "Invalid tensor size",
  fix = function(x) this:set_input(0, lib.first_rows(x, x)) end,
}
