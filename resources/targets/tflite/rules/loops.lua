-- Loop variables and lists.

local form = lib.fault_group("tflite-form")

form "tflite-copied-state" (lib.faults.copied_state("TensorFlow Lite"))
form "tflite-growing-list" (lib.faults.growing_list("TensorFlow Lite"))
