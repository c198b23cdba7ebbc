pass = {
  name = "decompose-pools", title = "Decompose pools",
  summary = "Decompose MaxPool3D, AvgPool3D, MaxPoolV2 and MaxPoolWithArgmax into plain pools of images.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "decompose every node with these ops, whatever the target" } },
}

-- The batch may be open.
local function sizes_of(x)
  if not (x.shape and lib.is_static({ table.unpack(x.shape, 2) })) then
    decline("the shape of " .. x.name .. " is not known; give the shapes of the model's inputs")
  end
  return x.shape
end

local function require_spatial_window()
  local window, strides = this:attr("ksize"), this:attr("strides")
  if (this:attr("data_format") or ""):find("^NC")
    or window[1] * window[#window] * strides[1] * strides[#strides] > 1 then
    decline(this.name .. " has its channels first, or pools over them")
  end
  return window, strides
end

-- A window is the product of its sides, and so is the number of its elements that are no padding.
rewrite "MaxPool3D AvgPool3D" { dtypes = floats, function(x)
  local window, strides = require_spatial_window()
  local sizes, wanted, pool = sizes_of(x), sizes_of(this:output(0)), this.op == "MaxPool3D" and MaxPool or AvgPool
  local function pooled(images, rows, columns)
    return pool(images, { ksize = { 1, window[rows], window[columns], 1 }, padding = this:attr("padding"),
      strides = { 1, strides[rows], strides[columns], 1 } })
  end
  local planes = pooled(Reshape(x, { -1, sizes[3], sizes[4], sizes[5] }), 3, 4)
  local stacks = pooled(Reshape(planes, { -1, sizes[2], wanted[3] * wanted[4], sizes[5] }), 2, 1)
  return Reshape(stacks, { -1, table.unpack(wanted, 2) })
end }

rewrite "MaxPoolV2" { function(x, window, strides)
  return MaxPool(x, { ksize = lib.values(window), strides = lib.values(strides), padding = this:attr("padding"),
    data_format = this:attr("data_format") })
end }

-- Along one axis, the pixel that each window takes in turn. One that lies in the padding stands for the nearest real
-- one, which changes neither the maximum nor the first place where it is.
local function window_pixels(size, count, window, stride)
  local pixels, margin = {}, this:attr("padding") == "SAME" and math.max((count - 1) * stride + window - size, 0) or 0
  for at = 0, count * window - 1 do
    pixels[at + 1] = math.max(math.min(at // window * stride + at % window - margin // 2, size - 1), 0)
  end
  return pixels
end

rewrite "MaxPoolWithArgmax" { dtypes = { "float32", "int32" }, function(x)
  local window, strides = require_spatial_window()
  local sizes, wanted = lib.sizes(x, 1), lib.sizes(this:output(0), 1)
  if lib.product(sizes) >= 1 << 31 then
    decline(x.name .. " has more elements than an int32 counts")
  end
  local rows = window_pixels(sizes[2], wanted[2], window[2], strides[2])
  local columns = window_pixels(sizes[3], wanted[3], window[3], strides[3])
  local patches = Reshape(GatherV2(GatherV2(x, rows, 1), columns, 2), { -1, window[2], wanted[3], window[3], sizes[4] })
  patches = Reshape(Transpose(patches, { 0, 2, 4, 1, 3 }), { -1, window[2] * window[3] })
  local best = Reshape(ArgMax(patches, 1, "int32"), wanted)
  local function counted(axis, step)
    local shape = { 1, 1, 1, 1 }
    shape[axis] = wanted[axis]
    return Reshape(Range(0, wanted[axis] * step, step), shape)
  end
  local row = GatherV2(Constant(rows, "int32"), counted(2, window[2]) + best // window[3], 0)
  local column = GatherV2(Constant(columns, "int32"), counted(3, window[3]) + best % window[3], 0)
  local places = (row * sizes[3] + column) * sizes[4] + counted(4, 1)
  if this:attr("include_batch_in_index") then
    places = places + counted(1, lib.product(sizes, 2))
  end
  local largest = MaxPool(x, { ksize = window, strides = strides, padding = this:attr("padding") })
  return largest, Cast(places, this:attr("Targmax"))
end }
