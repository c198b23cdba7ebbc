pass = {
  name = "order-inputs", title = "Put control inputs last",
  summary = "List a node's control inputs after its data inputs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-order/control-first" },
}

function repair(_, node)
  node:set_inputs(node:inputs())
end
