pass = {
  name = "remove-dead-branches",
  summary = "Replace each conditional whose predicate is constant by the branch that it takes.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "loop-frames" },
}

function run(graph)
  graph:remove_dead_branches()
end
