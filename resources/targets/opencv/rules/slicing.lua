-- Ops that only move elements: joining, slicing, repeating and padding.

local dims, images, importer, matrices = require "dims", require "images", require "importer", require "matrices"
local float_form, as_result, gather = importer.float_form, matrices.as_result, matrices.gather
local count, range, require_static, with = dims.count, dims.range, dims.require_static, dims.with
local equal, is_constant, ranges_of = lib.equal, lib.is_constant, require("strided_slices").ranges_of

-- Of the importer's own knowledge.
local function is_nhwc(x)
  local node = lib.producer(x)
  if node.op == "Softmax" or node:is("elementwise") and #node:inputs() == 1 then
    return is_nhwc(node:input(0))
  end
  return x.rank == 4 and node:attr("data_format") == "NHWC"
end

local function is_known_squeeze(x)
  local axes = this:attr("squeeze_dims")
  if x.rank == 4 and equal(axes, { 1, 2 }) then
    return true
  end
  local uses, is_public = lib.takers(this:output(0))
  return is_public and importer.squeezes_to_scalar(this) or #uses == 0 and equal(axes, { 0 }) and is_nhwc(x)
end

float_form "opencv-squeeze-axes" {
  ops = "ExpandDims Squeeze",
  where = function(x) return not is_constant(x) and not is_known_squeeze(x) end,
  help = "Only a Squeeze of an image's rows and columns, or of the batch of an output, is known to work. The fix "
    .. "writes a Reshape.",
  fix = as_result,
}

-- Whether a constant of the size of the result would be far larger than what its constant parts have to tell.
local function has_costly_gaps(parts)
  local elements = 0
  for _, part in ipairs(lib.filter(parts, is_constant)) do
    elements = elements + count(part.varying_shape or lib.sizes(part))
  end
  return elements > 0 and matrices.is_worth_computing({ elements }, count(dims.of_result()))
end

local function as_image(part)
  if not is_constant(part) then
    return part
  end
  local constant, sizes = matrices.compacted(part, part.shape)
  return images.of_constant(constant, sizes, part.shape)
end

local function as_computed(part)
  local wanted = #part.shape > 0 and part.shape or { 1 }
  local constant, sizes = matrices.compacted(part, wanted)
  local values, batched = matrices.computed(constant, sizes, wanted)
  return matrices.broadcast(values, wanted, wanted[1], batched)
end

-- A constant does not reach a Concat reliably, so it is added to a gap that is padded in, or computed by itself.
local function concatenated(parts, axis)
  local computed, offsets, gap, rows = {}, {}, 0, count(dims.of_result(), 1, axis - 1)
  local computes_constants = has_costly_gaps(parts)
  local has_constant = not computes_constants and lib.any(parts, is_constant)
  if computes_constants and this.op ~= "Pack" and this:output(0).rank == 4 and axis > 1 then
    return ConcatV2(lib.map(parts, as_image), axis - 1)
  end
  for position, part in ipairs(parts) do
    local source = computes_constants and is_constant(part) and as_computed(part) or part
    local matrix, width = matrices.flatten(source, dims.of(part), axis), count(dims.of(part), axis)
    if has_constant and is_constant(part) then
      offsets[position], gap = matrix, gap + width
    else
      if has_constant then
        offsets[position] = Constant(0, "float32", { require_static(rows), require_static(width) })
      end
      table.insert(computed, gap > 0 and Pad(matrix, { { 0, 0 }, { gap, 0 } }) or matrix)
      gap = 0
    end
  end
  if #computed == 0 then
    decline(this.name .. " takes only constants")
  end
  local whole = matrices.side_by_side(computed)
  if gap > 0 then
    whole = Pad(whole, { { 0, 0 }, { 0, gap } })
  end
  return as_result(has_constant and whole + ConcatV2(offsets, -1) or whole)
end

float_form "opencv-pack" {
  ops = "Pack",
  help = "The fix concatenates matrices, and reshapes the result.",
  fix = function(...) return concatenated({ ... }, dims.axis(this:attr("axis"), dims.of_result())) end,
}

