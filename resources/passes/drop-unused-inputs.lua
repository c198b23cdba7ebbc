pass = {
  name = "drop-unused-inputs",
  summary = "Remove placeholders that nothing takes, such as those that freezing a TensorFlow 2 loop leaves.",
  exactness = "conditional",
  condition = "the host does not feed them",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op" },
}

function repair(graph, placeholder)
  graph:remove(placeholder)
end
