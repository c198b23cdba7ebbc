-- Diagonals, stitches, sparse tensors, tables and strings, of which the converter takes only the plainest form.

local form = lib.fault_group("tflite-form")

local function is_all(tensor, wanted)
  return tensor.values and not lib.any(tensor.values, function(value) return (value or 0) ~= wanted end)
end

form "tflite-matrix-diag" {
  ops = "MatrixDiagV2 MatrixDiagV3 MatrixSetDiagV2 MatrixSetDiagV3",
  where = function(_, second, third, columns, filler)
    if not filler then
      return not (is_all(third, 0) and #third.values == 1)
    end
    return not (is_all(second, 0) and #second.values == 1 and is_all(third, -1) and is_all(columns, -1)
      and is_all(filler, 0))
  end,
  cause = "TensorFlow Lite has {op} only for the main diagonal, with the default sizes and padding_value",
  help = "It is rewritten as a gather.",
  unsupported = true,
}

form "tflite-computed-stitch" {
  ops = "DynamicStitch ParallelDynamicStitch",
  where = function(...)
    local inputs, is_written, count, largest = { ... }, {}, 0, -1
    for part = 1, #inputs // 2 do
      local indices = inputs[part]
      local values = lib.is_constant(indices) and lib.constant_values(indices)
      if not values or indices.rank > 1 or not lib.is_static(inputs[#inputs // 2 + part].shape) then
        return true
      end
      for _, value in ipairs(values) do
        count, is_written[value], largest = count + (is_written[value] and 0 or 1), true, math.max(largest, value)
      end
    end
    return count ~= largest + 1
  end,
  cause = "TensorFlow Lite has {op} only for constant vectors of indices, and data of known sizes",
  help = "It is rewritten as a gather.",
  severity = "unknown",
  unsupported = true,
}

form "tflite-open-permutation" {
  ops = "InvertPermutation",
  where = function(x) return not lib.is_static(x.shape) end,
  cause = "TensorFlow Lite has InvertPermutation only for a known length",
  help = "It is rewritten as an UnsortedSegmentSum.",
  unsupported = true,
}

form "tflite-sparse-to-dense" (lib.faults.short_sparse_to_dense("TensorFlow Lite"))

form "tflite-empty-dense-output" {
  ops = "SparseToDense",
  where = function() return not lib.is_static(this:output(0).shape) and lib.is_fetched(this:output(0)) end,
  cause = "TensorFlow Lite fails to give a SparseToDense as an output where it is empty, and this one's shape is open",
  help = "It is rewritten as a gather, which can be an empty output.",
  severity = "unknown",
  runtime_message = "Invalid tensor size",
  unsupported = true,
}

form "tflite-resized-list" (lib.faults.list_resized_in_loop("TensorFlow Lite"))
form "tflite-unfilled-table" (lib.faults.unfilled_table("TensorFlow Lite"))

form "tflite-list-of-strings" {
  ops = "TensorListResize",
  where = function(list) return lib.origin(list).node:attr("element_dtype") == "string" end,
  cause = "TensorFlow Lite cannot resize a TensorList of strings",
  help = "Process the strings in the host.",
}

form "tflite-list-of-int16" {
  ops = "TensorListResize",
  where = function(list) return lib.origin(list).node:attr("element_dtype") == "int16" end,
  cause = "TensorFlow Lite cannot resize a TensorList of int16",
  help = "Export the list with int32.",
}

form "tflite-table-dtypes" {
  ops = "HashTableV2",
  where = function()
    local pair = this:attr("key_dtype") .. " " .. this:attr("value_dtype")
    return pair ~= "string int64" and pair ~= "int64 string"
  end,
  cause = "TensorFlow Lite has tables only from string to int64, and from int64 to string",
  help = "Look the keys up in the host, or export the lookup as a gather.",
  runtime_message = "op is neither a custom op nor a flex op",
}

form "tflite-gather-of-strings" {
  ops = "Gather GatherV2",
  only = "non-float",
  where = function(x) return x.dtype == "string" and x.rank ~= 1 end,
  cause = "TensorFlow Lite gathers strings only from a vector",
  help = "Reshape the strings to one axis first.",
}

-- Training with quantization gives weights this form, and the converter stores them in 8 bits.
local function is_symmetric(x, low, high)
  local lowest, highest = lib.constant_values(low), lib.constant_values(high)
  if not (lowest and highest and lib.is_weight(x) and this:attr("narrow_range") and this:attr("num_bits") == 8) then
    return false
  end
  for channel, value in ipairs(lowest) do
    if value ~= -highest[channel] or value == 0 then
      return false
    end
  end
  return true
end

form "tflite-fake-quant-channels" {
  ops = "FakeQuantWithMinMaxVarsPerChannel",
  where = function(...) return not is_symmetric(...) end,
  cause = "TensorFlow Lite quantizes by channel only weights, to 8 bits and a narrow range around zero",
  help = "The node is rewritten as arithmetic that rounds as TensorFlow does.",
  severity = "unknown",
  unsupported = true,
}

form "tflite-dequantize" {
  ops = "Dequantize",
  where = function(...)
    local is_stored = #lib.filter({ ... }, lib.is_constant) == 3
    return not (is_stored and this:attr("mode") == "MIN_FIRST" and (this:attr("axis") or -1) == -1)
  end,
  cause = "TensorFlow Lite has Dequantize only for stored weights with one range, and can misread its other modes",
  help = "Weights are folded to floats.",
  severity = "unknown",
  repairs = { "fold-weights" },
}
