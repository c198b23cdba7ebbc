pass = {
  name = "flatten-softmax",
  summary = "Have a softmax work on a matrix, between two reshapes, as old TensorFlow needs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "softmax-rank" },
}

function repair(_, node)
  local logits = node:input(0)
  local shape, last = node:add("Shape", { logits }), node:constant("int32", {}, #logits.shape - 1)
  local width = node:add("Gather", { shape, last }, { Tparams = "int32", Tindices = "int32" })
  local rows = node:add("Reshape", { logits, node:add("Pack", { node:constant("int32", {}, -1), width }, { N = 2 }) })
  node:become("Reshape", { node:add(node.op, { rows }), shape })
end
