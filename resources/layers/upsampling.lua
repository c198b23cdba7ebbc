-- An image that is enlarged by whole factors.

local tensors = require "layers.parts.tensors"

local methods = { ResizeNearestNeighbor = "nearest", ResizeBilinear = "bilinear", ResizeBicubic = "bicubic" }

local function upsampling(x, y, factors, method)
  return lib.product(factors) > 1
    and { inputs = { x = x }, outputs = { y = y }, parameters = { factors = factors, method = method } }
end

-- Where the sizes are open, Keras multiplies Shape(x)[1:3] by the factors.
local function factors_of_open_sizes(x, size)
  local product = tensors.made_by(size, "Mul") or decline("the size is no product")
  local factors, sizes = tensors.sides(product, tensors.values)
  local slice = factors and tensors.made_by(sizes, "StridedSlice")
  local shape = slice and tensors.made_by(slice:input(0), "Shape")
  return shape and tensors.source(shape:input(0)) == tensors.source(x) and tensors.number(slice:input(1)) == 1
    and tensors.number(slice:input(3)) == 1 and slice:attr("begin_mask") == 0 and lib.equal(factors.shape, { 2 })
    and tensors.values(factors)
end

local function ratio(large, small)
  return small > 0 and large > 0 and large % small == 0 and large // small or nil
end

layer "UpSampling" {
  family = "reshaping",
  describe = function(found) return { "by " .. tensors.crossed(found.parameters.factors), found.parameters.method } end,
  ops = "ResizeNearestNeighbor ResizeBilinear ResizeBicubic",
  read = function(x, size)
    local y = this:output(0)
    local height, width = ratio(tensors.size(y, 1), tensors.size(x, 1)), ratio(tensors.size(y, 2), tensors.size(x, 2))
    local factors = height and width and { height, width } or factors_of_open_sizes(x, size)
    local found = factors and not this:attr("align_corners") and upsampling(x, y, factors, methods[this.op])
    if found then
      found.parameters.half_pixel_centers = this:attr("half_pixel_centers") or false
    end
    return found
  end,
}

-- What tf.repeat has taken, its axis and its count.
local function before_repeat(tensor)
  local reshape = tensors.made_by(tensor, "Reshape")
  local tile = reshape and tensors.made_by(reshape:input(0), "Tile")
  local expand = tile and tensors.made_by(tile:input(0), "ExpandDims")
  local x = expand and expand:input(0)
  local counts, axes = x and tensors.values(tile:input(1)), x and tensors.axes(expand:input(1), x.rank + 1)
  if not (counts and axes and x.shape and axes[1] > 0 and lib.product(counts) == counts[axes[1] + 1]) then
    return nil
  end
  local sizes, count = x.shape, counts[axes[1] + 1]
  sizes[axes[1]] = sizes[axes[1]] * count
  local agrees, is_proved = tensors.agree(sizes, tensor.shape)
  return agrees and x, axes[1] - 1, count, is_proved
end

-- Keras 3 repeats the rows, and then the columns.
layer "UpSampling" {
  ops = "Tile",
  read = function()
    local last = tensors.taken_by(this:output(0), "Reshape")
    local y = last and last:output(0)
    local x, factors, is_proved = y, {}, true
    for axis = y and y.rank - 2 or 0, 1, -1 do
      local before, repeated, count, is_sure = before_repeat(x)
      if not before or repeated ~= axis then
        return nil
      end
      x, factors[axis], is_proved = before, count, is_proved and is_sure
    end
    local found = upsampling(x, y, factors, "nearest")
    if found and not is_proved then
      found.doubt = "its Reshape has several open sizes"
    end
    return found
  end,
}
