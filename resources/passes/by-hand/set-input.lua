pass = {
  name = "set-input", title = "Set an input",
  summary = "Have one input of a node take another tensor, or a new constant.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "node", required = true, help = "the name of the node" },
    { name = "input", kind = "number", required = true, help = "which input, from 0; it may be the next one" },
    { name = "source", required = true, help = "the tensor, as in split:1, or a number or a list" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

local function dtype_for(node, slot, text)
  local present = node:input(slot)
  local dtype = node:expected_dtype(slot) or present and present.dtype
  -- As in rules, a list of integers in IR is one of indices.
  dtype = dtype or node.graph.is_ir and text:find("^%[[^.e]*$") and "int64" or lib.base_dtype(node:output(0))
  return dtype or error("the dtype of that input is not known; write it, as in float32 [] {0.5}", 0)
end

function run(model, parameters)
  local graph, slot, text = model:graph(parameters.graph), math.tointeger(parameters.input), parameters.source
  local node = graph:node(parameters.node)
  if graph:find(text) or not lib.is_literal(text) then
    return node:set_input(slot, graph:tensor(text))
  end
  local before = node:producer(slot)
  local source = node:constant(text:find("^%a+%d* %[") and "float32" or dtype_for(node, slot, text), {}, 0)
  source.node:set_attr_text("value", text)
  node:set_input(slot, source)
  graph:sweep({ before and before:is("constant") and before or nil })
end
