pass = {
  name = "set-inputs", title = "Set all inputs",
  summary = "Replace all inputs of a node.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "inputs", kind = "list", required = true, help = "the tensors, and ^name for a control input" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  local node, sources = graph:node(parameters.node), {}
  for _, control in ipairs(node:controls()) do
    node:remove_control(control)
  end
  for _, name in ipairs(parameters.inputs) do
    if name:sub(1, 1) == "^" then
      node:add_control(name:sub(2))
    else
      sources[#sources + 1] = graph:tensor(name)
    end
  end
  node:set_inputs(sources)
end
