pass = {
  name = "retype-frozen-chain", title = "Retype the reads of frozen variables",
  summary = "Pass a frozen variable's value through loops, branches and calls, in place of its handle.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-dtype/frozen-chain" },
}

-- The freezer made a constant of the variable, and left the nodes behind it expecting a handle.
-- Only nodes that this value reaches are retyped, so TensorArray handles stay as they are.
function repair(graph, node, finding)
  graph:retype_chain(node, finding.input)
end
