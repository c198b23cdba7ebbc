pass = {
  name = "prune", title = "Prune unneeded nodes",
  summary = "Remove all that the outputs do not need: training, summaries, and functions that nothing calls.",
  exactness = "exact",
  repairs = { "ir-version/unneeded", "unknown-attribute/unneeded", "unknown-op/unneeded", "unsupported-op/unneeded" },
  parameters = {
    { name = "outputs", kind = "list", help = "the nodes or tensors to keep; by default those that inspect lists" },
  },
}

function run(graph, parameters)
  local outputs = parameters.outputs or graph:outputs()
  if #outputs == 0 then
    return decline("no outputs were found; name them")
  end
  graph:prune_for_target(outputs)
end
