-- Integers of 8 and 16 bits, which do not wrap around in OpenVINO, and uint32, which it holds as int32.

local integers = require "integers"
local form, ranges = lib.fault_group("openvino-form"), lib.ranges

form "openvino-int8-arithmetic" {
  ops = "Abs BiasAdd Neg SparseTensorDenseAdd",
  only = "non-float",
  where = function() return this:attr("T") == "int8" end,
  cause = "OpenVINO's {op} of int8 stops at -128 and 127",
  help = "TensorFlow wraps around. `widen-integers` computes in int32, and keeps the lowest 8 bits.",
  severity = "unknown",
  repairs = { "widen-integers" },
}

form "openvino-uint8-arithmetic" {
  ops = "Add AddN AddV2 BiasAdd Cumsum Div FloorDiv Mean Mul Prod Square Sum TruncateDiv",
  only = "non-float",
  where = function(x) return x.dtype == "uint8" end,
  cause = "OpenVINO computes {op} of uint8 in floats, so it rounds, and stops at 255",
  help = "TensorFlow wraps around. The fix computes in int32, and keeps the lowest 8 bits.",
  severity = "unknown",
  fix = function(...)
    local inputs, attrs = { ... }, lib.attrs(this)
    for position, input in ipairs(inputs) do
      inputs[position] = input.dtype == "uint8" and Cast(input, "int32") or input
    end
    attrs.T = "int32"
    return Cast(BitwiseAnd(this:add(this.op, inputs, attrs), 255), "uint8")
  end,
}

local function is_16_bits(dtype) return dtype == "int16" or dtype == "uint16" end

-- An output is cut to its dtype, and so is right.
local function is_used_inside() return #lib.consumers(this:output(0)) > 0 end

form "openvino-int16-arithmetic" {
  ops = "Abs Add AddN AddV2 BiasAdd Cumsum Invert LeftShift Mul Neg Pow Prod ScatterNd SegmentSum SparseTensorDenseAdd "
    .. "Square Sub Sum TensorScatterAdd UnsortedSegmentSum",
  only = "non-float",
  where = function() return is_16_bits(this:attr("T")) and is_used_inside() end,
  cause = "OpenVINO holds integers of 16 bits in 32, so a {op} does not wrap around before the next op",
  help = "`widen-integers` computes in int32, and keeps the lowest 16 bits.",
  repairs = { "widen-integers" },
}

form "openvino-int16-cast" {
  ops = "Cast",
  only = "non-float",
  where = function(x)
    local limits = is_16_bits(this:attr("DstT")) and x.dtype:find("int") and ranges.LIMITS[this:attr("DstT")]
    if not limits then
      return false
    end
    local lowest, highest = ranges.of(x)
    return (lowest < limits[1] or highest > limits[2]) and is_used_inside()
  end,
  cause = "OpenVINO holds integers of 16 bits in 32, so a Cast to them does not wrap around before the next op",
  help = "The fix keeps the lowest 16 bits.",
  severity = "unknown",
  fix = function(x)
    local lowest = ranges.LIMITS[this:attr("DstT")][1]
    return Cast(BitwiseAnd(lib.cast(x, "int32") - lowest, 65535) + lowest, this:attr("DstT"))
  end,
}

form "openvino-cast-of-uint32" {
  ops = "Cast",
  only = "non-float",
  where = function(x)
    local dtype = this:attr("DstT")
    return x.dtype == "uint32" and not x.is_weight
      and (dtype == "bool" or dtype:find("float") and not integers.is_input(x))
  end,
  cause = "OpenVINO takes a uint32 from 2^31 on for a negative number in a Cast",
  help = "The fix casts the upper and the lower 16 bits apart.",
  fix = function(x)
    local bits = Cast(x, "int32")
    local function half(part) return Cast(BitwiseAnd(part, 65535), "float32") end
    return lib.cast(half(RightShift(bits, 16)) * 65536 + half(bits), this:attr("DstT"))
  end,
}

local UPPER_HALF = 2 ^ 31

form "openvino-cast-to-uint32" {
  ops = "Cast",
  only = "non-float",
  where = function(x)
    return this:attr("DstT") == "uint32" and x.dtype:find("float") and ranges.magnitude(x) >= UPPER_HALF
  end,
  cause = "OpenVINO's Cast of floats to uint32 stops at 2^31",
  help = "The fix casts to the int32 with the same bits.",
  fix = function(x) return Cast(Cast(SelectV2(Less(x, UPPER_HALF), x, x - 2 * UPPER_HALF), "int32"), "uint32") end,
}
