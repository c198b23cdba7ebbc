pass = {
  name = "spell-out-constants",
  summary = "Write out the values that a constant leaves to be filled in with zeros or with its last value.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op" },
}

function repair(graph, constant)
  graph:spell_out(constant)
end
