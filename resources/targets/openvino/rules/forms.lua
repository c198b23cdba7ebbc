-- Functions that lose their digits, rare attributes, open ranks and loose ends.

local form = lib.fault_group("openvino-form")

form "openvino-digits-near-zero" {
  ops = "Expm1 Log1p Xlog1py",
  cause = "OpenVINO loses all digits of {op} near zero",
  help = "OpenVINO spells these with exp(x) - 1 or log(1 + x). They are rewritten in forms that keep their digits.",
  unsupported = true,
}

form "openvino-erf-digits" {
  ops = "Erf Erfc",
  where = function() return not lib.is_in_gelu(this) end,
  cause = "OpenVINO loses all digits of {op} where the result is small",
  help = "It is rewritten with polynomials, to the precision of float32. In a GELU it does no harm, and stays.",
  unsupported = true,
}

form "openvino-softplus-range" {
  ops = "Softplus",
  where = function() return not lib.is_in_mish(this) end,
  cause = "OpenVINO gives 0, or less, for the Softplus of a number below -14",
  help = "It is rewritten in a form that does not round to zero. In a Mish it does no harm, and stays.",
  unsupported = true,
}

form "openvino-is-inf" {
  ops = "IsInf",
  where = function(x) return this.is_guarded or this.graph.is_function or not lib.is_static(x.shape) end,
  cause = "OpenVINO can miss an infinity in a branch or a loop, or where a size is open",
  help = "It is rewritten as a comparison with the largest float.",
  severity = "unknown",
  unsupported = true,
}

form "openvino-crop-and-resize" {
  ops = "CropAndResize",
  where = function() return this:attr("method") ~= "bilinear" or this:attr("extrapolation_value") ~= 0 end,
  cause = "OpenVINO has CropAndResize only with method=bilinear and extrapolation_value=0",
  help = "It is rewritten as gathers of the pixels that TensorFlow samples.",
  unsupported = true,
}

form "openvino-fake-quant-attributes" {
  ops = "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars",
  where = function()
    local low, high = lib.quantization_range(this)
    return this:attr("num_bits") == 16 or low == 0 and high == 0
  end,
  cause = "OpenVINO can fail on {op} with 16 bits or no range",
  help = "The node is rewritten as arithmetic that rounds as TensorFlow does.",
  severity = "unknown",
  unsupported = true,
}

form "openvino-fake-quant-ties" {
  ops = "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars",
  where = function() return lib.has_exact_ties(this) end,
  cause = "TensorFlow rounds a value halfway between two steps of this range up, and OpenVINO to even",
  help = "The step of the range has so few binary digits that an input can hit the middle. The node is rewritten as "
    .. "arithmetic that rounds as TensorFlow does.",
  severity = "unknown",
  unsupported = true,
}

form "openvino-reverse-axes" {
  ops = "ReverseV2",
  where = function(_, axes) return #(axes.values or {}) > 1 end,
  cause = "OpenVINO reverses only one axis at a time",
  help = "`reverse-axis-by-axis` writes one ReverseV2 for each axis.",
  repairs = { "reverse-axis-by-axis" },
}

form "openvino-repeated-scatter" {
  ops = "ScatterNd",
  where = function(indices) return lib.may_repeat(indices) end,
  cause = "Where an index of ScatterNd is repeated, OpenVINO overwrites and TensorFlow adds",
  help = "The fix writes a TensorScatterAdd onto zeros.",
  severity = "unknown",
  fix = function(indices, updates, shape)
    if updates.dtype == "bool" then
      return Greater(TensorScatterAdd(Fill(shape, Constant(0, "float32")), indices, Cast(updates, "float32")), 0)
    end
    return TensorScatterAdd(Fill(shape, 0), indices, updates)
  end,
}

-- An overlap that comes out as the threshold is a round number, such as 0, 0.5 or 1.
form "openvino-suppression-threshold" {
  ops = "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
  where = function(_, _, _, overlap)
    local value = (overlap.values or {})[1]
    if not value then
      return lib.producer(overlap).op ~= "Add"
    end
    return lib.to_float32(value) == lib.to_float32(math.floor(value * 1000 + 0.5) / 1000)
  end,
  cause = "OpenVINO suppresses a box whose overlap equals the threshold, and TensorFlow keeps it",
  help = "The fix raises the threshold by the least step of float32.",
  severity = "unknown",
  fix = function(_, _, _, overlap)
    local value = (overlap.values or {})[1]
    this:set_input(3, value and Constant(value * (1 + 2 ^ -23) + 1e-30, "float32") or overlap * (1 + 2 ^ -23) + 1e-30)
    this.graph:sweep({ overlap })
  end,
}

form "openvino-slice-of-scalar" {
  ops = "StridedSlice",
  where = function(x) return x.rank == 0 and not x.values end,
  cause = "OpenVINO can give garbage for a StridedSlice that adds an axis to a scalar",
  help = "The fix writes a Reshape.",
  severity = "unknown",
  fix = function(x) return Reshape(x, Constant(lib.sizes(this:output(0)), "int32")) end,
}

form "openvino-explicit-depthwise-padding" {
  ops = "DepthwiseConv2dNative",
  where = function() return this:attr("padding") == "EXPLICIT" end,
  cause = "OpenVINO has no {op} with padding=EXPLICIT",
  help = "`spell-out-padding` pads beforehand.",
  repairs = { "spell-out-padding" },
}

