pass = {
  name = "lower-control-flow",
  summary = "Inline every call, and spell While, If and Case with Enter, Switch and Merge.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-op", "unknown-op" },
}

function run(graph)
  graph:lower_control_flow()
end
