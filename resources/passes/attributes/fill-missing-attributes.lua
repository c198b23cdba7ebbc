pass = {
  name = "fill-missing-attributes", title = "Fill in missing attributes",
  summary = "Work out a missing dtype or count attribute from the node's inputs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "missing-attribute/inferable" },
}

-- With at most one list among the inputs, its length is what the others leave over.
local function from_inputs(node, signature, name)
  local inputs, lists = node:inputs(), 0
  for _, arg in ipairs(signature.inputs) do
    lists = lists + ((arg.number_attr or arg.type_list_attr) and 1 or 0)
  end
  local list_length = #inputs - #signature.inputs + 1
  if lists > 1 or list_length < 0 then
    return nil
  end
  local position = 1
  for _, arg in ipairs(signature.inputs) do
    if arg.number_attr == name then
      return list_length
    elseif arg.type_attr == name and inputs[position] then
      return lib.base_dtype(inputs[position])
    end
    position = position + ((arg.number_attr or arg.type_list_attr) and list_length or 1)
  end
end

function repair(graph, node, finding)
  local signature, value = graph:signature(node.op), nil
  if node.op == "Const" and finding.attribute == "dtype" then
    value = type(node:attr("value")) == "table" and node:attr("value").dtype
  elseif signature then
    value = from_inputs(node, signature, finding.attribute)
  end
  if not value then
    return decline("nothing in the graph tells " .. finding.attribute .. " of " .. node.name)
  end
  node:set_attr(finding.attribute, value)
end
