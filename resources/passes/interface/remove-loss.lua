pass = {
  name = "remove-loss", title = "Cut off the loss",
  summary = "Remove each cross entropy and all that follows it, so that its logits become an output.",
  exactness = "conditional",
  condition = "the host fetches the predictions, and not the loss",
  models = "tensorflow",
  replaces = { "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits" },
}

function run(graph)
  local losses, outputs, is_downstream = graph:nodes(table.unpack(pass.replaces)), {}, {}
  if #losses == 0 then
    return
  end
  for _, loss in ipairs(losses) do
    table.insert(outputs, loss:input(0))
    print(loss:input(0).name .. " holds the logits")
  end
  lib.search(losses, function(node, visit)
    is_downstream[node] = true
    for _, use in ipairs(node:uses()) do
      visit(use.node)
    end
  end)
  lib.append(outputs, lib.filter(graph:outputs(), function(output) return not is_downstream[output.node] end))
  graph:keep_only(outputs)
end
