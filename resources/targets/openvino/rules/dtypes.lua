-- Strings, complex numbers, 16-bit floats and float64, for which OpenVINO has no tensors of its own on the CPU.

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

form "openvino-quantized-result" {
  ops = "Cast TensorArrayV3",
  where = function() return (this:attr("DstT") or this:attr("dtype")):find("^q") end,
  cause = "OpenVINO has no {op} that gives a quantized dtype",
  help = "Export it with plain integers, or with floats.",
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

local is_half = lib.set("float16 bfloat16")

form "openvino-half-precision" {
  ops = "Cast Placeholder",
  only = "non-float",
  where = function()
    local x = this:output(0)
    return is_half[x.dtype] and not x.is_weight and not lib.is_cast_at_edge(this, is_half)
      and lib.any(lib.consumers(x), function(use) return this.op == "Cast" or use.node.op ~= "Cast" end)
  end,
  cause = "OpenVINO computes 16-bit floats in float32, and leaves out the rounding between ops",
  help = "`widen-floats` writes the model in float32, with its rounding as arithmetic.",
  severity = "warning",
  repairs = { "widen-floats" },
}

local moving_families = { "concat", "gather", "pad", "rearrangement", "reshape", "slice", "split" }
local ignores_digits = lib.set("IsNan OnesLike ResizeBilinear ZerosLike")

local function moves(node)
  return node.op == "SparseFillEmptyRows" or lib.any(moving_families, function(family) return node:is(family) end)
end

-- Elements that are only moved and then cast to float32 are the same if they are rounded first.
local function digits_matter(input)
  return lib.search({ input }, function(x, visit)
    local uses, is_fetched = lib.consumers(x)
    for _, use in ipairs(uses) do
      local node = use.node
      if moves(node) then
        for _, output in ipairs(node:outputs()) do
          visit(output)
        end
      elseif not (node:is("measure") or ignores_digits[node.op] or node:attr("DstT") == "float32") then
        return true
      end
    end
    return is_fetched
  end)
end

local double = lib.fault_group("openvino-form", { repairs = { "narrow-floats" } })

double "openvino-float64-input" {
  ops = "Placeholder",
  where = function() return this:output(0).dtype == "float64" and digits_matter(this:output(0)) end,
  cause = "OpenVINO rounds an input of float64 to float32, and computes with those 7 digits",
  help = "If they are enough, say so with `narrow-floats`. Subtract a large offset, such as that of a timestamp, in "
    .. "the host first.",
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
double "openvino-float64-digits" {
  ops = "Cast",
  only = "non-float",
  where = function(x)
    if this:output(0).dtype ~= "float64" or #lib.consumers(this:output(0)) == 0 then
      return false
    elseif has_long_constants == nil then
      has_long_constants = lib.any(lib.nodes_of_model(this.graph, "Const"), holds_long_numbers) or false
    end
    return has_long_constants or x.dtype:find("int") and ranges.magnitude(x) > ranges.SMALL
  end,
  cause = "OpenVINO computes float64 in float32, which does not hold the numbers that are used behind this {op}",
  help = "A constant or an integer here needs more than 7 digits. Compute this part in the host, or accept the "
    .. "rounding with `narrow-floats`.",
}

local has_pole = lib.set("Atanh Div Inv Log Log1p Pow RealDiv Reciprocal Rsqrt")

local function ends_in(test)
  return function()
    return this.is_public and lib.any(lib.model_outputs(this), function(output)
      return output.dtype == "float64" and test(lib.origin(output).node)
    end)
  end
end

local infinity = lib.fault_group("openvino-form", {
  ops = "*",
  only = "ends",
  cause = "OpenVINO gives the largest float32 for an infinity in an output of float64",
  help = "The op before this output is infinite for some finite inputs. An output of float32 keeps the infinity.",
})

infinity "openvino-float64-infinity" {
  where = ends_in(function(node) return has_pole[node.op] end),
  repairs = { "narrow-floats" },
}

-- It is what remains once the user has accepted float32.
infinity "openvino-float64-cast-infinity" {
  where = ends_in(function(node) return node.op == "Cast" and has_pole[lib.origin(node:input(0)).node.op] end),
  severity = "warning",
}
