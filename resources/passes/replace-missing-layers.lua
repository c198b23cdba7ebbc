pass = {
  name = "replace-missing-layers",
  summary = "Spell ops that Model Optimizer has no layer for with ops that it converts.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op" },
}

local function scalar(node, value)
  return node:constant(node:output(0).dtype, {}, value)
end

local function integer(node, value)
  return node:constant("int32", {}, value)
end

local function vector(node, values)
  return node:constant("int32", { #values }, values)
end

local function range(node, first, count)
  return node:add("Range", { integer(node, first), integer(node, first + count), integer(node, 1) })
end

local function require_floats(node, tensor)
  if not tensor.dtype:find("float") then
    decline(node.name .. " takes " .. tensor.dtype .. ", and its replacement is right for floats only")
  end
end

local function sizes_of(node, tensor)
  local shape = tensor.shape
  if not shape or math.min(0, table.unpack(shape)) < 0 then
    decline("the sizes around " .. node.name .. " are not known")
  end
  return shape
end

local function product(sizes, last)
  local count = 1
  for axis = 1, last or #sizes do
    count = count * sizes[axis]
  end
  return count
end

local function values_of(node, tensor)
  return tensor.values or decline(node.name .. " takes " .. tensor.name .. ", whose values are not known")
end

local function negated(node, x)
  require_floats(node, x)
  return node:add("Neg", { x })
end

-- From 2^53 on every float is whole. Clamping there keeps infinities from becoming NaN.
local function floor(node, x)
  require_floats(node, x)
  local limit = x.dtype == "float16" and 2 ^ 11 or 2 ^ 53
  local clamped = node:add("Minimum", { node:add("Maximum", { x, scalar(node, -limit) }), scalar(node, limit) })
  return node:add("Sub", { x, node:add("FloorMod", { clamped, scalar(node, 1) }) })
end

local function filled(node, shape, value)
  return node:add("Fill", { shape, value }, { T = value.dtype, index_type = shape.dtype })
end

-- Moves every block-th element of an axis to an entry of the batch of its own, or back. The sizes are those without.
local function move_blocks(node, x, sizes, blocks, to_batch)
  local split, order, ahead = { sizes[1] }, {}, {}
  for axis = 2, #sizes do
    split[#split + 1] = sizes[axis] // (blocks[axis - 1] or 1)
    order[#order + 1] = #split - 1
    if blocks[axis - 1] then
      split[#split + 1] = blocks[axis - 1]
      ahead[#ahead + 1] = #split - 1
    end
  end
  ahead[#ahead + 1] = 0
  order = table.move(order, 1, #order, #ahead + 1, ahead)
  local moved, back = {}, {}
  for place, axis in ipairs(order) do
    moved[place], back[axis + 1] = split[axis + 1], place - 1
  end
  local parts = node:add("Reshape", { x, vector(node, to_batch and split or moved) })
  parts = node:add("Transpose", { parts, vector(node, to_batch and order or back) })
  return node:add("Reshape", { parts, vector(node, to_batch and node:output(0).shape or sizes) })
end

-- Sizes with a margin on both sides of the axes after the first, and those margins for all axes.
local function with_margins(sizes, margins)
  local all = {}
  for axis = 1, #sizes do
    all[2 * axis - 1], all[2 * axis] = margins[2 * axis - 3] or 0, margins[2 * axis - 2] or 0
    sizes[axis] = sizes[axis] + all[2 * axis - 1] + all[2 * axis]
  end
  return sizes, all
end

-- By op: a tensor that equals its result.
local spelled = { Floor = floor }

function spelled.Snapshot(_, x)
  return x
end

function spelled.Ceil(node, x)
  return negated(node, floor(node, negated(node, x)))
end

function spelled.ClipByValue(node, x, lowest, highest)
  return node:add("Maximum", { node:add("Minimum", { x, highest }), lowest })
end

function spelled.IsFinite(node, x)
  return node:add("Less", { node:add("Abs", { x }), node:constant(x.dtype, {}, math.huge) })
end

function spelled.IsInf(node, x)
  return node:add("Equal", { node:add("Abs", { x }), node:constant(x.dtype, {}, math.huge) })
end

function spelled.IsNan(node, x)
  return node:add("NotEqual", { x, x })
end

function spelled.Inv(node, x)
  return node:add("Reciprocal", { x })
end

-- Past 2, 1 - erf(x) loses its digits. There eight terms of a continued fraction give five of them.
function spelled.Erfc(node, x)
  exactness("lossy", "Erfc is approximated, to about 6e-6 of its value")
  local fraction = x
  for term = 8, 1, -1 do
    fraction = node:add("Add", { x, node:add("RealDiv", { scalar(node, term / 2), fraction }) })
  end
  local bell = node:add("Exp", { negated(node, node:add("Mul", { x, x })) })
  local tail = node:add("RealDiv", { bell, node:add("Mul", { fraction, scalar(node, math.sqrt(math.pi)) }) })
  local body = node:add("Sub", { scalar(node, 1), node:add("Erf", { x }) })
  return node:add("Select", { node:add("Greater", { x, scalar(node, 2) }), tail, body }, { T = x.dtype })
end

-- A half goes to the even neighbour.
function spelled.Round(node, x)
  local below, half = floor(node, x), scalar(node, 0.5)
  local rest = node:add("Sub", { x, below })
  local is_odd = node:add("Greater", { node:add("FloorMod", { below, scalar(node, 2) }), half })
  local is_tie = node:add("LogicalAnd", { node:add("Equal", { rest, half }), is_odd })
  local goes_up = node:add("LogicalOr", { node:add("Greater", { rest, half }), is_tie })
  return node:add("Select", { goes_up, node:add("Add", { below, scalar(node, 1) }), below }, { T = x.dtype })
end
spelled.Rint = spelled.Round

function spelled.FloorDiv(node, x, y)
  return floor(node, node:add("RealDiv", { x, y }))
end

function spelled.Softplus(node, x)
  local tail = node:add("Log1p", { node:add("Exp", { negated(node, node:add("Abs", { x })) }) })
  return node:add("Add", { node:add("Relu", { x }), tail })
end

function spelled.Selu(node, x)
  local scale, alpha = 1.0507009873554805, 1.6732632423543772
  local below = node:add("Elu", { node:add("Minimum", { x, scalar(node, 0) }) })
  local both = node:add("Add", { node:add("Relu", { x }), node:add("Mul", { below, scalar(node, alpha) }) })
  return node:add("Mul", { both, scalar(node, scale) })
end

function spelled.Expm1(node, x)
  -- Near zero, exp(x) - 1 would lose its digits.
  local half = node:add("Tanh", { node:add("Mul", { x, scalar(node, 0.5) }) })
  return node:add("Mul", { half, node:add("Add", { node:add("Exp", { x }), scalar(node, 1) }) })
end

function spelled.L2Loss(node, x)
  local squares = node:add("Reshape", { node:add("Mul", { x, x }), vector(node, { -1 }) })
  return node:add("Mul", { node:add("Sum", { squares, vector(node, { 0 }) }), scalar(node, 0.5) })
end

function spelled.Min(node, x, axes)
  local attrs = { keep_dims = node:attr("keep_dims"), Tidx = axes.dtype }
  return negated(node, node:add("Max", { negated(node, x), axes }, attrs))
end

function spelled.ArgMin(node, x, axis)
  return node:add("ArgMax", { negated(node, x), axis }, { Tidx = axis.dtype, output_type = node:attr("output_type") })
end

function spelled.Any(node, x, axes)
  local ones = node:add("Cast", { x }, { SrcT = "bool", DstT = "float32" })
  local count = node:add("Sum", { ones, axes }, { keep_dims = node:attr("keep_dims"), Tidx = axes.dtype })
  return node:add("Greater", { count, node:constant("float32", {}, 0) })
end

function spelled.OnesLike(node, x)
  return filled(node, node:add("Shape", { x }), scalar(node, 1))
end

function spelled.BroadcastTo(node, x, shape)
  local ones = filled(node, shape, scalar(node, 1))
  return node:add(x.dtype == "bool" and "LogicalAnd" or "Mul", { x, ones })
end

function spelled.GatherNd(node, x, indices)
  local sizes, result, all = sizes_of(node, x), sizes_of(node, node:output(0)), sizes_of(node, indices)
  local depth, strides, count = all[#all], {}, 1
  for axis = depth, 1, -1 do
    strides[axis], count = count, count * sizes[axis]
  end
  local places = node:add("Reshape", { indices, vector(node, { -1, depth }) })
  places = node:add("Mul", { places, node:constant(indices.dtype, { depth }, strides) })
  places = node:add("Sum", { places, vector(node, { 1 }) })
  local rows = node:add("Reshape", { x, vector(node, { count, -1 }) })
  rows = node:add("Gather", { rows, places }, { Tparams = x.dtype, Tindices = indices.dtype })
  return node:add("Reshape", { rows, vector(node, result) })
end

local function axis_of(node, sizes, given)
  return given >= -#sizes and given < #sizes and given % #sizes + 1 or decline(node.name .. " has no axis " .. given)
end

-- Moves the elements along an axis towards its end. What falls off comes in again, unless there is a filler.
local function shifted(node, x, sizes, axis, distance, filler)
  local function part(first, count, value)
    local starts, lengths = {}, {}
    for each, size in ipairs(sizes) do
      starts[each], lengths[each] = each == axis and first or 0, each == axis and count or size
    end
    return value and filled(node, vector(node, lengths), value)
      or node:add("Slice", { x, vector(node, starts), vector(node, lengths) }, { Index = "int32" })
  end
  local size = sizes[axis]
  if filler and math.abs(distance) >= size then
    return part(0, size, filler)
  elseif size == 0 or distance % size == 0 then
    return x
  end
  local cut = -distance % size
  local front, back = part(cut, size - cut, distance > 0 and filler), part(0, cut, distance < 0 and filler)
  return node:add("ConcatV2", { front, back, integer(node, axis - 1) }, { N = 2 })
end

function spelled.Roll(node, x, distances, axes)
  local sizes = sizes_of(node, x)
  for position, axis in ipairs(values_of(node, axes)) do
    local distance = values_of(node, distances)[position] or decline(node.name .. " has more axes than shifts")
    x = shifted(node, x, sizes, axis_of(node, sizes, axis), distance)
  end
  return x
end

-- Each round doubles the stretch that an element covers, so the nodes grow with the logarithm of the length.
for op, step in pairs({ Cumsum = { "Add", 0 }, Cumprod = { "Mul", 1 } }) do
  spelled[op] = function(node, x, given)
    local sizes, neutral = sizes_of(node, x), scalar(node, step[2])
    local axis, distance = axis_of(node, sizes, values_of(node, given)[1]), node:attr("reverse") and -1 or 1
    x = node:attr("exclusive") and shifted(node, x, sizes, axis, distance, neutral) or x
    while math.abs(distance) < sizes[axis] do
      x, distance = node:add(step[1], { x, shifted(node, x, sizes, axis, distance, neutral) }), 2 * distance
    end
    return x
  end
end

-- Gathers from each matrix with a zero in front, since a product with a mask would turn infinities into NaN.
function spelled.MatrixBandPart(node, x, below, above)
  local sizes = sizes_of(node, x)
  local count, rows, columns = product(sizes, #sizes - 2), sizes[#sizes - 1], sizes[#sizes]
  local function lies_within(from, to, width)
    width = values_of(node, width)[1]
    width = width < 0 and rows + columns or math.min(width, rows + columns)
    return node:add("LessEqual", { node:add("Sub", { from, to }), integer(node, width) })
  end
  local row = node:add("Reshape", { range(node, 0, rows), vector(node, { rows, 1 }) })
  local column = range(node, 0, columns)
  local is_kept = node:add("LogicalAnd", { lies_within(row, column, below), lies_within(column, row, above) })
  local places = range(node, 1, rows * columns)
  local kept = node:add("Cast", { is_kept }, { SrcT = "bool", DstT = "int32" })
  places = node:add("Mul", { places, node:add("Reshape", { kept, vector(node, { -1 }) }) })
  local flat = node:add("Reshape", { x, vector(node, { count, rows * columns }) })
  flat = node:add("ConcatV2", { node:constant(x.dtype, { count, 1 }, 0), flat, integer(node, 1) }, { N = 2 })
  flat = node:add("GatherV2", { flat, places, integer(node, 1) },
    { Tparams = x.dtype, Tindices = "int32", Taxis = "int32" })
  return node:add("Reshape", { flat, vector(node, sizes) })
end

function spelled.PadV2(node, x, paddings, value)
  local sizes, margins = sizes_of(node, x), values_of(node, paddings)
  for axis, size in ipairs(sizes) do
    local parts = { x }
    for side = 0, 1 do
      sizes[axis] = margins[2 * axis - 1 + side]
      if sizes[axis] > 0 then
        table.insert(parts, side == 0 and 1 or #parts + 1, filled(node, vector(node, sizes), value))
      end
    end
    sizes[axis] = size + margins[2 * axis - 1] + margins[2 * axis]
    local count = #parts
    parts[count + 1] = count > 1 and integer(node, axis - 1) or nil
    x = count > 1 and node:add("ConcatV2", parts, { N = count }) or x
  end
  return x
end

function spelled.SpaceToBatchND(node, x, blocks, paddings)
  local sizes, margins = with_margins(sizes_of(node, x), values_of(node, paddings))
  local padded = node:add("Pad", { x, node:constant("int32", { #sizes, 2 }, margins) })
  return move_blocks(node, padded, sizes, values_of(node, blocks), true)
end

function spelled.BatchToSpaceND(node, x, blocks, crops)
  local sizes, margins = with_margins(sizes_of(node, node:output(0)), values_of(node, crops))
  local first = {}
  for axis = 1, #sizes do
    first[axis] = margins[2 * axis - 1]
  end
  local whole = move_blocks(node, x, sizes, values_of(node, blocks), false)
  return node:add("Slice", { whole, vector(node, first), vector(node, node:output(0).shape) }, { Index = "int32" })
end

-- Stacks the rows of both operands, and has the constant conditions say which to take.
function spelled.Select(node, conditions, if_true, if_false)
  local count = product(sizes_of(node, conditions))
  local function rows(tensor)
    return node:add("Reshape", { tensor, vector(node, { count, -1 }) })
  end
  local flat = node:add("Reshape", { conditions, vector(node, { -1 }) })
  local ones = node:add("Cast", { flat }, { SrcT = "bool", DstT = "int32" })
  local offsets = node:add("Mul", { ones, integer(node, count) })
  local indices = node:add("Add", { offsets, range(node, 0, count) })
  local both = node:add("ConcatV2", { rows(if_false), rows(if_true), integer(node, 0) }, { N = 2 })
  local chosen = node:add("Gather", { both, indices }, { Tparams = if_true.dtype, Tindices = "int32" })
  return node:add("Reshape", { chosen, node:add("Shape", { if_true }) })
end

local function take_shapes_one_by_one(graph, node)
  local shapes = {}
  for position, input in ipairs(node:inputs()) do
    shapes[position] = node:add("Shape", { input }, { out_type = node:attr("out_type") })
    node:output(position - 1):replace_with(shapes[position])
  end
  graph:sweep({ node, table.unpack(shapes) })
end

function repair(graph, node)
  if node.op == "ShapeN" then
    return take_shapes_one_by_one(graph, node)
  end
  local inputs = node:inputs()
  local result = spelled[node.op](node, table.unpack(inputs))
  node:become("Identity", { result }, { T = result.dtype })
  for position, input in ipairs(inputs) do
    inputs[position] = input.node
  end
  graph:sweep(inputs)
end
