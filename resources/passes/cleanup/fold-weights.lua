pass = {
  name = "fold-weights", title = "Fold arithmetic on weights",
  summary = "Replace all that is computed from constants and known shapes by its result, large weights included.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "unsupported-op/constant" },
}

function run(graph)
  graph:remove_dead_branches()
  local outputs = {}
  for _, output in ipairs(graph:outputs()) do
    if output.node.op ~= "Const" then
      outputs[#outputs + 1] = output.node.name
    end
  end
  graph:fold_constants(math.maxinteger)
  -- A Const that nothing takes would no longer be known for an output.
  for _, name in ipairs(outputs) do
    local node = graph:node(name)
    if node and node.op == "Const" and #node:uses() == 0 then
      node:become("Identity", { graph:reshaped(node, node:output(0).shape) }, { T = node:attr("dtype") })
    end
  end
end
