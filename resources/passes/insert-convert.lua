pass = {
  name = "insert-convert",
  summary = "Convert an operand to the element type of the layer's other operands.",
  exactness = "lossy",
  models = "ir",
  checks = { "ir-operands" },
}

function repair(graph, node, finding)
  local operand, wanted = node:input(finding.input), nil
  for position, other in ipairs(node:inputs()) do
    local is_condition = node.op == "Select" and position == 1
    if other.dtype ~= operand.dtype and not is_condition and (not wanted or other.node.op ~= "Const") then
      wanted = other.dtype
    end
  end
  local convert = graph:add(operand.node.name .. "/Convert", "Convert", { operand }, { destination_type = wanted })
  node:set_input(finding.input, convert)
end
