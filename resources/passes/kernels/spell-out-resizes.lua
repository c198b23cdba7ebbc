pass = {
  name = "spell-out-resizes", title = "Decompose resizes",
  summary = "Decompose a resize of known sizes into GatherV2. Run by name, it takes all with half_pixel_centers.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-image/resize" },
}

-- TensorFlow finds its pixels in float32, and a last bit can decide which one it takes.
local to_float32 = lib.to_float32

-- For each new pixel along one axis: the old pixels before and after it, and how far it lies between them.
local function samples(node, old_size, new_size)
  local aligns, is_centred = node:attr("align_corners"), node:attr("half_pixel_centers")
  local scale = to_float32(aligns and new_size > 1 and (old_size - 1) / (new_size - 1) or old_size / new_size)
  local function clamped(index)
    return math.max(0, math.min(index, old_size - 1))
  end
  local before, after, fractions = {}, {}, {}
  for pixel = 1, new_size do
    local place = to_float32((is_centred and pixel - 0.5 or pixel - 1) * scale)
    if node.op == "ResizeBilinear" then
      place = is_centred and to_float32(place - 0.5) or place
    elseif aligns then
      place = place + 0.5
    end
    before[pixel], after[pixel], fractions[pixel] = clamped(math.floor(place)), clamped(math.ceil(place)), place % 1
  end
  return before, after, fractions
end

local function resize_axis(node, image, axis, old_size, new_size)
  local before, after, fractions = samples(node, old_size, new_size)
  local first, shape = GatherV2(image, before, axis), { 1, 1, 1, 1 }
  if node.op ~= "ResizeBilinear" then
    return first
  end
  shape[axis + 1] = new_size
  return first + (GatherV2(image, after, axis) - first) * Constant(fractions, "float32", shape)
end

function repair(_, node)
  local image, size = node:input(0), node:input(1)
  local old, new = image and image.shape or {}, size and size.values or {}
  if #old ~= 4 or #new ~= 2 or math.min(old[2], old[3], new[1], new[2]) < 1 then
    return decline("the sizes before and after " .. node.name .. " are not known; give the input's shape")
  end
  if node.op == "ResizeBilinear" and image.dtype ~= "float32" then
    image = Cast(image, "float32")
  end
  node:replace(resize_axis(node, resize_axis(node, image, 2, old[3], new[2]), 1, old[2], new[1]))
end

function run(model)
  lib.each_node(model, { "ResizeBilinear", "ResizeNearestNeighbor" }, function(graph, node)
    return node:attr("half_pixel_centers") and repair(graph, node)
  end)
end