local function parts_and_axis(...)
  local parts = { ... }
  return parts, table.remove(parts, this.op == "Concat" and 1 or #parts)
end

float_form "opencv-concat-operands" {
  ops = "Concat ConcatV2",
  where = function(...)
    local parts, given = parts_and_axis(...)
    local x, axis = parts[1], (given.values or {})[1]
    local constants = #lib.filter(parts, is_constant)
    local joins_matrices = x.rank == 2 and (axis == -1 or axis == 0 or axis == 1 and importer.keeps_layout(x))
    return constants < #parts and (constants > 0 or not (x.rank == 4 and axis ~= -4 or joins_matrices))
  end,
  help = "Only computed images and matrices are known to work. The fix concatenates matrices, and adds each constant "
    .. "to a gap that it pads in.",
  fix = function(...)
    local parts, given = parts_and_axis(...)
    if this:output(0).rank == 2 and equal(given.values, { 1 }) and not lib.any(parts, is_constant) then
      return ConcatV2(parts, -1)
    end
    return concatenated(parts, dims.axis(lib.values(given)[1], dims.of_result()))
  end,
}

local function sliced(x, sizes, starts, lengths)
  if #sizes <= 4 then
    return Slice(x, starts, lengths)
  end
  for axis = #sizes, 1, -1 do
    if lengths[axis] ~= sizes[axis] then
      x, sizes = gather(x, sizes, axis, range(starts[axis], lengths[axis]))
    end
  end
  return Reshape(x, sizes)
end

float_form "opencv-slice-operands" {
  ops = "Slice",
  where = function(x, starts, lengths)
    return not is_constant(x)
      and not (is_constant(starts) and is_constant(lengths) and starts.dtype == "int32" and x.rank <= 4)
  end,
  help = "Its begin and size have to be int32 constants, for up to four axes. The fix writes them so, or slices "
    .. "matrices.",
  fix = function(x, starts) return sliced(x, dims.of(x), lib.values(starts), dims.of_result()) end,
}

local function parts_of(x, given)
  local sizes, parts, first = dims.of(x), {}, 0
  local axis = dims.axis(given, sizes)
  for position, part in ipairs(this:outputs()) do
    local length = this.op == "Unpack" and 1 or require_static(part.shape[axis])
    parts[position] = sliced(x, sizes, with(range(0, #sizes, 0), axis, first), with(sizes, axis, length))
    if this.op == "Unpack" then
      parts[position] = Reshape(parts[position], dims.of(part))
    end
    first = first + length
  end
  return table.unpack(parts)
end

float_form "opencv-split" {
  ops = "Split",
  where = function(axis, x)
    local is_fetched = lib.any(this:outputs(), function(part) return select(2, lib.takers(part)) end)
    local has_known_axis = x.rank == 4 and not equal(axis.values, { -4 }) or x.rank == 2 and equal(axis.values, { -1 })
    return not is_constant(x) and not (has_known_axis and this:attr("num_split") > 1 and not is_fetched)
  end,
  help = "Only an image, or a matrix along axis -1, whose parts go to other layers is known to work. The fix writes "
    .. "that axis, or takes each part with a Slice.",
  fix = function(axis, x)
    if x.rank == 2 and equal(axis.values, { 1 }) then
      this:set_input(0, Constant(-1, "int32"))
      return this.graph:sweep({ axis })
    end
    return parts_of(x, lib.values(axis)[1])
  end,
}

rewrite "SplitV" { function(x, _, axis) return parts_of(x, lib.values(axis)[1]) end }
rewrite "Unpack" { function(x) return parts_of(x, this:attr("axis")) end }

float_form "opencv-strided-slice" {
  ops = "StridedSlice",
  where = function(x) return not is_constant(x) end,
  help = "The importer knows few of its masks, and no stride but 1. The fix writes Slice and Reshape nodes.",
  fix = function(x, starts, stops, steps)
    local sizes = dims.of(x)
    local ranges, firsts, lengths = ranges_of(sizes, lib.values(starts), lib.values(stops), lib.values(steps)), {}, {}
    for axis = #sizes, 1, -1 do
      local first, length, step = table.unpack(ranges[axis] or { 0, sizes[axis], 1 })
      if step ~= 1 then
        x, sizes = gather(x, sizes, axis, range(first, length, step))
        x, first = Reshape(x, sizes), 0
      end
      firsts[axis], lengths[axis] = first, length
    end
    if not equal(lengths, sizes) then
      x = sliced(x, sizes, firsts, lengths)
    end
    return equal(lengths, dims.of_result()) and x or as_result(x)
  end,
}

rewrite "Tile" { dtypes = floats, function(x, multiples)
  local sizes, times = dims.of(x), lib.values(multiples)
  -- Keras 3 repeats the rows or the columns of an image like this.
  for axis = 3, 4 do
    if #sizes == 5 and sizes[axis] == 1 and times[axis] == lib.product(times) then
      table.remove(sizes, axis)
      local wanted = with(sizes, axis - 1, sizes[axis - 1] * times[axis])
      return as_result(ResizeNearestNeighbor(Reshape(x, sizes), { wanted[2], wanted[3] }))
    end
  end
  for axis = #sizes, 1, -1 do
    if times[axis] > 1 then
      x = matrices.tile(x, sizes, axis, times[axis])
      sizes = with(sizes, axis, require_static(sizes[axis]) * times[axis])
    end
  end
  return as_result(x)
end }

local function broadcast(x)
  local wanted = dims.of_result()
  return #wanted == 0 and x or as_result(matrices.broadcast(x, wanted, wanted[1]))
end

rewrite "BroadcastTo" { dtypes = floats, broadcast }
rewrite "Fill" { function(_, value)
  return value.dtype == "float32" and broadcast(value) or decline(this.name .. " fills with no float32")
end }

rewrite "SpaceToDepth DepthToSpace" { dtypes = floats, function(x)
  local sizes, wanted, block = dims.of(x), dims.of_result(), this:attr("block_size")
  if this:attr("data_format") ~= "NHWC" then
    decline(this.name .. " is not NHWC")
  end
  local parts = this.op == "SpaceToDepth" and { sizes[1], wanted[2], block, wanted[3], block, sizes[4] }
    or { sizes[1], sizes[2], sizes[3], block, block, wanted[4] }
  return as_result(Transpose(Reshape(x, parts), { 0, 1, 3, 2, 4, 5 }))
end }

local function pads_batch_or_channels(margins) return margins[1] + margins[2] + margins[7] + margins[8] ~= 0 end

float_form "opencv-mirror-pad" {
  ops = "MirrorPad",
  where = function(x, paddings)
    local margins = paddings.values or {}
    return x.rank ~= 4 or #margins ~= 8 or this:attr("mode") ~= "REFLECT" or pads_batch_or_channels(margins)
  end,
  help = "Only mode=REFLECT on the rows and columns of an image is known to work. The fix concatenates slices.",
  fix = function(x, paddings)
    local sizes, margins, edge = dims.of(x), lib.values(paddings), this:attr("mode") == "REFLECT" and 0 or 1
    for axis, size in ipairs(sizes) do
      local before, after = margins[2 * axis - 1], margins[2 * axis]
      if before + after > 0 then
        local indices = range(before - edge, before, -1)
        lib.append(indices, range(0, require_static(size)))
        lib.append(indices, range(size - 2 + edge, after, -1))
        x, sizes = gather(x, sizes, axis, indices)
      end
    end
    return as_result(x)
  end,
}

float_form "opencv-pad-before-convolution" {
  ops = "Pad",
  where = function(x, paddings)
    local uses, is_public = lib.takers(this:output(0))
    local margins = paddings.values or {}
    if #margins ~= 8 or margins[3] ~= margins[4] or margins[5] ~= margins[6] then
      return false
    end
    for _, use in ipairs(uses) do
      if use.node.op == "Conv2D" or use.node.op == "DepthwiseConv2dNative" then
        return is_public or #uses > 1 or importer.is_one_row_or_column(x) or use.node:attr("padding") ~= "VALID"
          or pads_batch_or_channels(margins)
      end
    end
  end,
  help = "The importer hands an even padding to the next convolution, whatever else takes it, and whatever padding "
    .. "that has. The fix puts a product with 1 between them.",
  fix = function(x, paddings) return Pad(x, paddings) * 1 end,
}
