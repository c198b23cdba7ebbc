pass = {
  name = "bypass-nodes", title = "Bypass nodes",
  summary = "Remove nodes, and have their consumers take their first input.",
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
    local source = node:input(0) or decline(name .. " has no input to hand on")
    for _, use in ipairs(node:uses()) do
      for _, control in ipairs(node:controls()) do
        use.node:add_control(control)
      end
    end
    lib.move_uses(node, source)
    graph:remove(node)
  end
end
