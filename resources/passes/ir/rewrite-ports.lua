pass = {
  name = "rewrite-ports", title = "Update the ports' dims and precisions",
  summary = "Declare the dims and the precision of every port as inference finds them.",
  exactness = "exact",
  automatic = true,
  models = "ir",
  repairs = { "ir-ports/stale-port", "ir-structure/stale-port" },
}

function run(graph)
  graph:declare_ports()
end
