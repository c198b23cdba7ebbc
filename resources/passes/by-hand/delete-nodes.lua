pass = {
  name = "delete-nodes", title = "Delete nodes",
  summary = "Remove nodes. What took their results is left with a missing input, to be rewired.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "nodes", kind = "list", required = true, help = "the names of the nodes" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  for _, name in ipairs(parameters.nodes) do
    local node = graph:node(name)
    for _, use in ipairs(node:uses()) do
      use.node:remove_control(node)
    end
    graph:remove(node, true)
  end
end
