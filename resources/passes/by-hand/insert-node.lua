pass = {
  name = "insert-node", title = "Insert a node",
  summary = "Put a new node on the edge into one input.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "input", kind = "number", required = true, help = "which input, from 0" },
    { name = "op", required = true, help = "the op of the new node" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local graph = model:graph(parameters.graph)
  local node = graph:node(parameters.node)
  local source = node:input(parameters.input) or error(node.name .. " has no such input", 0)
  local signature, attrs = graph:signature(parameters.op), {}
  if signature and signature.inputs[1] and signature.inputs[1].type_attr and source.dtype then
    attrs[signature.inputs[1].type_attr] = lib.base_dtype(source)
  end
  -- A conversion is wanted for the dtype that the consumer expects.
  if parameters.op == "Cast" then
    attrs.DstT = node:expected_dtype(parameters.input) or source.dtype
  elseif parameters.op == "Convert" then
    attrs.destination_type = node:expected_dtype(parameters.input) or source.dtype
  end
  local name = source.node.name .. "/" .. parameters.op
  node:set_input(parameters.input, graph:add(name, parameters.op, { source }, attrs))
end
