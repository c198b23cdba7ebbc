pass = {
  name = "fold-constants",
  summary = "Replace shape arithmetic and arithmetic on constants by its result, and drop branches that are never taken.",
  exactness = "exact",
}

function run(graph)
  graph:remove_dead_branches()
  graph:fold_constants()
end
