-- Loop variables and lists.

local form = lib.fault_group("tflite-form")

form "tflite-copied-state" (lib.faults.copied_state("TensorFlow Lite"))
form "tflite-growing-list" (lib.faults.growing_list("TensorFlow Lite"))

fault "unfused-lstm" {
  layer = "LSTM",
  where = function(found) return found.parameters.steps ~= 1 and not lib.why_not_fused(found) end,
  cause = "TensorFlow Lite runs this LSTM about three times as fast as one fused op",
  help = "`fuse-rnns` makes that op from any spelling of an LSTM. It keeps its state in the interpreter, so the host "
    .. "has to call `reset_all_variables()` before each run, and the pass runs only on request.",
  severity = "note",
  repairs = { "fuse-rnns" },
}
