pass = {
  name = "decompose-images", title = "Decompose ops on images",
  summary = "Decompose bicubic, area and antialiased resizes, colour conversions and Dilation2D.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

local MOST_TAPS = 64
local to_float32 = lib.to_float32

local function size_of(images, axis)
  local size = images.rank == 4 and images.shape[axis + 1] or -1
  if size < 1 then
    decline("the shape of " .. images.name .. " is not known; give the shapes of the model's inputs")
  end
  return size
end

-- taps_of(pixel) gives the first old pixel that a new one takes, and the weights from there on. A product with a
-- matrix would be shorter, but would spread a NaN over its row.
local function resampled(images, axis, old_size, new_size, taps_of)
  local firsts, weights, count = {}, {}, 1
  for pixel = 1, new_size do
    firsts[pixel], weights[pixel] = taps_of(pixel - 1)
    count = math.max(count, #weights[pixel])
  end
  if count > MOST_TAPS then
    decline(this.name .. " mixes more than " .. MOST_TAPS .. " pixels along an axis")
  end
  local shape, sum = { 1, 1, 1, 1 }, nil
  shape[axis + 1] = new_size
  for tap = 1, count do
    local places, factors = {}, {}
    for pixel = 1, new_size do
      local place = firsts[pixel] + math.min(tap, #weights[pixel]) - 1
      places[pixel], factors[pixel] = math.max(math.min(place, old_size - 1), 0), weights[pixel][tap] or 0
    end
    local term = GatherV2(images, places, axis) * Constant(factors, "float32", shape)
    sum = sum and sum + term or term
  end
  return sum
end

-- taps_along(old size, new size, axis) gives the function for `resampled`.
local function resized(images, size, taps_along)
  local result = lib.cast(images, "float32")
  for axis = 1, 2 do
    local old_size, new_size = size_of(images, axis), lib.values(size)[axis]
    result = resampled(result, axis, old_size, new_size, taps_along(old_size, new_size, axis))
  end
  return result
end

local function step_of(old_size, new_size)
  return to_float32(this:attr("align_corners") and new_size > 1 and (old_size - 1) / (new_size - 1)
    or old_size / new_size)
end

local function normalized(weights)
  local sum = 0
  for _, weight in ipairs(weights) do
    sum = sum + weight
  end
  for at, weight in ipairs(weights) do
    weights[at] = math.abs(sum) > 1e-35 and weight / sum or 0
  end
  return weights
end

local function cubic(distance, a)
  if distance >= 2 then
    return 0
  elseif distance >= 1 then
    return a * (distance - 1) * (distance - 2) ^ 2
  end
  return ((a + 2) * distance - (a + 3)) * distance ^ 2 + 1
end

local function nearest_even(number)
  local rounded = math.floor(number + 0.5)
  return rounded - number == 0.5 and rounded - rounded % 2 or rounded
end

-- TensorFlow looks the weights up in a table of 1,024 steps.
rewrite "ResizeBicubic" { function(images, size)
  local is_centred = this:attr("half_pixel_centers")
  return resized(images, size, function(old_size, new_size)
    local step = step_of(old_size, new_size)
    return function(pixel)
      local place = is_centred and to_float32(to_float32((pixel + 0.5) * step) - 0.5) or to_float32(pixel * step)
      local first, fraction, weights = math.floor(place) - 1, nearest_even(to_float32(place % 1) * 1024) / 1024, {}
      for tap = 0, 3 do
        local is_left_out = is_centred and (first + tap < 0 or first + tap >= old_size)
        weights[tap + 1] = is_left_out and 0 or cubic(math.abs(tap - 1 - fraction), is_centred and -0.5 or -0.75)
      end
      return first, normalized(weights)
    end
  end)
end }

rewrite "ResizeArea" { function(images, size)
  return resized(images, size, function(old_size, new_size)
    local step = step_of(old_size, new_size)
    if step == 0 then
      decline(this.name .. " stretches one pixel with align_corners, which gives NaN")
    end
    return function(pixel)
      local from, to, weights = to_float32(pixel * step), to_float32((pixel + 1) * step), {}
      for old = math.floor(from), math.ceil(to) - 1 do
        table.insert(weights, (math.min(old + 1, to) - math.max(old, from)) / step)
      end
      return math.floor(from), weights
    end
  end)
end }

local function lanczos(radius)
  return { radius, function(x)
    if x <= 1e-3 or x > radius then
      return x > radius and 0 or 1
    end
    return radius * math.sin(math.pi * x) * math.sin(math.pi * x / radius) / (math.pi * x) ^ 2
  end }
end

local function mitchell(x)
  if x >= 1 then
    return x >= 2 and 0 or ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9
  end
  return (7 / 6 * x - 2) * x * x + 8 / 9
end

-- Each is a radius, and the weight at a distance.
local kernels = {
  lanczos1 = lanczos(1), lanczos3 = lanczos(3), lanczos5 = lanczos(5), mitchellcubic = { 2, mitchell },
  triangle = { 1, function(x) return math.max(1 - x, 0) end },
  keyscubic = { 2, function(x) return cubic(x, -0.5) end },
  gaussian = { 1.5, function(x) return x < 1.5 and math.exp(-2 * x * x) or 0 end },
  box = { 1, function(x) return x < 0.5 and 1 or x == 0.5 and 0.5 or 0 end },
}

-- tf.image.resize divides the new size by the old one, and inference does not follow such floats.
local function pair_of(tensor)
  local node = lib.producer(tensor)
  local values = lib.constant_values(tensor) or tensor.values
  if values then
    return values
  elseif node.op == "Cast" then
    return pair_of(node:input(0))
  elseif node.op ~= "RealDiv" then
    return lib.values(tensor)
  end
  local above, below = pair_of(node:input(0)), pair_of(node:input(1))
  return { to_float32(above[1] / below[1]), to_float32(above[#above] / below[#below]) }
end

rewrite "ScaleAndTranslate" { function(images, size, scales, shifts)
  local radius, kernel = table.unpack(kernels[this:attr("kernel_type"):lower()] or decline("its kernel is not known"))
  return resized(images, size, function(old_size, _, axis)
    local step = to_float32(1 / pair_of(scales)[axis])
    local width = this:attr("antialias") and math.max(step, 1) or 1
    return function(pixel)
      local place, weights = to_float32((pixel + 0.5) * step + to_float32(-step * pair_of(shifts)[axis])), {}
      if place < 0 or place > old_size then
        return 0, { 0 }
      end
      local first = math.min(math.max(math.ceil(to_float32(place - radius * width) - 0.5), 0), old_size - 1)
      local last = math.min(math.max(math.floor(to_float32(place + radius * width) - 0.5), 0), old_size - 1)
      for old = first, last do
        table.insert(weights, kernel(math.abs(to_float32(to_float32(old + 0.5 - place) * to_float32(1 / width)))))
      end
      return first, normalized(weights)
    end
  end)
end }

rewrite "AdjustContrastv2" { function(images, factor)
  local mean = Mean(images, { -3, -2 }, { keep_dims = true })
  return (images - mean) * factor + mean
end }

local function channels_of(images)
  if images.rank < 1 then
    decline("the rank of " .. images.name .. " is not known")
  end
  local function channel(index) return GatherV2(images, { index }, images.rank - 1) end
  return channel(0), channel(1), channel(2)
end

-- The hue in sixths of a turn, the largest channel, and how far the smallest lies below it.
local function hue_of(images)
  local red, green, blue = channels_of(images)
  local value = Maximum(Maximum(red, green), blue)
  local range = value - Minimum(Minimum(red, green), blue)
  local divisor = SelectV2(Greater(range, 0), range, 1)
  local hue = SelectV2(Equal(red, value), (green - blue) / divisor,
    SelectV2(Equal(green, value), (blue - red) / divisor + 2, (red - green) / divisor + 4))
  return SelectV2(Less(hue, 0), hue + 6, hue), value, range
end

local function saturation_of(value, range) return SelectV2(Greater(value, 0), range / value, 0) end

local function colours_of(hue, value, range)
  local shares = lib.clip(Abs(hue - { 3, 2, 4 }) * { 1, -1, -1 } + { -1, 2, 2 }, 0, 1)
  return value - range * (1 - shares)
end

rewrite "RGBToHSV" { function(images)
  local hue, value, range = hue_of(images)
  return ConcatV2({ hue / 6, saturation_of(value, range), value }, -1)
end }

rewrite "HSVToRGB" { function(images)
  local hue, saturation, value = channels_of(images)
  return colours_of(hue * 6, value, saturation * value)
end }

rewrite "AdjustSaturation" { function(images, factor)
  local hue, value, range = hue_of(images)
  return colours_of(hue, value, lib.clip(saturation_of(value, range) * factor, 0, 1) * value)
end }

rewrite "AdjustHue" { function(images, turns)
  local hue, value, range = hue_of(images)
  turns = hue / 6 + turns
  return colours_of((turns - Floor(turns)) * 6, value, range)
end }

-- A pixel in the padding counts as the lowest float.
rewrite "Dilation2D" { dtypes = { "float32" }, function(images, kernel)
  local window, strides, rates = lib.sizes(kernel), this:attr("strides"), this:attr("rates")
  if window[1] * window[2] > MOST_TAPS * 4 then
    decline(this.name .. " has a window of more than " .. MOST_TAPS * 4 .. " pixels")
  end
  local margins, spans, result = { { 0, 0 }, nil, nil, { 0, 0 } }, {}, nil
  for axis = 1, 2 do
    spans[axis] = (size_of(this:output(0), axis) - 1) * strides[axis + 1] + 1
    local margin = math.max(spans[axis] + (window[axis] - 1) * rates[axis + 1] - size_of(images, axis), 0)
    margins[axis + 1] = { margin // 2, margin - margin // 2 }
  end
  local padded, offsets = PadV2(images, margins, -lib.LARGEST_FLOAT), Reshape(kernel, { -1, window[3] })
  for tap = 0, window[1] * window[2] - 1 do
    local row, column = tap // window[2] * rates[2], tap % window[2] * rates[3]
    local part = StridedSlice(padded, { 0, row, column, 0 }, { 0, row + spans[1], column + spans[2], 0 }, strides,
      { begin_mask = 9, end_mask = 9 }) + GatherV2(offsets, tap, 0)
    result = result and Maximum(result, part) or part
  end
  return result
end }
