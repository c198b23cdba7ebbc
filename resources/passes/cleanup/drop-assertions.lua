pass = {
  name = "drop-assertions", title = "Drop assertions",
  summary = "Remove each Assert, and what only it needs.",
  exactness = "conditional",
  condition = "no run relies on an Assert to stop it",
  models = "tensorflow",
  replaces = { "Assert" },
}

function run(model)
  lib.each_node(model, { "Assert" }, function(graph, assertion)
    local inputs = assertion:inputs()
    assertion:become("NoOp", {})
    graph:sweep(inputs)
  end)
end
