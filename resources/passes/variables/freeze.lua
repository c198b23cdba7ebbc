pass = {
  name = "freeze", title = "Freeze variables",
  summary = "Make constants of the variables, with values from the checkpoint. Savers, initializers and training go.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "variable-without-value/variable" },
  replaces = { "variable" },
  parameters = {
    { name = "outputs", kind = "list", help = "the nodes or tensors to keep; by default those that inspect lists" },
    { name = "signature", help = "keep only the outputs of this signature" },
  },
}

function run(graph, parameters)
  local outputs = parameters.outputs or graph:outputs(parameters.signature)
  if #outputs == 0 then
    return decline(parameters.signature and "there is no signature " .. parameters.signature
      or "no outputs were found; name them")
  end
  graph:freeze(outputs)
end

local is_frozen = false

-- Keras 3 writes a twin of serving_default, whose inputs nobody would feed.
function repair(graph)
  local model = graph:graph()
  if not is_frozen then
    is_frozen = true
    run(model, { signature = #model:outputs("serving_default") > 0 and "serving_default" or nil })
  end
end
