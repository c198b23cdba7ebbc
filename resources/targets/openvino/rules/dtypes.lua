-- Strings, complex numbers and float64, for which OpenVINO has no tensors of its own on the CPU.

local form, ranges = lib.fault_group("openvino-form"), lib.ranges

form "openvino-table-of-strings" {
  ops = "HashTableV2 MutableHashTableV2",
  where = function() return this:attr("key_dtype") == "string" or this:attr("value_dtype") == "string" end,
  cause = "OpenVINO has no tables of strings without its tokenizers extension",
  help = "Look the strings up in the host, and feed their ids.",
}

form "openvino-list-of-strings" {
  ops = "TensorArrayV3 TensorListFromTensor TensorListReserve",
  where = function() return (this:attr("element_dtype") or this:attr("dtype")) == "string" end,
  cause = "OpenVINO has no TensorList or TensorArray of strings",
  help = "Process the strings in the host.",
}

local function is_complex(tensor) return (tensor.dtype or ""):find("^complex") ~= nil end

local complex = lib.fault_group("openvino-form", {
  cause = "OpenVINO has complex numbers only between ops: in no constant, input, output, call, list, branch or loop",
  help = "It holds them as pairs of floats, which it follows from a Complex or a Fourier transform on.",
  repairs = { "decompose-complex" },
})

complex "openvino-complex-source" {
  ops = "Const Enter IdentityN If PartitionedCall Placeholder PlaceholderWithDefault StatefulPartitionedCall "
    .. "StatelessIf StatelessWhile Switch TensorArrayScatterV3 TensorArrayWriteV3 TensorListFromTensor "
    .. "TensorListSetItem While",
  only = "non-float",
  where = function(...)
    return #this:uses() > 0 and (lib.any({ ... }, is_complex) or lib.any(this:outputs(), is_complex))
  end,
}

complex "openvino-complex-output" {
  ops = "*",
  only = "ends",
  where = function() return this.is_public and lib.any(lib.model_outputs(this), is_complex) end,
}

local function gives_float64() return this:output(0).dtype == "float64" and #this:uses() > 0 end

form "openvino-float64-input" {
  ops = "Placeholder",
  where = gives_float64,
  cause = "OpenVINO computes float64 in float32, which matters if the host feeds numbers that need more than 7 digits",
  help = "Subtract a large offset, such as that of a timestamp, in the host.",
  severity = "unknown",
}

-- Beyond 2^24, float32 no longer tells whole numbers apart. A power of ten is a mask or a scale, and needs no digits.
local function needs_float64(value)
  local size = math.abs(value)
  local is_mask = math.abs((math.log(size, 10) + 0.5) % 1 - 0.5) < 1e-9 and size < lib.LARGEST_FLOAT
  return size > ranges.SMALL and size < math.huge and not is_mask or size > 0 and size < 1e-38
end

local function holds_long_numbers(constant)
  return constant:output(0).dtype == "float64" and lib.any(lib.constant_values(constant:output(0)) or {}, needs_float64)
end

local has_long_constants

-- It is found where the data become float64, which spares other models a look at each constant.
form "openvino-float64-digits" {
  ops = "Cast Placeholder",
  only = "non-float",
  where = function(x)
    if not gives_float64() then
      return false
    elseif has_long_constants == nil then
      has_long_constants = lib.any(lib.nodes_of_model(this.graph, "Const"), holds_long_numbers) or false
    end
    return has_long_constants or x and ranges.exceeds_float32(x)
  end,
  cause = "OpenVINO computes float64 in float32, which does not hold the numbers that are used behind this {op}",
  help = "A constant or an integer here needs more than 7 digits. Compute this part in the host.",
  severity = "unknown",
}

local has_pole = lib.set("Atanh Div Inv Log Log1p Pow RealDiv Reciprocal Rsqrt")

form "openvino-float64-infinity" {
  ops = "*",
  only = "ends",
  where = function()
    return this.is_public and lib.any(lib.model_outputs(this), function(output)
      return output.dtype == "float64" and has_pole[lib.origin(output).node.op]
    end)
  end,
  cause = "OpenVINO gives the largest float32 for an infinity in an output of float64",
  help = "The op before this output is infinite for some finite inputs. Export the output as float32.",
  severity = "unknown",
  repairs = { "narrow-floats" },
}
