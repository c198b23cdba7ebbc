-- A view is a tensor of the original graph, as it lies in a tensor of the new one:
--   tensor, sizes  the one that holds its elements
--   shape          its own sizes
--   factors        its axes in their order, split or joined, each with its `size` and its `stride` in `tensor`
-- Axes count from 1. An open size is a multiple of BATCH, so that it can be multiplied and divided like the others.

local dims, matrices = require "dims", require "matrices"
local product = lib.product

-- A prime that no real size has as a factor.
local BATCH = 2147483647
local views = { BATCH = BATCH }

function views.is_open(size) return size % BATCH == 0 end

-- With -1 for the open one.
function views.written(sizes)
  return lib.map(sizes, function(size) return views.is_open(size) and -1 or size end)
end

local function dense(tensor, sizes, shape)
  local count = product(sizes)
  local factors = { count > 1 and { size = count, stride = 1 } or nil }
  return { tensor = tensor, sizes = sizes, shape = shape, factors = factors }
end

-- Of a tensor that lies as it is.
function views.plain(tensor, sizes) return dense(tensor, sizes, sizes) end

-- Nil unless it is a float32 with at most one open size, and with elements.
function views.of_original(tensor)
  local sizes, count = tensor.shape, 1.0
  for axis, size in ipairs(sizes or {}) do
    sizes[axis] = size < 0 and BATCH or size
    count = count * sizes[axis]
  end
  if sizes and count > 0 and count < BATCH * 2.0 ^ 30 and tensor.dtype == "float32" then
    return views.plain(tensor, sizes)
  end
end

