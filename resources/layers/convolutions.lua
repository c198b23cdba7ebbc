-- Convolutions that take more than one op, or have groups: Conv1D, dilations as SpaceToBatchND, groups as a Split.

local tensors = require "layers.parts.tensors"

local function are_ones(numbers)
  return lib.product(numbers) == 1
end

-- The layer that the op is by itself. `first` is its first spatial axis.
local function plain(node)
  local x, kernel = node:input(0), node:input(1)
  if not lib.is_static(kernel.shape) or x.rank ~= kernel.rank then
    decline("its kernel has no known shape")
  end
  local first, count = node:attr("data_format"):find("^NC") and 2 or 1, kernel.rank - 2
  local function spatial(list, each) return { table.unpack(list, first * each + 1, (first + count) * each) } end
  local channels, padding = tensors.size(x, first == 1 and -1 or 1), node:attr("padding")
  local parameters = {
    window = { table.unpack(kernel.shape, 1, count) }, strides = spatial(node:attr("strides"), 1),
    dilations = spatial(node:attr("dilations"), 1), channels_first = first == 2, filters = kernel.shape[count + 2],
    groups = math.max(channels // kernel.shape[count + 1], 1),
    pads = { table.unpack({ 0, 0, 0, 0, 0, 0 }, 1, 2 * count) },
  }
  if node.op == "DepthwiseConv2dNative" then
    parameters.groups, parameters.filters = kernel.shape[3], kernel.shape[3] * kernel.shape[4]
  end
  if padding ~= "VALID" then
    parameters.pads = padding == "EXPLICIT" and spatial(node:attr("explicit_paddings"), 2) or nil
  end
  return { head = node, inputs = { x = x }, outputs = { y = node:output(0) }, parameters = parameters, weights = {},
    first = first, doubt = channels < 0 and "its number of channels is not known" or nil }
end

local function wrap(found, before, after)
  found.inputs.x, found.outputs.y = before:input(0), after and after:output(0) or found.outputs.y
  return true
end

-- The axis of size 1 that the node puts between the tensors, or takes from there.
local function dummy_axis(node, short, long)
  if short.rank ~= 3 or long.rank ~= 4 then
    return nil
  elseif node.op ~= "Reshape" then
    local axes = tensors.axes(node.op == "Squeeze" and node:attr("squeeze_dims") or node:input(1), 4)
    return axes and #axes == 1 and axes[1]
  end
  for axis = 1, 3 do
    local sizes = long.shape
    if table.remove(sizes, axis + 1) == 1 and select(2, tensors.agree(sizes, short.shape)) then
      return axis
    end
  end
end

local function take_dummy_axis(found)
  local x, y, parameters = found.inputs.x, found.outputs.y, found.parameters
  -- DepthwiseConv1D adds its bias while it still has four axes.
  local sum = tensors.taken_by(y, "BiasAdd")
  sum = sum and sum:attr("data_format") == found.head:attr("data_format") and lib.is_fixed(sum:input(1)) and sum or nil
  local before = tensors.made_by(x, "ExpandDims", "Reshape")
  local after = tensors.taken_by(sum and sum:output(0) or y, "Squeeze", "Reshape")
  local axis = before and after and dummy_axis(before, before:input(0), x)
  local place = axis and axis == dummy_axis(after, after:output(0), y) and axis - found.first + 1
  if parameters.window[place] ~= 1 or tensors.size(y, axis) ~= 1 then
    return false
  end
  for _, list in ipairs({ parameters.window, parameters.strides, parameters.dilations }) do
    table.remove(list, place)
  end
  parameters.pads = parameters.pads and { table.unpack(parameters.pads, 5 - 2 * place, 6 - 2 * place) }
  found.weights.bias = sum and sum:input(1)
  return wrap(found, before, after)
end

local function take_dilation(found)
  local parameters = found.parameters
  local before = tensors.made_by(found.inputs.x, "SpaceToBatchND")
  local after = tensors.taken_by(found.outputs.y, "BatchToSpaceND")
  local rates = before and after and tensors.values(before:input(1))
  if not (rates and lib.equal(rates, tensors.values(after:input(1))) and #rates == #parameters.window
    and found.first == 1 and are_ones(parameters.strides) and are_ones(parameters.dilations) and parameters.pads
    and math.max(table.unpack(parameters.pads)) == 0) then
    return false
  end
  local paddings, crops, pads = tensors.values(before:input(2)), tensors.values(after:input(2)), {}
  for position, padding in ipairs(crops and paddings or {}) do
    pads[position] = padding - crops[position]
    if pads[position] < 0 then
      return false
    end
  end
  parameters.dilations, parameters.pads = rates, #pads > 0 and pads or nil
  found.doubt = #pads == 0 and "its paddings depend on open sizes" or found.doubt
  return wrap(found, before, after)
end

-- Keras writes padding="causal" as a Pad.
local function take_padding(found)
  local before, pads = tensors.made_by(found.inputs.x, "Pad"), found.parameters.pads
  local paddings = before and pads and #tensors.takers(before:output(0)) == 1 and tensors.values(before:input(1))
  if paddings then
    local ahead, behind = table.remove(paddings, 2 * found.first + 1), table.remove(paddings, 2 * found.first + 1)
    if math.max(table.unpack(paddings)) == 0 then
      pads[1], pads[2] = pads[1] + ahead, pads[2] + behind
      wrap(found, before)
    end
  end
end

-- What SAME comes to, if the sizes tell.
local function same_pads(found)
  local parameters, pads = found.parameters, {}
  for axis, stride in ipairs(parameters.strides) do
    local size = stride == 1 and 1 or tensors.size(found.inputs.x, found.first + axis - 1)
    local reach = (parameters.window[axis] - 1) * parameters.dilations[axis] + 1
    local total = math.max(reach - (size - 1) % stride - 1, 0)
    if size < 0 then
      return nil
    end
    lib.append(pads, { total // 2, total - total // 2 })
  end
  return pads
end

local function with_kernel(found, kernel)
  local parameters = found.parameters
  local sizes = lib.append({ table.unpack(parameters.window) }, { -1, parameters.filters })
  parameters.pads = parameters.pads or not found.doubt and same_pads(found) or nil
  found.weights.kernel = function() return Reshape(kernel(), sizes) end
  return found
end

local function padding_text(found)
  local parameters = found.parameters
  local pads = parameters.pads
  if not pads then
    return not found.doubt and "SAME" or nil
  elseif math.max(table.unpack(pads)) == 0 then
    return "VALID"
  elseif #pads == 2 and pads[2] == 0 and pads[1] == (parameters.window[1] - 1) * parameters.dilations[1] then
    return "causal"
  end
  return lib.equal(pads, same_pads(found)) and "SAME" or "pad " .. table.concat(pads, " ")
end

local function describe(found)
  local parameters, is_depthwise = found.parameters, found.head.op == "DepthwiseConv2dNative"
  local words = { #parameters.window == 1 and "width " .. parameters.window[1] or tensors.crossed(parameters.window) }
  for _, name in ipairs({ "stride", "dilation" }) do
    local list = parameters[name .. "s"]
    local is_even = math.min(table.unpack(list)) == math.max(table.unpack(list))
    words[#words + 1] = not are_ones(list) and name .. " " .. tensors.crossed(is_even and { list[1] } or list) or nil
  end
  words[#words + 1] = parameters.groups > 1 and not is_depthwise and tensors.counted(parameters.groups, "group") or nil
  words[#words + 1] = padding_text(found)
  words.title = #parameters.window == 1 and (is_depthwise and "DepthwiseConv1D" or "Conv1D") or found.head.op
  return words
end

layer "Convolution" {
  family = "convolution",
  describe = describe,
  ops = "Conv2D Conv3D DepthwiseConv2dNative",
  read = function(x, kernel)
    local is_wrapped = tensors.made_by(x, "ExpandDims", "Reshape", "SpaceToBatchND")
    if not is_wrapped and (this.op == "DepthwiseConv2dNative" or tensors.size(kernel, -2) == tensors.size(x, -1)) then
      return nil
    end
    local found = plain(this)
    local is_1d = take_dummy_axis(found)
    local is_dilated = take_dilation(found)
    if is_1d then
      take_padding(found)
    end
    return (is_1d or is_dilated or this.op ~= "DepthwiseConv2dNative" and found.parameters.groups > 1)
      and with_kernel(found, function() return kernel end)
  end,
}

local function is_alike(found, other)
  for _, name in ipairs({ "window", "strides", "dilations" }) do
    if not lib.equal(found.parameters[name], other.parameters[name]) then
      return false
    end
  end
  local pads = found.parameters.pads
  return lib.equal(found.head:input(1).shape, other.head:input(1).shape) and found.first == other.first
    and (pads == other.parameters.pads or lib.equal(pads, other.parameters.pads))
end

layer "Convolution" {
  ops = "Split",
  read = function(axis, x)
    local head = tensors.taken_by(this:output(0), "Conv2D")
    local joined = head and tensors.taken_by(head:output(0), "ConcatV2")
    if not joined then
      return nil
    end
    local found, parts, kernels = plain(head), joined:inputs(), {}
    local channel_axis = { found.first == 1 and 3 or 1 }
    if not (lib.equal(tensors.axes(axis, 4), channel_axis)
      and lib.equal(tensors.axes(table.remove(parts), 4), channel_axis)
      and #parts == #this:outputs() and found.parameters.groups == 1) then
      return nil
    end
    for position, part in ipairs(parts) do
      local node = tensors.made_by(part, "Conv2D")
      if not (node and tensors.source(node:input(0)) == this:output(position - 1) and is_alike(found, plain(node))
        and lib.is_fixed(node:input(1))) then
        return nil
      end
      kernels[position] = node:input(1)
    end
    found.inputs.x, found.outputs.y = x, joined:output(0)
    found.parameters.groups, found.parameters.filters = #parts, #parts * found.parameters.filters
    return with_kernel(found, function() return ConcatV2(kernels, 3) end)
  end,
}
