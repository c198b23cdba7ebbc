pass = {
  name = "restore-scalar-ports", title = "Restore scalar ports",
  summary = "Make a [1] constant a scalar where the reader of OpenVINO 2020.1 demands one, as for Split's axis.",
  exactness = "exact",
  automatic = true,
  models = "ir",
  repairs = { "myriad-limits/widened-scalar" },
}

function repair(graph, node, finding)
  local constant = node:producer(finding.input)
  node:set_input(finding.input, graph:reshaped(constant, {}))
  local shapes = node:attr("_input_dims")
  shapes[finding.input + 1] = {}
  node:set_attr("_input_dims", shapes)
  graph:sweep({ constant })
end
