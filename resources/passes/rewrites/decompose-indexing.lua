pass = {
  name = "decompose-indexing", title = "Decompose ops that pick and scatter",
  summary = "Decompose CropAndResize, LinSpace, SegmentSum and some suppressions into simpler ops.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

rewrite "NonMaxSuppression NonMaxSuppressionV2" { dtypes = { "float32" }, function(boxes, scores, most, overlap)
  overlap = overlap or Constant(this:attr("iou_threshold"), "float32")
  return NonMaxSuppressionV3(boxes, scores, most, overlap, Constant(-lib.LARGEST_FLOAT, "float32"))
end }

rewrite "SegmentSum" { function(x, ids)
  return UnsortedSegmentSum(x, lib.cast(ids, "int32"), lib.segment_count(ids))
end }

-- x * size + y with one rounding, as TensorFlow's kernel has it. Both halves of x give exact products.
local function multiplied_and_added(x, size, y)
  local scaled = x * 4096 + x
  local upper = scaled - (scaled - x)
  local product = upper * size
  local sum = product + y
  local taken = sum - product
  return sum + ((product - (sum - taken)) + (y - taken) + (x - upper) * size)
end

-- Where each pixel of each crop lies along one axis of the image, as [boxes, count].
local function places_of(boxes, axis, last, count)
  local from, to = Slice(boxes, { 0, axis }, { -1, 1 }), Slice(boxes, { 0, axis + 2 }, { -1, 1 })
  if count == 1 then
    return (from + to) * 0.5 * last
  end
  -- A last bit decides whether a box that ends at the edge lies inside. So no product may be fused with a sum, and
  -- the quotient is corrected, since a consumer may multiply by the reciprocal.
  local function rounded(product) return Maximum(product, -lib.LARGEST_FLOAT) end
  local length = rounded((to - from) * last)
  local step = rounded(length / (count - 1))
  step = step - multiplied_and_added(step, count - 1, -length) / (count - 1)
  return multiplied_and_added(from, last, rounded(step * Cast(Range(0, count, 1), "float32")))
end

rewrite "CropAndResize" { function(images, boxes, image_of_box, crop_size)
  local counts, shape, sizes, places, is_inside = lib.values(crop_size), Shape(images), {}, {}, nil
  for axis = 1, 2 do
    sizes[axis] = GatherV2(shape, axis, 0)
    local last, layout = Cast(sizes[axis] - 1, "float32"), { -1, 1, 1 }
    layout[axis + 1] = counts[axis]
    local place = Reshape(places_of(boxes, axis - 1, last, counts[axis]), layout)
    local fits = GreaterEqual(place, 0) & LessEqual(place, last)
    places[axis], is_inside = Minimum(Maximum(place, 0), last), is_inside and is_inside & fits or fits
  end
  local channels = (images.shape or {})[4] or -1
  local pixels = Reshape(images, channels > 0 and { -1, channels } or Pack({ -1, GatherV2(shape, 3, 0) }))
  local first_row = Reshape(image_of_box, { -1, 1, 1 }) * sizes[1]
  local function pixel(row, column)
    local found = GatherV2(pixels, (first_row + Cast(row, "int32")) * sizes[2] + Cast(column, "int32"), 0)
    return images.dtype == "float32" and found or Cast(found, "float32")
  end
  local function between(place, value_at)
    local before = value_at(Floor(place))
    return before + (value_at(Ceil(place)) - before) * ExpandDims(place - Floor(place), -1)
  end
  local crops
  if this:attr("method") == "nearest" then
    crops = pixel(Floor(places[1] + 0.5), Floor(places[2] + 0.5))
  else
    crops = between(places[1], function(row)
      return between(places[2], function(column) return pixel(row, column) end)
    end)
  end
  return SelectV2(ExpandDims(is_inside, -1), crops, this:attr("extrapolation_value"))
end }

rewrite "LinSpace" { dtypes = floats, function(start, stop, count)
  local steps = Cast(count, "int32")
  return Cast(Range(0, steps, 1), start.dtype) * ((stop - start) / Cast(Maximum(steps - 1, 1), start.dtype)) + start
end }

-- The best `total` of what a suppression for each class leaves of one image. Empty places hold zeros. As in
-- TensorFlow, a place that a class leaves empty has the score and the class -1, and so comes before a lower score.
local function best_of_classes(boxes, scores, sizes, most, total, overlap, lowest)
  local chosen, kept, counts = {}, {}, {}
  for class = 0, sizes.classes - 1 do
    local own_scores, variant = GatherV2(scores, class, 1), sizes.variants > 1 and class or 0
    local places, count = NonMaxSuppressionV4(GatherV2(boxes, variant, 1), own_scores, most, overlap, lowest,
      { pad_to_max_output_size = true })
    local is_taken = Less(Range(0, most, 1), count)
    places = SelectV2(is_taken, places, Constant(0, "int32"))
    table.insert(chosen, SelectV2(is_taken, places * sizes.variants + variant, Constant(-1, "int32")))
    table.insert(kept, SelectV2(is_taken, GatherV2(own_scores, places, 0), -1))
    table.insert(counts, count)
  end
  local best, order = TopKV2(Reshape(Pack(kept), { -1 }), total)
  local count = Minimum(Sum(Pack(counts), { 0 }), total)
  local is_taken = Less(Range(0, total, 1), count)
  local places = GatherV2(Reshape(Pack(chosen), { -1 }), order, 0)
  local corners, has_box = GatherV2(Reshape(boxes, { -1, 4 }), Maximum(places, 0), 0), GreaterEqual(places, 0)
  if this:attr("clip_boxes") then
    corners = Maximum(Minimum(corners, 1), 0)
  end
  return SelectV2(Reshape(is_taken & has_box, { -1, 1 }), corners, 0), SelectV2(is_taken, best, 0),
    SelectV2(is_taken, SelectV2(has_box, Cast(order // most, "float32"), -1), 0), count
end

rewrite "CombinedNonMaxSuppression" { function(boxes, scores, most_per_class, most_in_all, overlap, lowest)
  local shape = lib.sizes(boxes, 1)
  local sizes = { variants = shape[3], classes = lib.sizes(scores, 1)[3] }
  local most, places = math.min(lib.values(most_per_class)[1], shape[2]), lib.values(most_in_all)[1]
  if this:attr("pad_per_class") then
    places = math.min(places, lib.values(most_per_class)[1] * sizes.classes)
  end
  local total, results = math.min(places, most * sizes.classes), { {}, {}, {}, {} }
  for image = 0, shape[1] - 1 do
    local own = { best_of_classes(GatherV2(boxes, image, 0), GatherV2(scores, image, 0), sizes, most, total, overlap,
      lowest) }
    for position, result in ipairs(own) do
      table.insert(results[position], result)
    end
  end
  local margins = { { 0, 0 }, { 0, places - total } }
  return Pad(Pack(results[1]), { margins[1], margins[2], { 0, 0 } }), Pad(Pack(results[2]), margins),
    Pad(Pack(results[3]), margins), Pack(results[4])
end }
