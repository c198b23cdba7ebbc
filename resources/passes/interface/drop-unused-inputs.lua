pass = {
  name = "drop-unused-inputs", title = "Drop unused placeholders",
  summary = "Remove placeholders that nothing takes, such as those that freezing a TensorFlow 2 loop leaves.",
  exactness = "conditional",
  condition = "the host does not feed them",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-op/unused-input" },
}

function repair(graph, placeholder)
  graph:remove(placeholder)
end
