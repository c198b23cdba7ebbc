pass = {
  name = "set-op", title = "Change the op",
  summary = "Give a node another op. It keeps the attributes that the new op has too.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "op", required = true, help = "the new op" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  local node, signature = graph:node(parameters.node), graph:signature(parameters.op)
  if not signature then
    node.op = parameters.op
    return
  end
  local inputs, attrs = node:inputs(), {}
  for position, argument in ipairs(signature.inputs) do
    if argument.type_attr and inputs[position] and not node:attr(argument.type_attr) then
      attrs[argument.type_attr] = inputs[position].dtype
    end
  end
  node:become(parameters.op, inputs, attrs)
end
