pass = {
  name = "spell-out-split-sizes",
  summary = "Write 0 in place of the -1 of a split that leaves no remainder.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "empty-split" },
}

function repair(graph, node)
  local given = node:input(1)
  local sizes = given.values
  for position, size in ipairs(sizes) do
    sizes[position] = math.max(size, 0)
  end
  node:set_input(1, node:constant(given.dtype, { #sizes }, sizes))
  graph:sweep({ given.node })
end
