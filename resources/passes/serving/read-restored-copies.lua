pass = {
  name = "read-restored-copies", title = "Read the restored copies of variables",
  summary = "Have the signatures of a Keras 3 model read the copies that a session restores.",
  exactness = "conditional",
  condition = "each copy was saved with its original's value, as Keras 3 does",
  automatic = true,
  models = "tensorflow",
  repairs = { "unrestored-variable/copied" },
}

-- The reads that stay are the exporter's, such as the one that starts the copy. No loader runs them.
function repair(_, variable, finding)
  for _, use in ipairs(variable:output(0):uses()) do
    if use.node.op ~= "ReadVariableOp" then
      use.node:set_input(use.input, finding.chain[1])
    end
  end
end
