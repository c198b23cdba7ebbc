-- What goes into the steps of an unrolled loop, and what comes out. The items of a sequence lie side by side in the
-- rows of one matrix, so that a single layer takes them apart or joins them.

local dims, matrices, views, walk = require "dims", require "matrices", require "views", require "walk"
local product = lib.product

local function has_static_rows(shape) return #shape >= 2 and not views.is_open(product(shape, 2)) end

local function moved(list, from, to)
  local result = { table.unpack(list) }
  table.insert(result, to, table.remove(result, from))
  return result
end

-- By matrix and count. Several nodes may unpack one tensor, each for one item.
local splits = {}

local function split(rows, count)
  splits[rows] = splits[rows] or {}
  splits[rows][count] = splits[rows][count] or { Split(-1, rows, { num_split = count }) }
  return splits[rows][count]
end

walk.form("Unpack", function(x)
  local view = walk.view(x)
  if not view or #view.shape < 3 or views.is_constant(view) then
    return nil
  end
  view = views.transposed(view, moved(dims.range(1, #view.shape), dims.axis(this:attr("axis"), view.shape), 2))
  if not has_static_rows(view.shape) then
    return nil
  end
  local shape = { table.unpack(view.shape) }
  local count = table.remove(shape, 2)
  if count == 1 then
    return views.reshaped(view, shape)
  end
  local sizes = { shape[1], product(shape, 2) }
  local items = split(views.stored(view, { sizes[1], count * sizes[2] }), count)
  return table.unpack(lib.map(items, function(item) return views.reshaped(views.plain(item, sizes), shape) end))
end)

walk.form("Pack", function(...)
  local inputs, first = { ... }, walk.view((...))
  local function is_unfit(x)
    return not walk.view(x) or lib.is_constant(x) or not lib.equal(walk.view(x).shape, first.shape)
  end
  if not first or not has_static_rows(first.shape) or lib.any(inputs, is_unfit) then
    return nil
  end
  local sizes, shape = { first.shape[1], product(first.shape, 2) }, { table.unpack(first.shape) }
  table.insert(shape, 2, #inputs)
  local stack = first
  if #inputs > 1 then
    local rows = matrices.side_by_side(lib.map(inputs, function(x) return views.stored(walk.view(x), sizes) end))
    stack = views.plain(rows, { sizes[1], #inputs * sizes[2] })
  end
  return views.transposed(views.reshaped(stack, shape),
    moved(dims.range(1, #shape), 2, dims.axis(this:attr("axis"), shape)))
end)

local picks_sizes = lib.set("ConcatV2 ExpandDims Identity Pack StridedSlice")

-- The tensor from whose shape the one unknown element of `sizes` is picked.
local function measured_for(sizes)
  local node = sizes.node
  while picks_sizes[node.op] do
    local unknown = lib.filter(node:inputs(), function(input) return not input.values end)
    if #unknown ~= 1 or node.op == "StridedSlice" and unknown[1] ~= node:input(0) then
      return nil
    end
    node = unknown[1].node
  end
  return node.op == "Shape" and walk.view(node:input(0))
end

-- The first state of a recurrent layer with an open batch.
walk.form("Fill", function(sizes, value)
  local result, number = views.of_original(this:output(0)), (value.values or {})[1]
  local source = result and number and has_static_rows(result.shape) and views.is_open(result.shape[1])
    and measured_for(sizes)
  local axis = source and lib.filter(dims.range(1, #source.shape), function(each)
    return source.shape[each] == views.BATCH
  end)[1]
  if axis then
    local rows = views.stored(views.transposed(source, moved(dims.range(1, #source.shape), axis, 1)),
      { views.BATCH, product(source.shape) // views.BATCH })
    local zeros = matrices.zeros_beside(rows, product(result.shape, 2))
    local filled = number == 0 and zeros or zeros + number
    return views.reshaped(views.plain(filled, { views.BATCH, product(result.shape, 2) }), result.shape)
  end
end)
