pass = {
  name = "separate-outputs", title = "Give each output a node of its own",
  summary = "End each output of a node that has several in an Identity, which is called NODE_output_N.",
  exactness = "conditional",
  condition = "the host asks for the outputs by their keys, or by their new names, NODE_output_N",
  models = "tensorflow",
  -- It changes the names that the host fetches, so no finding offers it.
  advised_for = { "output-name" },
}

function run(graph)
  local outputs, replaced, added = graph:outputs(), {}, {}
  for position, output in ipairs(outputs) do
    local node = output.node
    if #node:outputs() > 1 then
      local name = ("%s_output_%d"):format(node.name, output.index)
      outputs[position] = graph:add(name, "Identity", { output }, { T = output.dtype }):output(0)
      table.insert(replaced, output)
      table.insert(added, outputs[position])
      print(("%s is now %s"):format(output.name, outputs[position].node.name))
    end
  end
  if #replaced > 0 then
    graph:keep_only(outputs)
    graph:move_signature_outputs(replaced, added)
  end
end
