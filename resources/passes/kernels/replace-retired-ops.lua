pass = {
  name = "replace-retired-ops", title = "Replace deprecated ops",
  summary = "Replace ops that are not available in the file's GraphDef version by their successors.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "removed-op/retired" },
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
  node:become("TopKV2", { node:input(0), Constant(node:attr("k"), "int32") })
end
