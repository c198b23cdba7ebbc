pass = {
  name = "clear-devices",
  summary = "Let the runtime place every node, in functions too.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "pinned-device" },
}

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      node.device = ""
    end
  end
end
