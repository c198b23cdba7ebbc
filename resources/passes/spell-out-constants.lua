pass = {
  name = "spell-out-constants",
  summary = "Store all values of a constant as bytes, also those that it leaves to be filled in.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op" },
}

function repair(graph, constant)
  graph:spell_out(constant)
end
