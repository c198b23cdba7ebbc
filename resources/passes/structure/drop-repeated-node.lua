pass = {
  name = "drop-repeated-node", title = "Drop duplicate nodes",
  summary = "Remove a node that repeats an earlier one in name, op, inputs and attributes.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "duplicate-name/repeated-node" },
}

-- Inputs go by name, and so all mean the first of the two.
function repair(graph, node)
  graph:remove(node)
end
