pass = {
  name = "insert-convert", title = "Insert Convert layers",
  summary = "Convert an operand to the element type that the layer needs there.",
  exactness = "lossy",
  models = "ir",
  repairs = { "ir-operands/element-type" },
}

function repair(graph, node, finding)
  local operand, wanted = node:input(finding.input), node:expected_dtype(finding.input)
  local convert = graph:add(operand.node.name .. "/Convert", "Convert", { operand }, { destination_type = wanted })
  node:set_input(finding.input, convert)
end
