-- Quantized dtypes at the model's ends, sizes of 64 bits, and variables that are written.

local form = lib.fault_group("tflite-form")

local function is_quantized(x) return (x.dtype or ""):find("^q") ~= nil end

local has_quantized_input

-- It is found at the outputs, since the converter also fails on an input that nothing takes.
form "tflite-quantized-interface" {
  ops = "*",
  only = "ends",
  where = function()
    if has_quantized_input == nil then
      has_quantized_input = lib.any(this.graph:graph():nodes("Placeholder"), function(input)
        return is_quantized(input:output(0))
      end) or false
    end
    local outputs = this.is_public and lib.model_outputs(this) or {}
    return #outputs > 0 and (has_quantized_input or lib.any(outputs, is_quantized))
  end,
  cause = "TensorFlow Lite takes no model with an input or an output of a quantized dtype, such as quint8",
  help = "Export it with floats or plain integers, or cut it beside its QuantizeV2 or Dequantize with `extract`.",
}

form "tflite-long-sizes" {
  ops = "BroadcastArgs",
  where = function(...) return lib.any({ ... }, lib.ranges.exceeds_int32) end,
  cause = "TensorFlow Lite cuts the sizes of a BroadcastArgs to 32 bits, and nothing bounds these",
  help = "If they fit, say so with `narrow-integers`.",
  repairs = { "narrow-integers" },
}

form "tflite-variable-shape" {
  ops = "AssignVariableOp",
  where = function(variable)
    return lib.any(lib.origins(variable), function(handle)
      return handle.node.op == "VarHandleOp" and not lib.is_static(handle.node:attr("shape"))
    end)
  end,
  cause = "TensorFlow Lite computes wrongly with a variable whose shape can change from run to run",
  help = "Give the variable a fixed shape, such as that of a full buffer, or keep that state in the host.",
}
