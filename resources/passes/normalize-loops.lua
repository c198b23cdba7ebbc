pass = {
  name = "normalize-loops",
  summary = "Give loops the form that Model Optimizer recognises. They stay loops.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-loop" },
}

function run(graph)
  graph:normalize_loops()
end
