pass = {
  name = "clear-devices", title = "Clear devices",
  summary = "Clear the device of every node, in functions too.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "pinned-device/pinned" },
}

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      node.device = ""
    end
  end
end
