-- Products, reductions and Softmax, which take some axes together.

local dims, images, views, walk = require "dims", require "images", require "views", require "walk"
local product = lib.product

-- The layout of a matrix that has the last axis as its columns. The rows stay in the order in which they lie.
local function as_rows(given)
  local view, factors = views.split(given)
  for position, factor in ipairs(factors) do
    factors[position].place = factor.axis == #view.shape and 2 or 1
  end
  return view, views.layout(factors, 2)
end

-- The view's own, if it is an image of several pixels whose channels are its last axis.
local function layout_of_pixels(view)
  local layout = views.is_image(view) and view.sizes[2] * view.sizes[3] > 1 and views.layout_of(view)
  local function is_misplaced(factor) return (factor.axis == #view.shape) ~= (factor.place == 4) end
  return layout and not lib.any(layout.factors, is_misplaced) and layout
end

-- The kernel's rows follow the order in which the columns lie, so that the data need not move.
local function times_kernel(view, kernel)
  local layout, rank, filters = layout_of_pixels(view), #view.shape, kernel.shape[2]
  if not layout then
    view, layout = as_rows(view)
  end
  local last, kept, summed = #layout.sizes, {}, {}
  for _, factor in ipairs(layout.factors) do
    if factor.place == last then
      table.insert(summed, { size = factor.size, stride = factor.stride, axis = 1, place = 1 })
    else
      table.insert(kept, factor)
    end
  end
  if filters > 1 then
    table.insert(summed, { size = filters, stride = 1, axis = 2, place = 2 })
    table.insert(kept, { size = filters, stride = 1, axis = rank, place = last })
  end
  local x = views.stored_in(view, layout)
  local weights = views.stored_in(kernel, views.layout(summed, 2), dims.to_rank_of(kernel.shape, layout.sizes))
  return views.in_layout(last == 4 and images.convolved(x, weights) or MatMul(x, weights), views.layout(kept, last),
    dims.with(view.shape, rank, filters))
end

local function as_stack(view)
  local rank = #view.shape
  return { product(view.shape, 1, rank - 2), view.shape[rank - 1], view.shape[rank] }
end

local function product_of_stacks(left, right)
  local shape = dims.with(left.shape, #left.shape, right.shape[#right.shape])
  local stack = BatchMatMul(views.stored(left, as_stack(left)), views.stored(right, as_stack(right)))
  return views.reshaped(views.plain(stack, as_stack({ shape = shape })), shape)
end

local function operand(x, flag)
  local view = walk.view(x)
  if not view or #view.shape < 2 then
    return nil
  end
  return this:attr(flag) and views.flipped(view) or view
end

walk.form("BatchMatMul BatchMatMulV2 MatMul", function(a, b)
  local is_matrix = this.op == "MatMul"
  if is_matrix and not walk.is_moved(a) then
    return nil
  end
  local left = operand(a, is_matrix and "transpose_a" or "adj_x")
  local right = operand(b, is_matrix and "transpose_b" or "adj_y")
  if not left or not right or views.is_constant(left) or #right.shape > #left.shape then
    return nil
  end
  local stack = as_stack(right)
  if views.is_constant(right) then
    return stack[1] == 1 and stack[2] == left.shape[#left.shape]
      and times_kernel(left, views.reshaped(right, { stack[2], stack[3] }))
  end
  local function has_static_matrices(view) return not views.is_open(product(view.shape, #view.shape - 1)) end
  return #left.shape > 2 and lib.same_sizes(left.shape, right.shape, 2) and has_static_matrices(left)
    and has_static_matrices(right) and product_of_stacks(left, right)
end)

walk.form("Softmax", function(x)
  if walk.is_moved(x) and x.shape[x.rank] > 0 then
    local view, layout = as_rows(walk.view(x))
    return views.in_layout(Softmax(views.stored_in(view, layout)), layout, view.shape)
  end
end)

-- The axes of an image that the reduction takes as a whole, if they are its rows and columns or its channels.
local function reduced_places(layout, left)
  local sizes = layout and views.sizes_in(layout, left)
  if not sizes or sizes[1] ~= layout.sizes[1] then
    return nil
  elseif sizes[2] * sizes[3] == 1 and sizes[4] == layout.sizes[4] then
    return { 1, 2 }
  end
  return this.op ~= "Max" and lib.equal(sizes, dims.with(layout.sizes, 4, 1)) and not views.is_open(layout.sizes[4])
    and { 3 } or nil
end

walk.form("Max Mean Sum", function(x, given)
  local view, axes = walk.view(x), given.values
  if not view or not axes or this:output(0).rank < 2 or views.is_constant(view)
    or x.rank == 4 and not walk.is_moved(x) then
    return nil
  end
  local left, is_reduced, shape = { table.unpack(view.shape) }, {}, {}
  for _, axis in ipairs(axes) do
    left[dims.axis(axis, left)], is_reduced[dims.axis(axis, left)] = 1, true
  end
  for axis, size in ipairs(left) do
    shape[#shape + 1] = (this:attr("keep_dims") or not is_reduced[axis]) and size or nil
  end
  local layout = views.is_image(view) and views.layout_of(view)
  if not reduced_places(layout, left) then
    layout = views.image_layout(view.shape)
  end
  local places = reduced_places(layout, left)
  if not places then
    return nil
  end
  local kept = views.layout(lib.filter(layout.factors, function(factor) return not is_reduced[factor.axis] end), 4)
  local is_matrix = #places == 2 and not this:attr("keep_dims")
  if is_matrix then
    kept.sizes = { kept.sizes[1], kept.sizes[4] }
  end
  local inputs = { views.stored_in(view, layout), Constant(places, "int32") }
  return views.in_layout(this:add(this.op, inputs, { keep_dims = not is_matrix }), kept, shape)
end)
