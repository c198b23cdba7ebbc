-- An elementwise op computes in the layout of an operand. A broadcast along the last axis is fast only on an image.

local dense, dims, matrices = require "dense", require "dims", require "matrices"
local views, walk = require "views", require "walk"
local product = lib.product

local function is_scalar(view) return views.is_constant(view) and product(view.shape) == 1 end

-- The operands in the rank of the result, and its shape.
local function aligned(inputs)
  local operands, shape = {}, dims.range(1, math.max(this:output(0).rank, 0), 0)
  for position, input in ipairs(inputs) do
    local view = walk.view(input)
    if not view or #view.shape > #shape then
      return nil
    end
    operands[position] = views.reshaped(view, dims.to_rank_of(view.shape, shape))
    for axis, size in ipairs(operands[position].shape) do
      if size > 1 and shape[axis] > 1 and size ~= shape[axis] then
        return nil
      end
      shape[axis] = math.max(shape[axis], size)
    end
  end
  return operands, shape
end

-- That of an image which has the result's shape, or which has one channel and lacks one axis.
local function image_layout_of(view, shape)
  local layout = views.is_image(view) and views.layout_of(view)
  local lacking = lib.filter(dims.range(1, #shape), function(axis) return view.shape[axis] ~= shape[axis] end)
  if not layout or #lacking == 0 then
    return layout
  elseif #lacking == 1 and view.sizes[4] == 1 and not views.is_open(shape[lacking[1]]) then
    local channels = { size = shape[lacking[1]], stride = 1, axis = lacking[1], place = 4 }
    local factors = lib.filter(layout.factors, function(factor) return factor.axis < channels.axis end)
    table.insert(factors, channels)
    return views.layout(table.move(layout.factors, #factors, #layout.factors, #factors + 1, factors), 4)
  end
end

local function fits_all(layout, operands)
  return layout and not lib.any(operands, function(view) return not views.sizes_in(layout, view.shape) end) and layout
end

-- The axes from the first that a constant has become one row, so that the constant is not repeated.
local function layout_for_constants(constants, shape)
  local first = #shape
  for _, view in ipairs(constants) do
    for axis = first, 1, -1 do
      first = view.shape[axis] > 1 and axis or first
    end
  end
  return views.layout_in_order(shape, 2, function(axis) return axis < first and 1 or 2 end)
end

local function own_layout(view) return #view.sizes >= 2 and #view.sizes <= 3 and views.layout_of(view) end

-- Where no operand is an image. The second result is whether smaller operands have to be repeated first.
local function other_layout(computed, constants, operands, shape)
  local whole = lib.filter(computed, function(view) return lib.equal(view.shape, shape) end)
  local own = whole[1] and own_layout(whole[1])
  if #whole == #computed and #constants == 0 then
    return own
  elseif #whole == #computed and fits_all(own, constants) and dense.takes_bias(whole[1].tensor)
    and not lib.any(constants, function(view) return views.sizes_in(own, view.shape)[1] > 1 end) then
    return own
  elseif #shape == 3 and fits_all(views.image_layout(shape), operands) then
    return views.image_layout(shape)
  elseif #whole == #computed then
    return fits_all(layout_for_constants(constants, shape), constants)
  end
  return #constants == 0 and own, true
end

-- By tensor and shapes, since all layers of a transformer take the same mask.
local repetitions = {}

local function repeated(view, shape)
  if lib.equal(view.shape, shape) then
    return view
  end
  local rows = views.stored(view, { view.shape[1], product(view.shape, 2) })
  local key, sizes = table.concat(view.shape, ",") .. " " .. table.concat(shape, ","), { shape[1], product(shape, 2) }
  local made = repetitions[rows] or {}
  repetitions[rows] = made
  made[key] = made[key]
    or matrices.broadcast(rows, views.written(shape), views.written(shape)[1], views.written(view.shape))
  return views.reshaped(views.plain(made[key], sizes), shape)
end

local function can_be_repeated(operands, shape)
  return not views.is_open(product(shape, 2))
    and not lib.any(operands, function(view) return views.is_open(shape[1]) and view.shape[1] == 1 end)
end

local function operand_in(layout, view)
  if is_scalar(view) then
    return #view.sizes == 0 and view.tensor or views.stored(view, {})
  end
  local sizes = views.sizes_in(layout, view.shape)
  local is_vector = views.is_constant(view) and product(sizes) == sizes[#sizes]
  return views.stored_in(view, layout, is_vector and { sizes[#sizes] } or sizes)
end

local function is_convolution(x) return x.node:is("convolution") end

local function computed_in(layout, operands, shape)
  local inputs = lib.map(operands, function(view) return operand_in(layout, view) end)
  if this.op == "BiasAdd" and not (is_convolution(inputs[1]) and lib.equal(inputs[2].shape, { layout.sizes[4] })) then
    return views.in_layout(inputs[1] + inputs[2], layout, shape)
  end
  return views.in_layout(this:add(this.op, inputs, lib.attrs(this)), layout, shape)
end

local function elementwise(...)
  local inputs = { ... }
  local is_moved = lib.any(inputs, walk.is_moved)
  -- A sequence is the only thing that gains from being moved here.
  if not is_moved and this:output(0).rank ~= 3 or not views.of_original(this:output(0))
    or (this:attr("data_format") or "NHWC") ~= "NHWC" then
    return nil
  end
  local operands, shape = aligned(inputs)
  local computed = lib.filter(operands or {}, function(view) return not views.is_constant(view) end)
  if #computed == 0 then
    return nil
  end
  local larger = lib.filter(operands, function(view) return not is_scalar(view) end)
  for _, view in ipairs(computed) do
    local layout = fits_all(image_layout_of(view, shape), larger)
    if layout then
      return computed_in(layout, operands, shape)
    end
  end
  local layout, needs_repeats = other_layout(computed, lib.filter(larger, views.is_constant), larger, shape)
  if not layout or not is_moved and #layout.sizes ~= 4 or needs_repeats and not can_be_repeated(larger, shape) then
    return nil
  end
  return computed_in(layout, needs_repeats and lib.map(operands, function(view)
    return is_scalar(view) and view or repeated(view, shape)
  end) or operands, shape)
end

walk.form_of_family("elementwise", elementwise)
walk.form("AddN BiasAdd ClipByValue", elementwise)
