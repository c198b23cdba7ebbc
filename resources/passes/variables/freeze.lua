pass = {
  name = "freeze", title = "Freeze variables",
  summary = "Make constants of the variables, with values from the checkpoint. Savers, initializers and training go.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "unsupported-op/unused-beside-write", "variable-without-value/variable" },
  replaces = { "variable", "RefIdentity" },
  parameters = {
    { name = "outputs", kind = "list", help = "the nodes or tensors to keep; by default those that inspect lists" },
    { name = "signature", help = "keep only the outputs of this signature" },
    { name = "all_signatures", kind = "boolean", help = "decline where a signature would be lost, but for a twin" },
  },
}

function run(graph, parameters)
  if parameters.all_signatures then
    return graph:freeze_all_signatures()
  end
  local outputs = parameters.outputs or graph:outputs(parameters.signature)
  if #outputs == 0 then
    return decline(parameters.signature and "there is no signature " .. parameters.signature
      or "no outputs were found; name them")
  end
  graph:freeze(outputs)
end

local is_frozen = false

function repair(graph)
  if not is_frozen then
    is_frozen = true
    graph:graph():freeze_all_signatures()
  end
end
