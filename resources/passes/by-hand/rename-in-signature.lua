pass = {
  name = "rename-in-signature", title = "Rename a signature or its key",
  summary = "Rename a signature, or the key of one of its inputs or outputs.",
  exactness = "lossy",
  by_hand = true,
  models = "tensorflow",
  parameters = {
    { name = "signature", required = true, help = "its present name" },
    { name = "input", help = "the key of an input, to rename that" },
    { name = "output", help = "the key of an output, to rename that" },
    { name = "to", required = true, help = "the new name" },
  },
}

function run(graph, parameters)
  local key = parameters.input or parameters.output
  if key then
    graph:rename_signature_key(parameters.signature, parameters.input and "input" or "output", key, parameters.to)
  else
    graph:rename_signature(parameters.signature, parameters.to)
  end
end
