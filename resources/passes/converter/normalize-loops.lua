pass = {
  name = "normalize-loops", title = "Normalize loops for Model Optimizer",
  summary = "Give loops the form that Model Optimizer turns into a TensorIterator.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-loop/loop-form" },
}

function run(graph)
  graph:normalize_loops()
end
