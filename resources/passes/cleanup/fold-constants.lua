pass = {
  name = "fold-constants", title = "Fold constants",
  summary = "Replace arithmetic on shapes and constants by its result, and drop branches that are never taken.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "converter-op/computed-axes" },
}

function run(graph)
  graph:remove_dead_branches()
  graph:fold_constants()
end
