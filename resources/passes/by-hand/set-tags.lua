pass = {
  name = "set-tags", title = "Set the tags",
  summary = "Set the tags by which a loader finds the graph in a SavedModel.",
  exactness = "lossy",
  by_hand = true,
  models = "tensorflow",
  parameters = { { name = "tags", kind = "list", required = true, help = "such as serve, or serve,gpu" } },
}

function run(graph, parameters)
  graph:set_tags(parameters.tags)
end
