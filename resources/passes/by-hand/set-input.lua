pass = {
  name = "set-input", title = "Set an input",
  summary = "Have one input of a node take another tensor.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "input", kind = "number", required = true, help = "which input, from 0" },
    { name = "source", required = true, help = "the tensor, as in split:1" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  graph:node(parameters.node):set_input(parameters.input, graph:tensor(parameters.source))
end
