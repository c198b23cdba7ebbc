pass = {
  name = "spell-out-padding", title = "Pad before a convolution or a pool",
  summary = "Give a convolution or a pool padding=VALID, and put its padding in a Pad before it.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
}

local function reach_of(node, axis, spatial_axis)
  if node:attr("ksize") then
    return node:attr("ksize")[axis]
  end
  return (lib.sizes(node:input(1))[spatial_axis] - 1) * node:attr("dilations")[axis] + 1
end

-- A number where it is known, and else a tensor.
local function size_of(x, axis)
  local size = (x.shape or {})[axis] or -1
  return size > 0 and size or GatherV2(Shape(x), axis - 1, 0)
end

local function as_paddings(margins)
  local flat, is_known = {}, true
  for _, pair in ipairs(margins) do
    table.move(pair, 1, 2, #flat + 1, flat)
    is_known = is_known and type(pair[1]) == "number"
  end
  return is_known and margins or Reshape(Pack(flat), { #margins, 2 })
end

function repair(_, node)
  -- Two rules may have asked for it.
  if (node:attr("padding") or "VALID") == "VALID" then
    return
  end
  local x, attrs, margins = node:input(0), lib.attrs(node), { { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 } }
  local first = node:attr("data_format") == "NCHW" and 3 or 2
  for axis = first, first + 1 do
    if attrs.padding == "SAME" then
      margins[axis] = lib.same_margins(size_of(x, axis), reach_of(node, axis, axis - first + 1), attrs.strides[axis])
    else
      margins[axis] = { table.unpack(attrs.explicit_paddings, 2 * axis - 1, 2 * axis) }
    end
  end
  local inputs, paddings = node:inputs(), as_paddings(margins)
  if node.op == "MaxPool" then
    if x.dtype ~= "float32" then
      decline(node.name .. " takes no float32")
    end
    inputs[1] = PadV2(x, paddings, -lib.LARGEST_FLOAT)
  else
    inputs[1] = Pad(x, paddings)
  end
  attrs.padding, attrs.explicit_paddings = "VALID", nil
  local result = node:add(node.op, inputs, attrs)
  if node.op == "AvgPool" then
    -- It leaves its padding out of the mean.
    local plane = Slice(x, { 0, 0, 0, 0 }, first == 2 and { -1, -1, -1, 1 } or { -1, 1, -1, -1 })
    result = result / AvgPool(Pad(OnesLike(plane), paddings), attrs)
  end
  node:replace(result)
end
