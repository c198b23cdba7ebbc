pass = {
  name = "set-source", title = "Edit a node's text",
  summary = "Replace a node by its edited text: a NodeDef, or a layer's XML.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "text", required = true, help = "the text, as the window's Source tab shows it" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  model:graph(parameters.graph):node(parameters.node):set_source(parameters.text)
end
