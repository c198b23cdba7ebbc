pass = {
  name = "legalize-names",
  summary = "Rename the nodes whose names TensorFlow refuses.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "node-name" },
}

function repair(graph, node)
  local stem = node.name:gsub("[^%w_./-]", "_"):gsub("^[_/-]+", "")
  stem = stem ~= "" and stem or "node"
  local name, number = stem, 0
  while graph:find(name) do
    number = number + 1
    name = stem .. "_" .. number
  end
  print(node.name .. " is now " .. name)
  node.name = name
end
