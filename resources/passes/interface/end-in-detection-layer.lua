pass = {
  name = "end-in-detection-layer", title = "End in the target's detection layer",
  summary = "Replace the box decoding and suppression of an SSD by DetectionOutput of OpenCV, or by "
    .. "TFLite_Detection_PostProcess. The outputs keep their names and layout.",
  exactness = "conditional",
  condition = "only this target runs the result, and detections with equal scores may change places",
  models = "tensorflow",
  -- The repairs would rewrite the suppression beyond recognition.
  first = true,
  parameters = {
    { name = "min_score", kind = "number", help = "drop detections with a lower score, which is faster" },
    { name = "top_k", kind = "number", help = "for OpenCV: suppress among only so many boxes of each class" },
    { name = "native", kind = "boolean", help = "for OpenCV: end in the layer's own rows of seven values" },
  },
}

-- A probability is above this, unless it has underflowed. Rows without a detection can then be told by their score.
local SMALLEST = 1e-30

local function columns_of(matrix, first, count)
  return Slice(matrix, { 0, first }, { -1, count })
end

-- A row for each anchor, from value(centre, size, axis), which gives the columns for one axis.
local function by_anchor(tail, width, value)
  local values = {}
  for anchor = 0, tail.anchor_count - 1 do
    for axis = 1, 2 do
      local side = tail.window and tail.window[axis] or 1
      local at = 4 * anchor + axis
      local first, second = value(tail.anchors[at] / side, tail.anchors[at + 2] / side, axis)
      values[width * anchor + axis] = first
      if second then
        values[width * anchor + axis + 2] = second
      end
    end
  end
  return values
end

-- The low corners and the sizes of the boxes within the image.
local function clipped_boxes(tail)
  local function constant(value) return Constant(by_anchor(tail, 2, value), "float32", { tail.anchor_count, 2 }) end
  local codes = Reshape(tail.codes, { tail.anchor_count, 4 })
  local centres = columns_of(codes, 0, 2) * constant(function(_, size, axis) return size / tail.scales[axis] end)
    + constant(function(centre) return centre end)
  local halves = Exp(columns_of(codes, 2, 2) * constant(function(_, _, axis) return 1 / tail.scales[axis + 2] end))
    * constant(function(_, size) return size / 2 end)
  local lows = lib.clip(centres - halves, 0, 1)
  return lows, lib.clip(centres + halves, 0, 1) - lows
end

-- Either layer can skip a first column. Neither drops a box without area, so that gets scores of 0.
local function scores_for_layer(tail, sizes)
  local scores, count = Reshape(tail.scores, { tail.anchor_count, tail.column_count }), tail.column_count
  if tail.first_column > 1 or tail.first_column + tail.class_count < count then
    scores, count = columns_of(scores, tail.first_column, tail.class_count), tail.class_count
  end
  if tail.drops_empty then
    scores = scores * Sign(columns_of(sizes, 0, 1) * columns_of(sizes, 1, 1))
  end
  return scores, count
end

-- These two return the fields of the detections, as matrices with a row for each, and zeros in the rest.

local function end_for_tflite(tail, parameters)
  if parameters.native or parameters.top_k then
    decline("native and top_k are for OpenCV")
  end
  local count, scales, codes, anchors, lows, sizes = tail.anchor_count, tail.scales, tail.codes, nil, nil, nil
  if tail.clips_first or tail.drops_empty then
    lows, sizes = clipped_boxes(tail)
  end
  -- The op does not clip, so it gets the clipped boxes as codes against anchors of size 1.
  if tail.clips_first then
    codes, scales = ConcatV2({ lows + sizes * 0.5, Log(Maximum(sizes, SMALLEST)) }, 1), { 1, 1, 1, 1 }
    anchors = by_anchor(tail, 4, function() return 0, 1 end)
  end
  anchors = anchors or by_anchor(tail, 4, function(centre, size) return centre, size end)
  local scores, columns = scores_for_layer(tail, sizes)
  local boxes, classes, best = TFLite_Detection_PostProcess(Reshape(codes, { 1, count, 4 }),
    Reshape(scores, { 1, count, columns }), Constant(anchors, "float32", { count, 4 }), {
      num_classes = tail.class_count, max_detections = tail.total, detections_per_class = tail.per_class,
      max_classes_per_detection = 1, use_regular_nms = true, nms_iou_threshold = tail.overlap,
      nms_score_threshold = tail.least_score,
      y_scale = scales[1], x_scale = scales[2], h_scale = scales[3], w_scale = scales[4],
    })
  boxes = Reshape(boxes, { tail.total, 4 })
  return { boxes = tail.window and lib.clip(boxes, 0, 1) or boxes, class = Reshape(classes, { tail.total, 1 }),
    score = Reshape(best, { tail.total, 1 }), first_class = 0 }
