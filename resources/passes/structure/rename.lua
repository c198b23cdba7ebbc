pass = {
  name = "rename", title = "Rename a node or scope",
  summary = "Rename a node or a whole scope. Inputs, colocation, signatures and collections follow.",
  exactness = "exact",
  parameters = {
    { name = "from", required = true, help = "the node, or a scope with a closing /" },
    { name = "to", required = true, help = "the new name; for a scope it may be empty" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

local function rename_scope(graph, from, to)
  to = (to == "" or to:sub(-1) == "/") and to or to .. "/"
  local found = false
  for _, node in ipairs(graph:nodes()) do
    if node.name:sub(1, #from) == from then
      node.name = to .. node.name:sub(#from + 1)
      found = true
    end
  end
  if not found then
    error("no node lies in the scope " .. from, 0)
  end
end

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  if parameters.from:sub(-1) == "/" then
    rename_scope(graph, parameters.from, parameters.to)
  else
    graph:node(parameters.from).name = parameters.to
  end
end
