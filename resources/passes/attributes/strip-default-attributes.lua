pass = {
  name = "strip-default-attributes", title = "Strip default attributes",
  summary = "Remove every attribute that holds its default, so that older runtimes meet none that they do not know.",
  exactness = "exact",
  models = "tensorflow",
}

-- A dtype that has a default now may have had none in an older runtime.
local function is_old_dtype(graph, node, name)
  local signature = graph:signature(node.op)
  return name == "T" and signature and signature.attrs.T
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      for _, name in ipairs(node:attr_names()) do
        if node:holds_default(name) and node:is_same_without(name) and not is_old_dtype(graph, node, name) then
          node:set_attr(name, nil)
        end
      end
    end
  end
end
