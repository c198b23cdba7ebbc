pass = {
  name = "lower-tensor-lists", title = "Replace TensorLists by TensorArrays",
  summary = "Replace TensorLists by TensorArrays. Calls, While and If are lowered first.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-op/tensor-list", "input-count/tensor-list" },
  replaces = { "tensor_list" },
}

-- An array's handle cannot be passed where a function expects a list.
function run(graph)
  graph:lower_control_flow()
  graph:lower_tensor_lists()
end
