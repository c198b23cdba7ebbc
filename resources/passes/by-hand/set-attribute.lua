pass = {
  name = "set-attribute", title = "Set an attribute",
  summary = "Set an attribute of a node, or remove it.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "name", required = true, help = "the attribute, or device" },
    { name = "value", help = "as in 3, float32, [1, 2] or float32 [2] {0.5, 1}; leave it out to remove the attribute" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

function run(model, parameters)
  local node = model:graph(parameters.graph):node(parameters.node)
  if parameters.name == "device" and not model.is_ir then
    node.device = parameters.value or ""
  elseif parameters.value then
    node:set_attr_text(parameters.name, parameters.value)
  else
    node:set_attr(parameters.name, nil)
  end
end
