pass = {
  name = "remove-loss", title = "Cut off the loss",
  summary = "Remove each cross entropy and all that follows it, so that its logits become an output.",
  exactness = "conditional",
  condition = "the host fetches the predictions, and not the loss",
  models = "tensorflow",
  replaces = { "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits" },
}

function run(graph)
  local behind, outputs = graph:nodes(table.unpack(pass.replaces)), {}
  local is_behind = {}
  for _, loss in ipairs(behind) do
    is_behind[loss], outputs[#outputs + 1] = true, loss:input(0)
    print(loss:input(0).name .. " holds the logits")
  end
  for _, node in ipairs(behind) do
    for _, use in ipairs(node:uses()) do
      if not is_behind[use.node] then
        is_behind[use.node], behind[#behind + 1] = true, use.node
      end
    end
  end
  for _, output in ipairs(graph:outputs()) do
    outputs[#outputs + 1] = not is_behind[output.node] and output or nil
  end
  return #behind > 0 and graph:keep_only(outputs)
end
