pass = {
  name = "lower-tensor-lists",
  summary = "Replace TensorLists by TensorArrays. Calls, While and If are lowered first.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op", "input-count", "unknown-op" },
}

-- An array's handle cannot be passed where a function expects a list.
function run(graph)
  graph:lower_control_flow()
  graph:lower_tensor_lists()
end
