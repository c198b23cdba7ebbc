pass = {
  name = "fold-weights", title = "Fold arithmetic on weights",
  summary = "Replace all that is computed from constants and known shapes by its result, large weights included.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "unsupported-op/constant" },
}

-- Each of the two knows ops that the other does not.
function run(graph)
  graph:remove_dead_branches()
  graph:fold_weights()
  repeat
    graph:fold_constants()
  until not graph:fold_weights()
end
