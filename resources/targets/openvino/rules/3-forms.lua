-- Functions that lose their digits, rare attributes, open ranks and loose ends.

local function decomposed(ops, cause, where, severity)
  fault "openvino-form" { ops = ops, where = where, cause = cause, severity = severity, unsupported = true }
end

decomposed("Expm1 Log1p Xlog1py", "OpenVINO loses all digits of {op} near zero")
decomposed("Erf Erfc", "OpenVINO loses all digits of {op} where the result is small",
  function() return not lib.is_in_gelu(this) end)
decomposed("Softplus", "OpenVINO gives 0, or less, for the Softplus of a number below -14",
  function() return not lib.is_in_mish(this) end)
decomposed("IsInf", "OpenVINO can miss an infinity in a branch or a loop, or where a size is open", function(x)
  return this.is_guarded or this.graph.is_function or not lib.same_sizes(x.shape, x.shape)
end, "unknown")
decomposed("CropAndResize", "OpenVINO has CropAndResize only with method=bilinear and extrapolation_value=0",
  function() return this:attr("method") ~= "bilinear" or this:attr("extrapolation_value") ~= 0 end)
decomposed("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars", "OpenVINO can fail on {op} with 16 bits or no range",
  function(_, low, high)
    local function bound(x, name) return x and (lib.constant_values(x) or {})[1] or this:attr(name) end
    return this:attr("num_bits") == 16 or bound(low, "min") == 0 and bound(high, "max") == 0
  end, "unknown")
decomposed("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars",
  "TensorFlow rounds a value halfway between two steps of this range up, and OpenVINO to even",
  function() return lib.has_exact_ties(this) end, "unknown")

fault "openvino-form" {
  ops = "ReverseV2",
  where = function(_, axes) return #(axes.values or {}) > 1 end,
  cause = "OpenVINO reverses only one axis at a time",
  repairs = { "reverse-axis-by-axis" },
}

fault "openvino-form" {
  ops = "ScatterNd",
  where = function(indices) return lib.may_repeat(indices) end,
  cause = "Where an index of ScatterNd is repeated, OpenVINO overwrites and TensorFlow adds",
  severity = "unknown",
  fix = function(indices, updates, shape)
    if updates.dtype == "bool" then
      return Greater(TensorScatterAdd(Fill(shape, Constant(0, "float32")), indices, Cast(updates, "float32")), 0)
    end
    return TensorScatterAdd(Fill(shape, 0), indices, updates)
  end,
}

-- An overlap that comes out as the threshold is a round number, such as 0, 0.5 or 1.
fault "openvino-form" {
  ops = "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
  where = function(_, _, _, overlap)
    local value = (overlap.values or {})[1]
    if not value then
      return lib.source(overlap).node.op ~= "Add"
    end
    return string.pack("f", value) == string.pack("f", math.floor(value * 1000 + 0.5) / 1000)
  end,
  cause = "OpenVINO suppresses a box whose overlap equals the threshold, and TensorFlow keeps it",
  severity = "unknown",
  fix = function(_, _, _, overlap)
    local value = (overlap.values or {})[1]
    this:set_input(3, value and Constant(value * (1 + 2 ^ -23) + 1e-30, "float32") or overlap * (1 + 2 ^ -23) + 1e-30)
    this.graph:sweep({ overlap })
  end,
}

fault "openvino-form" {
  ops = "StridedSlice",
  where = function(x) return x.rank == 0 and not x.values end,
  cause = "OpenVINO can give garbage for a StridedSlice that adds an axis to a scalar",
  severity = "unknown",
  fix = function(x) return Reshape(x, Constant(lib.sizes(this:output(0)), "int32")) end,
}

fault "openvino-form" {
  ops = "DepthwiseConv2dNative",
  where = function() return this:attr("padding") == "EXPLICIT" end,
  cause = "OpenVINO has no {op} with padding=EXPLICIT",
  repairs = { "spell-out-padding" },
}

fault "openvino-form" {
  ops = "Conv3D",
  where = function(x, kernel) return lib.least_same_padding(this, x, kernel) < -1 end,
  cause = "TensorFlow and OpenVINO can place the windows of a Conv3D differently where the stride is longer than the "
    .. "kernel",
  severity = "unknown",
}

fault "open-rank" {
  ops = "Squeeze",
  where = function(x) return #this:attr("squeeze_dims") == 0 and x.shape and math.min(0, table.unpack(x.shape)) < 0 end,
  cause = "The rank of a Squeeze without axes depends on an open size, and OpenVINO cannot compile an open rank",
  runtime_message = "CPU plug-in doesn't support Squeeze operation with dynamic rank",
  repairs = { "name-squeezed-axes" },
}

-- The reader takes every node that nothing uses for an output, such as the spare Identity of a tf.cond.
fault "openvino-form" {
  ops = "*",
  only = "ends",
  where = function()
    return this.is_guarded and #this:uses() == 0 and #this:outputs() > 0 and not this.graph.is_function
      and not this:is("exit") and not (this:is("merge") and this.is_public)
  end,
  cause = "OpenVINO refuses a node in a branch or a loop that nothing takes",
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

local function is_power_of_two(y)
  local values = lib.constant_values(y) or { 3 }
  return #values == 1 and values[1] ~= 0 and math.log(math.abs(values[1]), 2) % 1 == 0
end

fault "openvino-form" {
  ops = "FloorDiv",
  where = function(x, y)
    return x.dtype == "float32" and lib.is_weight(y) and not lib.is_weight(x) and not is_power_of_two(y)
  end,
  cause = "OpenVINO multiplies by the rounded reciprocal of a constant, so -49 // 7 is -8",
  severity = "unknown",
  -- With a whole divisor the remainder is exact, and tells whether the quotient is off.
  fix = function(x, y)
    for _, value in ipairs(lib.constant_values(y) or { 0 }) do
      if value < 1 or value % 1 ~= 0 then
        decline(this.name .. " divides by other than whole positive numbers")
      end
    end
    local quotient = Floor(x / y)
    local rest = x - quotient * y
    return quotient + Cast(GreaterEqual(rest, y), "float32") - Cast(Less(rest, 0), "float32")
  end,
}

fault "openvino-form" {
  ops = "AvgPool MaxPool",
  where = function(x) return ((x.shape or {})[1] or -1) < 0 and lib.may_be_none(x) end,
  cause = "OpenVINO fails in a {op} on an empty batch, and this batch is selected by value",
  runtime_message = "Batch size is zero",
  severity = "unknown",
  -- One more image goes through, and is left out again.
  fix = function(x)
    local sizes = { 1, table.unpack(lib.sizes(x, -1), 2) }
    if not lib.same_sizes(sizes, sizes) then
      decline("the size of the images in " .. x.name .. " is not known")
    end
    local spare = Constant(0, x.dtype, sizes)
    local pooled = this:add(this.op, { ConcatV2({ x, spare }, 0) }, lib.attrs(this))
    return GatherV2(pooled, Range(0, GatherV2(Shape(x), 0, 0), 1), 0)
  end,
}
