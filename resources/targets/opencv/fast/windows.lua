-- Ops that pad, join or cut along an axis. On an image that is only looked at in another order, they take its own axes.

local dims, images, views, walk = require "dims", require "images", require "views", require "walk"
local ranges_of = require("strided_slices").ranges_of

-- The view of an image in which each axis has a place to itself, and by axis that place. One of size 1 has none.
local function placed(x)
  local view = walk.is_moved(x) and walk.view(x)
  local layout, places = view and views.is_image(view) and views.layout_of(view), {}
  for _, factor in ipairs(layout and layout.factors or {}) do
    if factor.size ~= view.shape[factor.axis] or factor.size ~= view.sizes[factor.place] then
      return nil
    end
    places[factor.axis] = factor.place
  end
  return layout and view, places
end

local function layout_at(places, shape)
  return views.layout_in_order(shape, 4, function(axis) return places[axis] end)
end

local function result_at(places, image, shape) return views.in_layout(image, layout_at(places, shape), shape) end

local function can_change(view, places, axis)
  return places[axis] and places[axis] > 1 and not views.is_open(view.shape[axis])
end

walk.form("MirrorPad Pad", function(x, paddings)
  local view, places = placed(x)
  if not view or not paddings.values then
    return nil
  end
  local shape, margins = { table.unpack(view.shape) }, { { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 } }
  for axis = 1, #shape do
    local before, after = table.unpack(paddings.values, 2 * axis - 1, 2 * axis)
    if before + after > 0 then
      if not can_change(view, places, axis) then
        return nil
      end
      shape[axis], margins[places[axis]] = shape[axis] + before + after, { before, after }
    end
  end
  return result_at(places, this:add(this.op, { view.tensor, Constant(margins, "int32") }, { mode = this:attr("mode") }),
    shape)
end)

walk.form("ConcatV2", function(...)
  local inputs = { ... }
  local given = table.remove(inputs).values
  local view, places = placed(lib.filter(inputs, placed)[1] or inputs[1])
  local axis = view and given and dims.axis(given[1], view.shape)
  local function is_unfit(x)
    local part = walk.view(x)
    return not part or views.is_constant(part) or views.is_open(part.shape[axis])
      or not lib.equal(dims.with(part.shape, axis, 0), dims.with(view.shape, axis, 0))
  end
  if not axis or not can_change(view, places, axis) or lib.any(inputs, is_unfit) then
    return nil
  end
  local parts, shape = {}, dims.with(view.shape, axis, 0)
  for position, x in ipairs(inputs) do
    local part = walk.view(x)
    parts[position], shape[axis] = views.stored_in(part, layout_at(places, part.shape)), shape[axis] + part.shape[axis]
  end
  return result_at(places, ConcatV2(parts, places[axis] - 1), shape)
end)

walk.form("Split", function(given, x)
  local view, places = placed(x)
  local axis, count = view and given.values and dims.axis(given.values[1], view.shape), this:attr("num_split")
  if axis and can_change(view, places, axis) then
    local shape = dims.with(view.shape, axis, view.shape[axis] // count)
    return table.unpack(lib.map({ Split(places[axis] - 1, view.tensor, { num_split = count }) },
      function(part) return result_at(places, part, shape) end))
  end
end)

-- `ranges` has the first index, the length and the step along each axis.
local function sliced(view, places, ranges)
  local shape, starts, lengths = { table.unpack(view.shape) }, { 0, 0, 0, 0 }, { -1, -1, -1, -1 }
  for axis, range in ipairs(ranges) do
    local first, length, step = table.unpack(range)
    if step ~= 1 or length ~= views.written(shape)[axis] then
      if step ~= 1 or length < 1 or not can_change(view, places, axis) then
        return nil
      end
      shape[axis], starts[places[axis]], lengths[places[axis]] = length, first, length
    end
  end
  return lib.equal(shape, view.shape) and view or result_at(places, Slice(view.tensor, starts, lengths), shape)
end

local function has_static_axes(x) return x.rank > 0 and lib.is_static({ table.unpack(x.shape, 2) }) end

walk.form("Slice", function(x, starts, lengths)
  local view, places = placed(x)
  if view and starts.values and lengths.values and has_static_axes(x) and (x.shape[1] > 0 or starts.values[1] == 0) then
    return sliced(view, places, lib.map(dims.range(1, x.rank), function(axis)
      return { starts.values[axis], this:output(0).shape[axis], 1 }
    end))
  end
end)

-- The last of the steps that a loop has stacked is that step.
local function item_of_stack(x, ranges)
  local stack = lib.producer(x)
  local function is_cut(axis) return ranges[axis][2] ~= x.shape[axis] or ranges[axis][3] ~= 1 end
  return stack.op == "Pack" and stack:attr("axis") == 0 and ranges[1] and ranges[1][2] == 1
    and not lib.any(dims.range(2, #ranges - 1), is_cut) and not lib.is_constant(stack:input(ranges[1][1]))
    and walk.view(stack:input(ranges[1][1]))
end

walk.form("StridedSlice", function(x, starts, stops, steps)
  local result = this:output(0)
  if not (walk.is_moved(x) and starts.values and stops.values and steps.values and result.rank >= 2) then
    return nil
  end
  -- It declines to cut an open axis.
  local is_known, ranges = pcall(ranges_of, x.shape, starts.values, stops.values, steps.values)
  local view, places = placed(x)
  view = is_known and (item_of_stack(x, ranges) or view and sliced(view, places, ranges))
  return view and views.reshaped_as(view, result.shape)
end)

-- A dilated Conv1D takes a sequence apart, and makes it an image of one row only for the convolution. OpenCV has the
-- dilation of an image.
walk.form("BatchToSpaceND", function()
  local found = lib.layer_at(this, "Convolution")
  local given = found and found.parameters
  local view = found and #given.window == 1 and given.pads and walk.view(found.inputs.x)
  if not view or not lib.is_static({ table.unpack(found.inputs.x.shape, 2) }) then
    return nil
  end
  local rate, before, after = given.dilations[1], table.unpack(given.pads)
  local batch, length, channels = table.unpack(view.shape)
  local surplus = -(before + length + after) % rate
  local shape = { batch, before + length + after - (given.window[1] - 1) * rate, given.filters }
  local kernel, bias = ExpandDims(found:weight("kernel"), 0), found:weight("bias")
  local image = images.dilated(views.stored(view, { batch, 1, length, channels }), { 1, rate },
    { 0, 0, before, after + surplus }, function(blocks) return images.convolved(blocks, kernel) end)
  image = bias and image + bias or image
  image = surplus > 0 and Slice(image, { 0, 0, 0, 0 }, { -1, -1, shape[2], -1 }) or image
  return views.reshaped(views.plain(image, { batch, 1, shape[2], shape[3] }), shape)
end)