end

local function detection_output(tail, parameters)
  if tail.per_class < math.min(tail.total, tail.anchor_count) then
    decline(("it keeps %d boxes of a class and %d in all, and DetectionOutput has no limit for one class")
      :format(tail.per_class, tail.total))
  elseif parameters.top_k then
    exactness("lossy", ("only the best %d boxes of each class are candidates"):format(parameters.top_k))
  end
  local count = tail.anchor_count
  local scores, columns = scores_for_layer(tail, tail.drops_empty and select(2, clipped_boxes(tail)))
  local anchors = by_anchor(tail, 4, function(centre, size) return centre - size / 2, centre + size / 2 end)
  local function variances(_, _, axis) return 1 / tail.scales[axis], 1 / tail.scales[axis + 2] end
  lib.append(anchors, by_anchor(tail, 4, variances))
  -- A host that reads the rows itself takes x first, and TensorFlow's boxes have y first.
  local is_transposed = parameters.native and not tail.is_swapped or false
  for at = 1, is_transposed and #anchors or 0, 2 do
    anchors[at], anchors[at + 1] = anchors[at + 1], anchors[at]
  end
  return DetectionOutput(Reshape(tail.codes, { 1, 4 * count }), Reshape(scores, { 1, count * columns }),
    Constant(anchors, "float32", { 1, 2, 4 * count }), {
      num_classes = columns, background_label_id = columns > tail.class_count and 0 or columns, share_location = true,
      code_type = "CENTER_SIZE", loc_pred_transposed = is_transposed, clip = tail.clips_first or false,
      confidence_threshold = lib.next_float32(tail.least_score, -1), nms_threshold = tail.overlap,
      top_k = parameters.top_k or -1, keep_top_k = tail.total, group_by_classes = false,
    }), columns - tail.class_count
end

local function end_for_opencv(tail, parameters)
  local rows, first_class = detection_output(tail, parameters)
  rows = Reshape(rows, { tail.total, 7 })
  local boxes = columns_of(rows, 3, 4)
  return { boxes = tail.window and not tail.clips_first and lib.clip(boxes, 0, 1) or boxes,
    class = columns_of(rows, 1, 1), score = columns_of(rows, 2, 1), first_class = first_class }
end

