-- Broadcasts and sums that leave an image an image. The way through a matrix would move all its elements twice.

local dims, matrices = require "dims", require "matrices"

local images = {}

local function pointwise(image, weight, channels, filters)
  return images.convolved(image, Constant(weight, "float32", { 1, 1, channels, filters }))
end

function images.convolved(image, kernel)
  return Conv2D(image, kernel, { strides = { 1, 1, 1, 1 }, padding = "VALID", data_format = "NHWC" })
end

-- In the one form that the importer fuses: it pads first, and crops nothing. The rates divide the padded sizes.
function images.dilated(image, rates, pads, convolve)
  local none = { { 0, 0 }, { 0, 0 } }
  if math.max(table.unpack(pads)) > 0 then
    image = Pad(image, { { 0, 0 }, { pads[1], pads[2] }, { pads[3], pads[4] }, { 0, 0 } })
  end
  return BatchToSpaceND(convolve(SpaceToBatchND(image, rates, none)), rates, none)
end

local function has_plane_of(sizes, wanted) return sizes[2] == wanted[2] and sizes[3] == wanted[3] end

function images.can_broadcast(sizes, wanted)
  return #sizes == 4 and #wanted == 4 and sizes[1] == wanted[1] and (wanted[2] ~= 1 or wanted[3] ~= 1)
    and math.min(sizes[4], wanted[4]) > 0
    and (has_plane_of(sizes, wanted) or math.min(sizes[2], sizes[3], wanted[2], wanted[3]) > 0)
end

function images.broadcast(image, sizes, wanted)
  if not has_plane_of(sizes, wanted) then
    image = ResizeNearestNeighbor(image, { wanted[2], wanted[3] })
  end
  return sizes[4] == wanted[4] and image or pointwise(image, 1, 1, wanted[4])
end

-- A constant of these sizes as a computed image of the sizes `wanted`, whose batch an operand of the node has.
function images.of_constant(constant, sizes, wanted)
  local values, batched = matrices.computed(constant, sizes, wanted)
  return images.broadcast(Reshape(values, batched), batched, wanted)
end

function images.can_hold_constant(sizes, wanted)
  return (sizes[1] == 1 or sizes[1] == wanted[1]) and images.can_broadcast(dims.with(sizes, 1, wanted[1]), wanted)
end

-- A Mean or a Sum over the channels, which keeps their axis.
function images.reduced_channels(op, image, channels)
  return pointwise(image, op == "Mean" and 1 / channels or 1, channels, 1)
end

return images
