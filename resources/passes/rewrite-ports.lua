pass = {
  name = "rewrite-ports",
  summary = "Declare the dims and the precision of every port as inference finds them.",
  exactness = "exact",
  automatic = true,
  models = "ir",
  checks = { "ir-ports", "ir-structure" },
}

function run(graph)
  graph:declare_ports()
end
