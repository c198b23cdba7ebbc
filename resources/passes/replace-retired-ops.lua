pass = {
  name = "replace-retired-ops",
  summary = "Replace ops that TensorFlow has retired by their successors.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "removed-op" },
}

local renamed = { PlaceholderV2 = "Placeholder", BatchSelfAdjointEigV2 = "SelfAdjointEigV2" }

-- Lowering the file's version instead would also change what its scalar placeholders mean.
function repair(graph, node)
  local successor = renamed[node.op] or node.op:match("^Batch(Matrix%a+)$") or node.op:match("^Batch(I?FFT.*)$")
    or node.op:match("^Batch(Cholesky%a*)$") or node.op:match("^Batch(Svd)$")
  if successor and graph:signature(successor) then
    return node:become(successor)
  end
  if node.op ~= "TopK" then
    return decline(node.op .. " has no successor that computes the same bits; ask for a new export")
  end
  local count = graph:constant(node.name .. "/k", "int32", {}, node:attr("k"))
  count:add_control(node:input(0))
  node:become("TopKV2", { node:input(0), count })
end
