pass = {
  name = "freeze",
  summary = "Make constants of the variables, with values from the checkpoint. Savers, initializers and training go.",
  exactness = "exact",
  models = "tensorflow",
  checks = { "variable-without-value" },
  parameters = {
    { name = "outputs", kind = "list", help = "the nodes or tensors to keep; by default those that inspect lists" },
  },
}

function run(graph, parameters)
  local outputs = parameters.outputs or graph:outputs()
  if #outputs == 0 then
    return decline("no outputs were found; name them")
  end
  graph:freeze(outputs)
end