local function joined(factors)
  local result = {}
  for _, factor in ipairs(factors) do
    local last = result[#result]
    if last and last.stride == factor.stride * factor.size then
      last.size, last.stride = last.size * factor.size, factor.stride
    else
      result[#result + 1] = { size = factor.size, stride = factor.stride }
    end
  end
  return result
end

function views.is_plain(view)
  return lib.equal(view.sizes, view.shape) and #joined(view.factors) <= 1
end

function views.is_image(view) return #view.sizes == 4 end

function views.is_constant(view) return lib.is_constant(view.tensor) end

function views.in_memory_order(factors)
  local sorted = { table.unpack(factors) }
  table.sort(sorted, function(a, b) return a.stride > b.stride end)
  return sorted
end

local function reshaped(tensor, sizes) return Reshape(tensor, Constant(views.written(sizes), "int32")) end

local function transposed(tensor, factors)
  local in_memory, sizes, order = views.in_memory_order(factors), {}, {}
  for position, factor in ipairs(in_memory) do
    sizes[position], factor.position = factor.size, position - 1
  end
  for position, factor in ipairs(factors) do
    order[position] = factor.position
  end
  if #sizes > 3 then
    return matrices.transposed(tensor, views.written(sizes), order)
  end
  return Transpose(reshaped(tensor, sizes), order)
end

-- By tensor and form, so that each is made once.
local made = {}

-- A tensor of these sizes with the view's elements, in the order of its own axes.
function views.stored(view, sizes)
  local factors = joined(view.factors)
  if #factors <= 1 and lib.equal(view.sizes, sizes) then
    return view.tensor
  end
  local key = table.concat(sizes, ",")
  for _, factor in ipairs(factors) do
    key = ("%s %d*%d"):format(key, factor.size, factor.stride)
  end
  local forms = made[view.tensor] or {}
  made[view.tensor] = forms
  forms[key] = forms[key] or reshaped(#factors > 1 and transposed(view.tensor, factors) or view.tensor, sizes)
  return forms[key]
end

function views.reshaped(view, shape)
  return { tensor = view.tensor, sizes = view.sizes, shape = shape, factors = view.factors }
end

-- The same for a shape that may have one size of -1. Nil if the elements do not fill it.
function views.reshaped_as(view, given)
  local open, left = nil, product(view.shape)
  for axis, size in ipairs(given) do
    if size < 0 and not open then
      open = axis
    elseif size <= 0 or left % size ~= 0 then
      return nil
    else
      left = left // size
    end
  end
  return (open or left == 1) and views.reshaped(view, open and dims.with(given, open, left) or given) or nil
end

-- Its factors, split so that each lies in one `axis`. Nil if an axis ends inside a factor that it does not divide.
local function by_axis(view)
  local left, backwards = joined(view.factors), {}
  for axis = #view.shape, 1, -1 do
    local size = view.shape[axis]
    while size > 1 do
      local factor = table.remove(left)
      local taken = math.min(size, factor.size)
      if size % taken ~= 0 or factor.size % taken ~= 0 then
        return nil
      elseif taken < factor.size then
        table.insert(left, { size = factor.size // taken, stride = factor.stride * taken })
      end
      table.insert(backwards, 1, { size = taken, stride = factor.stride, axis = axis })
      size = size // taken
    end
  end
  return backwards
end

-- The same elements, and their factors by axis. They are moved if there is no other way.
function views.split(view)
  local factors = by_axis(view)
  if not factors then
    local sizes = { product(view.shape, 1, #view.shape - 1), view.shape[#view.shape] }
    view = dense(views.stored(view, sizes), sizes, view.shape)
    factors = by_axis(view)
  end
  return view, factors
end

-- `order` counts from 1.
function views.transposed(given, order)
  local view, factors = views.split(given)
  local moved, shape = {}, {}
  for position, axis in ipairs(order) do
    shape[position] = view.shape[axis]
    lib.append(moved, lib.filter(factors, function(factor) return factor.axis == axis end))
  end
  return { tensor = view.tensor, sizes = view.sizes, shape = shape, factors = moved }
end

-- With its last two axes swapped.
function views.flipped(view)
  local order = dims.range(1, #view.shape)
  order[#order - 1], order[#order] = #order, #order - 1
  return views.transposed(view, order)
end

-- A layout says how a shape is to lie in a tensor. It has that tensor's `sizes`, and `factors` of which each lies in
-- one `axis` of the shape and in one `place`, which is an axis of the tensor. The strides given here only tell their
-- order within a place.
function views.layout(factors, rank)
  local sizes, own = dims.range(1, rank, 0), {}
  for position, factor in ipairs(factors) do
    own[position] = { size = factor.size, stride = factor.stride, axis = factor.axis, place = factor.place }
  end
  local innermost_first, stride = { table.unpack(own) }, 1
  table.sort(innermost_first, function(a, b) return a.place > b.place or a.place == b.place and a.stride < b.stride end)
  for _, factor in ipairs(innermost_first) do
    factor.stride, stride = stride, stride * factor.size
    sizes[factor.place] = sizes[factor.place] * factor.size
  end
  return { sizes = sizes, factors = own }
end

-- The one that it has. Nil if its axes and those of its tensor do not divide each other.
function views.layout_of(view)
  local given, factors = by_axis(view), {}
  for _, factor in ipairs(given or {}) do
    local top = factor.stride * factor.size
    for place = 1, #view.sizes do
      local bottom = math.max(product(view.sizes, place + 1), factor.stride)
      if bottom < top then
        if top % bottom ~= 0 or bottom % factor.stride ~= 0 then
          return nil
        end
        table.insert(factors, { size = top // bottom, stride = bottom, axis = factor.axis, place = place })
        top = bottom
      end
    end
  end
  return given and { sizes = view.sizes, factors = factors }
end

-- The layout in which the axes keep their order, and `place_of` tells where each goes.
function views.layout_in_order(shape, rank, place_of)
  local factors = {}
  for axis, size in ipairs(shape) do
    factors[#factors + 1] = size > 1 and { size = size, stride = -axis, axis = axis, place = place_of(axis) } or nil
  end
  return views.layout(factors, rank)
end

function views.in_layout(tensor, layout, shape)
  return { tensor = tensor, sizes = layout.sizes, shape = shape, factors = layout.factors }
end

-- The sizes that an operand of this shape has in the layout, where it is broadcast along its axes of size 1. Nil if
-- such an axis shares a place with another.
function views.sizes_in(layout, shape)
  local sizes = dims.range(1, #layout.sizes, 0)
  for _, factor in ipairs(layout.factors) do
    if shape[factor.axis] > 1 then
      sizes[factor.place] = sizes[factor.place] * factor.size
    end
  end
  for place, size in ipairs(sizes) do
    if size ~= 1 and size ~= layout.sizes[place] then
      return nil
    end
  end
  return sizes
end

-- A tensor with the view's elements in that layout.
function views.stored_in(view, layout, sizes)
  local own = lib.filter(layout.factors, function(factor) return view.shape[factor.axis] > 1 end)
  local shape, positions = {}, {}
  for position, factor in ipairs(own) do
    shape[position], positions[factor] = factor.size, position
  end
  local order = lib.map(views.in_memory_order(own), function(factor) return positions[factor] end)
  return views.stored(views.transposed(views.reshaped(view, shape), order), sizes or layout.sizes)
end

local FEWEST_ROWS_OF_IMAGE = 4

-- The layout of an image of one column, whose channels are the last axis. Nil where that is not worth it.
function views.image_layout(shape)
  local factors = {}
  for axis, size in ipairs(shape) do
    local place = axis == #shape and 4 or axis == 1 and #shape > 2 and 1 or 2
    if views.is_open(size) and place == 2 then
      table.insert(factors, { size = BATCH, stride = 0, axis = axis, place = 1 })
      size = size // BATCH
    end
    factors[#factors + 1] = size > 1 and { size = size, stride = -axis, axis = axis, place = place } or nil
  end
  local layout = views.layout(factors, 4)
  local is_open_in_front = not views.is_open(product(shape, 2))
  return layout.sizes[2] >= FEWEST_ROWS_OF_IMAGE and is_open_in_front and layout or nil
end

return views
