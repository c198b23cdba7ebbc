pass = {
  name = "spell-out-constants", title = "Store constants as tensor_content",
  summary = "Store all values of a Const in tensor_content, also those that it leaves to be repeated.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-op/listed-values" },
}

function repair(graph, constant)
  graph:spell_out(constant)
end
