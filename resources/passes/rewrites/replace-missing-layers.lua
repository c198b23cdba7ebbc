pass = {
  name = "replace-missing-layers", title = "Decompose unsupported ops",
  summary = "Decompose ops that the target lacks into ops that it has.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

rewrite "ClipByValue" { lib.clip }
rewrite "Inv" { function(x) return Reciprocal(x) end }
rewrite "IsFinite" { function(x) return Less(Abs(x), math.huge) end }
-- A converter may store the largest float in place of an infinite constant.
rewrite "IsInf" { function(x)
  return x.dtype == "float32" and Less(lib.LARGEST_FLOAT, Abs(x)) or Equal(Abs(x), math.huge)
end }
rewrite "IsNan" { function(x) return NotEqual(x, x) end }
rewrite "L2Loss" { function(x) return Sum(Reshape(x * x, { -1 }), { 0 }) * 0.5 end }
rewrite "OnesLike" { function(x) return Fill(Shape(x), 1) end }
rewrite "Snapshot" { function(x) return x end }
rewrite "Selu" { function(x) return (Relu(x) + Elu(Minimum(x, 0)) * 1.6732632423543772) * 1.0507009873554805 end }

local function keep_dims() return { keep_dims = this:attr("keep_dims") } end

rewrite "Min" { dtypes = floats, function(x, axes) return -Max(-x, axes, keep_dims()) end }
rewrite "ArgMin" { dtypes = floats, function(x, axis) return ArgMax(-x, axis, this:attr("output_type")) end }
rewrite "EuclideanNorm" { dtypes = floats, function(x, axes) return Sqrt(Sum(x * x, axes, keep_dims())) end }
rewrite "Any" { function(x, axes) return Greater(Sum(Cast(x, "float32"), axes, keep_dims()), 0) end }
rewrite "BroadcastTo" { function(x, shape) return (x.dtype == "bool" and LogicalAnd or Mul)(x, Fill(shape, 1)) end }

-- From 2^53 on every float is whole. Clamping there keeps infinities from becoming NaN.
local function floor(x)
  local limit = x.dtype == "float16" and 2 ^ 11 or 2 ^ 53
  return x - lib.clip_magnitude(x, limit) % 1
end

rewrite "Floor" { dtypes = floats, floor }
rewrite "Ceil" { dtypes = floats, function(x) return -floor(-x) end }
-- Each round in floats finds 20 more bits of the quotient. What is then left is a small multiple of y.
local function long_quotient(x, y)
  local divisor = Cast(y, "float32")
  local times = Cast(lib.clip_magnitude(Cast(x, "float32") / divisor, 2 ^ 63 - 2 ^ 40), "int64")
  times = times + Cast(Cast(x - times * y, "float32") / divisor, "int64")
  local rest = x - times * y
  return times + Cast(Round(Cast(rest - rest % y, "float32") / divisor), "int64")
end

rewrite "FloorDiv" { dtypes = { "int64", name = "floats and int64", table.unpack(floats) }, function(x, y)
  return x.dtype == "int64" and long_quotient(x, y) or floor(x / y)
end }

-- A half goes to the even neighbour.
rewrite "Round Rint" { dtypes = floats, function(x)
  local below, half = floor(x), Constant(0.5)
  local rest = x - below
  return Select(Greater(rest, half) | Equal(rest, half) & Greater(below % 2, half), below + 1, below)
end }

rewrite "ShapeN" { function(...)
  local shapes = {}
  for position, input in ipairs({ ... }) do
    shapes[position] = Shape(input, this:attr("out_type"))
    for _, other in ipairs({ ... }) do
      shapes[position].node:keep_waiting(other)
    end
  end
  return table.unpack(shapes)
end }

rewrite "GatherNd" { function(x, indices)
  local sizes, all = lib.sizes(x), lib.sizes(indices)
  local depth, strides = all[#all], {}
  for axis = 1, depth do
    strides[axis] = lib.product(sizes, axis + 1, depth)
  end
  local places = Sum(Reshape(indices, { -1, depth }) * strides, { 1 })
  return Reshape(Gather(Reshape(x, { lib.product(sizes, 1, depth), -1 }), places), lib.sizes(this:output(0)))
end }

local function axis_of(sizes, given)
  return given >= -#sizes and given < #sizes and given % #sizes + 1 or decline(this.name .. " has no axis " .. given)
end

-- Moves the elements along an axis towards its end. What falls off comes in again, unless there is a filler.
local function shifted(x, sizes, axis, distance, filler)
  local function part(first, count, value)
    local starts, lengths = {}, {}
    for each, size in ipairs(sizes) do
      if each == axis then
        starts[each], lengths[each] = first, count
      else
        starts[each], lengths[each] = 0, size
      end
    end
    return value and Fill(lengths, value) or Slice(x, starts, lengths)
  end
  local size = sizes[axis]
  if filler and math.abs(distance) >= size then
    return part(0, size, filler)
  elseif size == 0 or distance % size == 0 then
    return x
  end
  local cut = -distance % size
  return ConcatV2({ part(cut, size - cut, distance > 0 and filler), part(0, cut, distance < 0 and filler) }, axis - 1)
end

rewrite "Roll" { function(x, distances, axes)
  local sizes = lib.sizes(x)
  for position, axis in ipairs(lib.values(axes)) do
    local distance = lib.values(distances)[position] or decline(this.name .. " has more axes than shifts")
    x = shifted(x, sizes, axis_of(sizes, axis), distance)
  end
  return x
end }

-- Each round doubles the stretch that an element covers, so the nodes grow with the logarithm of the length.
rewrite "Cumsum Cumprod" { function(x, given)
  local sizes, combine = lib.sizes(x), this.op == "Cumsum" and Add or Mul
  local axis, distance = axis_of(sizes, lib.values(given)[1]), this:attr("reverse") and -1 or 1
  local neutral = this.op == "Cumsum" and 0 or 1
  x = this:attr("exclusive") and shifted(x, sizes, axis, distance, neutral) or x
  while math.abs(distance) < sizes[axis] do
    x, distance = combine(x, shifted(x, sizes, axis, distance, neutral)), 2 * distance
  end
  return x
end }

-- Gathers from each matrix with a zero in front, since a product with a mask would turn infinities into NaN.
rewrite "MatrixBandPart" { function(x, below, above)
  local sizes = lib.sizes(x)
  local count, rows, columns = lib.product(sizes, 1, #sizes - 2), sizes[#sizes - 1], sizes[#sizes]
  local function within(distance, width)
    width = lib.values(width)[1]
    return LessEqual(distance, width < 0 and rows + columns or math.min(width, rows + columns))
  end
  local row, column = Reshape(Range(0, rows, 1), { rows, 1 }), Range(0, columns, 1)
  local kept = Cast(within(row - column, below) & within(column - row, above), "int32")
  local flat = ConcatV2({ Constant(0, x.dtype, { count, 1 }), Reshape(x, { count, rows * columns }) }, 1)
  return Reshape(GatherV2(flat, Range(1, rows * columns + 1, 1) * Reshape(kept, { -1 }), 1), sizes)
end }

rewrite "PadV2" { function(x, paddings, value)
  local sizes, margins = lib.sizes(x), lib.values(paddings)
  for axis, size in ipairs(sizes) do
    local parts = { x }
    for side = 0, 1 do
      sizes[axis] = margins[2 * axis - 1 + side]
      if sizes[axis] > 0 then
        table.insert(parts, side == 0 and 1 or #parts + 1, Fill(sizes, value))
      end
    end
    sizes[axis] = size + margins[2 * axis - 1] + margins[2 * axis]
    x = #parts > 1 and ConcatV2(parts, axis - 1) or x
  end
  return x
end }

-- Moves every block-th element of an axis to an entry of the batch of its own, or back. The sizes are those without.
local function move_blocks(x, sizes, blocks, to_batch)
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
  local parts = Transpose(Reshape(x, to_batch and split or moved), to_batch and order or back)
  return Reshape(parts, to_batch and this:output(0).shape or sizes)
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

rewrite "SpaceToBatchND" { function(x, blocks, paddings)
  local sizes, margins = with_margins(lib.sizes(x), lib.values(paddings))
  return move_blocks(Pad(x, Constant(margins, "int32", { #sizes, 2 })), sizes, lib.values(blocks), true)
end }

rewrite "BatchToSpaceND" { function(x, blocks, crops)
  local sizes, margins = with_margins(lib.sizes(this:output(0)), lib.values(crops))
  local first = {}
  for axis = 1, #sizes do
    first[axis] = margins[2 * axis - 1]
  end
  return Slice(move_blocks(x, sizes, lib.values(blocks), false), first, this:output(0).shape)
end }

-- Stacks the rows of both operands, and has the conditions say which to take.
rewrite "Select" { function(conditions, if_true, if_false)
  local count = lib.product(lib.sizes(conditions))
  local rows = ConcatV2({ Reshape(if_false, { count, -1 }), Reshape(if_true, { count, -1 }) }, 0)
  return Reshape(Gather(rows, Cast(Reshape(conditions, { -1 }), "int32") * count + Range(0, count, 1)), Shape(if_true))
end }

-- Along one axis of the image: the padding, and the pixels that each window takes in turn.
local function window_pixels(size, axis, count)
  local window, stride, rate = this:attr("ksizes")[axis], this:attr("strides")[axis], this:attr("rates")[axis]
  local pixels, margin = {}, math.max((count - 1) * stride + (window - 1) * rate + 1 - size, 0)
  for at = 0, count * window - 1 do
    pixels[at + 1] = at // window * stride + at % window * rate
  end
  return { margin // 2, margin - margin // 2 }, pixels, stride == window and rate == 1 and #pixels == size + margin
end

rewrite "ExtractImagePatches" { function(images)
  local sizes, wanted, window = images.shape, this:output(0).shape, this:attr("ksizes")
  if images.rank ~= 4 or not wanted or math.min(sizes[2], sizes[3], sizes[4], wanted[2], wanted[3]) < 1 then
    decline("the shape of " .. images.name .. " is not known; give the shapes of the model's inputs")
  end
  local above, rows, are_all_rows = window_pixels(sizes[2], 2, wanted[2])
  local beside, columns, are_all_columns = window_pixels(sizes[3], 3, wanted[3])
  if above[2] + beside[2] > 0 then
    images = Pad(images, { { 0, 0 }, above, beside, { 0, 0 } })
  end
  images = are_all_rows and images or GatherV2(images, rows, 1)
  images = are_all_columns and images or GatherV2(images, columns, 2)
  local patches = Transpose(Reshape(images, { -1, window[2], wanted[3], window[3] * sizes[4] }), { 0, 2, 1, 3 })
  return Reshape(patches, { -1, wanted[2], wanted[3], window[2] * window[3] * sizes[4] })
end }

-- For images of open sizes. Each filter of the convolution picks one element of the window.
rewrite "ExtractImagePatches" { dtypes = floats, condition = "the images hold no NaN or infinity", automatic = false,
  function(images)
  local window, channels = this:attr("ksizes"), (images.shape or {})[4] or -1
  local count, filters = window[2] * window[3] * channels, {}
  if channels < 1 or count > 2048 then
    decline(this.name .. " takes an unknown number of channels, or patches of more than 2,048 elements")
  end
  for position = 0, count * count - 1 do
    filters[position + 1] = position % (count + 1) == 0 and 1 or 0
  end
  return Conv2D(images, Constant(filters, images.dtype, { window[2], window[3], channels, count }),
    { strides = this:attr("strides"), dilations = this:attr("rates"), padding = this:attr("padding") })
end }

rewrite "Softsign" { dtypes = floats, function(x) return x / (Abs(x) + 1) end }

-- The series below have too few terms for float64. None needs a Select, which OpenCV lacks.
local up_to_float32 = { "float16", "bfloat16", "float32" }

-- The highest power comes first.
local function polynomial(x, coefficients)
  local sum = x * coefficients[1] + coefficients[2]
  for position = 3, #coefficients do
    sum = sum * x + coefficients[position]
  end
  return sum
end

rewrite "Softplus" { dtypes = floats, function(x) return Relu(x) + Log1p(Exp(-Abs(x))) end }

-- Near zero, exp(x) - 1 would lose its digits.
rewrite "Expm1" { dtypes = floats, function(x) return Tanh(x * 0.5) * (Exp(x) + 1) end }

-- The series of 2 atanh(x / (x + 2)) serves near zero, where the two logarithms cancel.
rewrite "Log1p" { dtypes = up_to_float32, function(x)
  local near = lib.clip_magnitude(x, 0.25)
  local ratio = near / (near + 2)
  -- The Maximum keeps a converter from taking Log(Exp(y) + 1) for its own Softplus.
  return ratio * polynomial(ratio * ratio, { 2 / 7, 2 / 5, 2 / 3, 2 }) + (Log(Maximum(x, -2) + 1) - Log(near + 1))
end }

rewrite "Xlog1py" { dtypes = floats, function(x, y) return SelectV2(Equal(x, 0), 0, x * Log1p(y)) end }

-- The rational function of Eigen, which is TensorFlow's own kernel.
rewrite "Erf" { dtypes = up_to_float32, function(x)
  x = lib.clip_magnitude(x, 4)
  local square = x * x
  return x * polynomial(square, { -2.72614225801306e-10, 2.77068142495902e-08, -2.10102402082508e-06,
    -5.69250639462346e-05, -7.34990630326855e-04, -2.95459980854025e-03, -1.60960333262415e-02 })
    / polynomial(square, { -1.45660718464996e-05, -2.13374055278905e-04, -1.68282697438203e-03,
      -7.37332916720468e-03, -1.42647390514189e-02 })
end }

-- 1 - erf(x) is 0 in the tail. The Chebyshev fit of Numerical Recipes is within 1.2e-7 of the value for all x >= 0.
rewrite "Erfc" { dtypes = up_to_float32, function(x)
  local above = Maximum(x, 0)
  local t = (above * 0.5 + 1) ^ -1
  local exponent = polynomial(t, { 0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807, -0.18628806,
    0.09678418, 0.37409196, 1.00002368, -1.26551223 })
  return t * Exp(exponent) * Exp(-(above * above)) - Erf(Minimum(x, 0))
end }

-- The range is moved so that zero is one of its steps.
rewrite "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel" { function(x, low, high)
  low, high = low or Constant(this:attr("min")), high or Constant(this:attr("max"))
  local first, last = this:attr("narrow_range") and 1 or 0, (1 << this:attr("num_bits")) - 1
  local step = Maximum((high - low) / (last - first), 1e-35)
  local zero = Floor(Minimum(Maximum(first - low / step, first), last) + 0.5)
  return Floor(Minimum(Maximum(x / step, first - zero), last - zero) + 0.5) * step
end }
