pass = {
  name = "order-inputs",
  summary = "List a node's control inputs after its data inputs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "input-order" },
}

function repair(_, node)
  node:set_inputs(node:inputs())
end
