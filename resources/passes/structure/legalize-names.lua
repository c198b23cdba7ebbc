pass = {
  name = "legalize-names", title = "Make node names valid",
  summary = "Rename the nodes whose names TensorFlow refuses.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "node-name/invalid-name" },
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
