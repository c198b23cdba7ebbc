pass = {
  name = "separate-outputs", title = "Give each output a node of its own",
  summary = "End each output of a node that has several in an Identity, which is called NODE_output_N.",
  exactness = "conditional",
  condition = "the host asks for the outputs by their new names",
  models = "tensorflow",
}

function run(graph)
  local outputs, has_changed = graph:outputs(), false
  for position, output in ipairs(outputs) do
    local node = output.node
    if #node:outputs() > 1 then
      local name = ("%s_output_%d"):format(node.name, output.index)
      outputs[position], has_changed = graph:add(name, "Identity", { output }, { T = output.dtype }):output(0), true
      print(("%s is now %s"):format(output.name, outputs[position].node.name))
    end
  end
  if has_changed then
    graph:keep_only(outputs)
    graph:end_signatures_at(outputs)
  end
end
