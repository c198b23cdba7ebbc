pass = {
  name = "drop-training-writes", title = "Drop updates of frozen variables",
  summary = "Take out updates of frozen variables, such as the moving averages of a batch norm.",
  exactness = "conditional",
  condition = "the model is run for inference, with any training flag off",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-dtype/frozen-write" },
}

-- A write that an output depends on is real state, and drop_training_write declines it.
function repair(graph, node, finding)
  local value = node:input(finding.input)
  for _, write in ipairs(graph:writers_behind(node)) do
    if write.exists then
      graph:drop_training_write(write)
    end
  end
  -- The nodes that led to the writes still expect a variable.
  if node.exists and node:input(finding.input) == value then
    graph:retype_chain(node, finding.input)
  end
end