form "openvino-padded-pointwise-stride" {
  ops = "Conv2D",
  where = function(x, kernel)
    return (this:attr("padding") == "EXPLICIT" or lib.producer(x):is("pad"))
      and lib.product(kernel.shape or { 0, 0 }, 1, 2) == 1 and lib.product(this:attr("strides")) > 1
  end,
  cause = "OpenVINO can move the stride of a padded 1×1 convolution to the layer before it, and then pads too much",
  help = "The fix takes the strides in a StridedSlice.",
  severity = "unknown",
  fix = function(x, kernel)
    local attrs, zeros = lib.attrs(this), { 0, 0, 0, 0 }
    if attrs.padding == "EXPLICIT" then
      x = Pad(x, Constant(attrs.explicit_paddings, "int32", { 4, 2 }))
    end
    x = StridedSlice(x, zeros, zeros, attrs.strides, { begin_mask = 15, end_mask = 15 })
    attrs.strides, attrs.padding, attrs.explicit_paddings = { 1, 1, 1, 1 }, "VALID", nil
    return Conv2D(x, kernel, attrs)
  end,
}

form "openvino-block-of-padding" {
  ops = "SpaceToBatchND",
  where = function(x, blocks)
    for position, block in ipairs(blocks.values or {}) do
      local size = (x.shape or {})[position + 1] or -1
      if size > 0 and size < block then
        return true
      end
    end
  end,
  cause = "OpenVINO can compute a SpaceToBatchND wrongly on an axis that is shorter than its block",
  help = "As in a convolution whose dilation exceeds the image. The fix pads beforehand.",
  severity = "unknown",
  fix = function(x, blocks, paddings)
    local margins = lib.append({ 0, 0 }, lib.values(paddings))
    for position = #margins + 1, 2 * x.rank do
      margins[position] = 0
    end
    local padded = Pad(x, Constant(margins, "int32", { x.rank, 2 }))
    return this:add(this.op, { padded, blocks, Constant(0, paddings.dtype, paddings.shape) }, lib.attrs(this))
  end,
}

form "openvino-blocks-of-matrix" {
  ops = "BatchToSpaceND",
  where = function(x) return x.rank == 2 end,
  cause = "OpenVINO can refuse a BatchToSpaceND of two axes",
  help = "The fix adds an axis of size 1, and drops it again.",
  severity = "unknown",
  fix = function(x, ...)
    return Squeeze(this:add(this.op, { ExpandDims(x, -1), ... }, lib.attrs(this)), { squeeze_dims = { 2 } })
  end,
}

form "openvino-conv3d-stride" (lib.faults.conv3d_stride("OpenVINO"))

fault "open-rank" {
  ops = "Squeeze",
  where = function(x) return #this:attr("squeeze_dims") == 0 and x.shape and not lib.is_static(x.shape) end,
  cause = "The rank of a Squeeze without axes depends on an open size, and OpenVINO cannot compile an open rank",
  runtime_message = "CPU plug-in doesn't support Squeeze operation with dynamic rank",
  repairs = { "name-squeezed-axes" },
}

-- The reader takes every node that nothing uses for an output, such as the unused Identity of a tf.cond.
form "openvino-unused-guarded-node" {
  ops = "*",
  only = "ends",
  where = function()
    return this.is_guarded and #this:uses() == 0 and #this:outputs() > 0 and not this.graph.is_function
      and not this:is("exit") and not (this:is("merge") and this.is_public)
  end,
  cause = "OpenVINO refuses a node in a branch or a loop that nothing takes",
  help = "The reader takes every node that nothing uses for an output. The fix removes it.",
  runtime_message = "Model references undeclared parameters",
  repairs = { "prune" },
  -- A Switch may go only once nothing takes it, which is so in the next round.
  fix = function()
    local graph, node = this.graph, this
    if not attempt(graph.sweep, graph, { node }) then
      graph:remove(node)
    end
  end,
}

form "openvino-floor-div" {
  ops = "FloorDiv",
  where = function(x, y)
    if x.dtype ~= "float32" or not lib.is_weight(y) or lib.is_weight(x) then
      return false
    end
    local divisors = lib.constant_values(y) or {}
    return not (#divisors == 1 and lib.is_power_of_two(divisors[1]))
  end,
  cause = "OpenVINO multiplies by the rounded reciprocal of a constant, so -49 // 7 is -8",
  help = "Where the divisors are whole and positive, the fix corrects the quotient by the exact remainder.",
  severity = "unknown",
  -- With a whole divisor the remainder is exact, and tells whether the quotient is off.
  fix = function(x, y)
    local divisors = lib.constant_values(y)
    if not divisors or lib.any(divisors, function(value) return value < 1 or value % 1 ~= 0 end) then
      decline(this.name .. " divides by other than whole positive numbers")
    end
    local quotient = Floor(x / y)
    local rest = x - quotient * y
    return quotient + Cast(GreaterEqual(rest, y), "float32") - Cast(Less(rest, 0), "float32")
  end,
}

form "openvino-empty-batch" {
  ops = "AvgPool MaxPool",
  where = function(x) return ((x.shape or {})[1] or -1) < 0 and lib.may_be_none(x) end,
  cause = "OpenVINO fails in a {op} on an empty batch, and this batch is selected by value",
  help = "A Where or a suppression may select nothing. The fix sends one more image through, and leaves it out again.",
  runtime_message = "Batch size is zero",
  severity = "unknown",
  -- One more image goes through, and is left out again.
  fix = function(x)
    local sizes = { 1, table.unpack(lib.sizes(x, -1), 2) }
    if not lib.is_static(sizes) then
      decline("the size of the images in " .. x.name .. " is not known")
    end
    local extra = Constant(0, x.dtype, sizes)
    local pooled = this:add(this.op, { ConcatV2({ x, extra }, 0) }, lib.attrs(this))
    return lib.first_rows(pooled, x)
  end,
}