-- Runs of columns that are the four sides of the boxes in their order stay together.
local function pieces_of(tail, fields, columns)
  local pieces, position = {}, 1
  while columns[position] do
    local column, width = columns[position], 1
    while column.field == 1 and width < 4 and (columns[position + width] or {}).field == width + 1 do
      width = width + 1
    end
    local piece = fields[column.field] or width == 4 and fields.boxes
      or columns_of(fields.boxes, column.field - 1, width)
    local scales, offsets, paddings = {}, {}, {}
    for nth = 1, width do
      local each = columns[position + nth - 1]
      local side = tail.window and type(each.field) == "number" and tail.window[(each.field - 1) % 2 + 1] or 1
      scales[nth], paddings[nth] = each.scale * side, each.padding
      offsets[nth] = each.offset - each.padding - (each.field == "class" and fields.first_class or 0)
    end
    local function any_but(values, neutral) return lib.any(values, function(value) return value ~= neutral end) end
    piece = any_but(scales, 1) and piece * scales or piece
    piece = any_but(offsets, 0) and piece + Sign(fields.score) * offsets or piece
    pieces[#pieces + 1], position = any_but(paddings, 0) and piece + paddings or piece, position + width
  end
  return pieces
end

local function as_before(tail, fields, form)
  local function count() return Sum(Sign(fields.score), { 0 }, { keep_dims = true }) end
  if not form.columns then
    return Reshape(count(), form.shape)
  end
  local pieces, shape = pieces_of(tail, fields, form.columns), { table.unpack(form.shape) }
  local rows = #pieces > 1 and ConcatV2(pieces, 1) or pieces[1]
  if not form.is_padded then
    rows = GatherV2(rows, Range(0, Cast(Reshape(count(), Constant({}, "int32")), "int32"), 1), 0)
    shape[#shape > 1 and shape[1] == 1 and 2 or 1] = -1
  elseif form.rows > tail.total then
    local rest = {}
    for at = 0, (form.rows - tail.total) * form.width - 1 do
      rest[at + 1] = form.columns[at % form.width + 1].padding
    end
    rows = ConcatV2({ rows, Constant(rest, "float32", { form.rows - tail.total, form.width }) }, 0)
  end
  return Reshape(rows, Constant(shape, "int32"))
end

-- The results of an inlined call would keep each other, and so the old tail.
local function before_calls(tensor)
  while tensor.node.op == "IdentityN" or tensor.node.op == "Identity" do
    tensor = tensor.node:input(tensor.index)
  end
  return tensor
end

-- The outputs' nodes keep their names.
local function replace_outputs(tail, values)
  local is_done, loosened = {}, {}
  for _, output in ipairs(tail.outputs) do
    local node, inputs, types = output.node, {}, {}
    for position, each in ipairs(is_done[node] and {} or node:outputs()) do
      local is_kept = node.op == "IdentityN" and not lib.contains(tail.outputs, each)
      inputs[position] = values[each] or is_kept and before_calls(each) or Constant(0, each.dtype)
      types[position] = each.dtype
    end
    if not is_done[node] then
      is_done[node] = true
      lib.append(lib.append(loosened, node:inputs()), node:controls())
      node:become(#inputs > 1 and "IdentityN" or "Identity", inputs, { T = #inputs > 1 and types or types[1] })
      for _, control in ipairs(node:controls()) do
        node:remove_control(control)
      end
    end
  end
  tail.graph:sweep(loosened)
end

local function flatten(graph)
  if not lib.any(graph:graphs(), function(each) return #lib.suppressions(each) > 0 end) then
    decline("it has no non-max suppression")
  end
  for _, input in ipairs(graph:inputs()) do
    local shape = input:output(0).shape or { -1, -1, -1, -1 }
    if #shape == 4 and shape[1] ~= 1 then
      decline(("the layer takes one image at a time; give %s a batch of 1 with --input-shape"):format(input.name))
    end
  end
  if graph.has_object_graph or #graph:nodes_that_are("variable") > 0 then
    graph:freeze_all_signatures()
  end
  graph:keep_only(graph:outputs())
  lib.inline_calls(graph, true)
  lib.unroll_loops(graph)
  graph:keep_only(graph:outputs())
  graph:refresh()
end

local function describe(tail, layer)
  print(("%s: %d anchors, %d classes, scales %g %g %g %g, scores from %g, IoU %g, %d of a class and %d in all, %s")
    :format(layer, tail.anchor_count, tail.class_count, tail.scales[1], tail.scales[2], tail.scales[3], tail.scales[4],
      tail.least_score, tail.overlap, tail.per_class, tail.total,
      not tail.window and "not clipped" or tail.clips_first and "clipped first" or "clipped afterwards"))
  if tail.drops_empty and not tail.drops_first then
    exactness("conditional", "no box that lies wholly outside the image displaces another")
  end
  for _, output in ipairs(tail.others) do
    exactness("lossy", ("the layer has nothing for the output %s, which is removed"):format(output.name))
  end
end

function run(graph, parameters)
  local is_opencv = graph:signature("DetectionOutput") ~= nil
  if not (is_opencv or graph:signature("TFLite_Detection_PostProcess")) then
    decline(("the target %s has no detection layer, as opencv and tflite do"):format(graph.target))
  end
  flatten(graph)
  local tail = lib.read_detector(graph)
  if tail.overlap <= 0 then
    decline("the layer takes no IoU threshold of 0")
  elseif (parameters.min_score or 0) > tail.least_score then
    exactness("lossy", ("detections with a score below %g are lost"):format(parameters.min_score))
  end
  tail.least_score = math.max(tail.least_score, parameters.min_score or 0, SMALLEST)
  describe(tail, is_opencv and "DetectionOutput" or "TFLite_Detection_PostProcess")
  lib.beside(tail.scores.node)
  if is_opencv and parameters.native then
    local rows = detection_output(tail, parameters)
    rows.node.name = graph:find("detection_out") and rows.node.name or "detection_out"
    graph:keep_only({ rows })
    return graph:end_signatures_at({ rows })
  end
  local fields, values = (is_opencv and end_for_opencv or end_for_tflite)(tail, parameters), {}
  for _, form in ipairs(tail.forms) do
    if is_opencv and not form.is_padded then
      decline(form.tensor.name .. " has a row for each detection, and sizes are fixed in OpenCV; add native=true")
    end
    local value = as_before(tail, fields, form)
    values[form.tensor] = form.tensor.dtype == "float32" and value or Cast(value, form.tensor.dtype)
  end
  local kept = lib.filter(graph:outputs(), function(output) return not lib.contains(tail.others, output) end)
  replace_outputs(tail, values)
  graph:sweep({ fields.class })
  for _, output in ipairs(graph:drop_from_signatures(tail.others) and {} or tail.others) do
    if #output.node:outputs() > 1 then
      decline("the layer has nothing for " .. output.name .. ", which shares its node with other outputs")
    end
  end
  graph:keep_only(kept)
end
