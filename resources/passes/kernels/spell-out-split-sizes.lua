pass = {
  name = "spell-out-split-sizes", title = "Replace -1 in SplitV sizes",
  summary = "Write 0 in place of the -1 in the size_splits of a SplitV that leaves no remainder.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "empty-split/empty-remainder" },
}

function repair(graph, node)
  local given = node:input(1)
  local sizes = given.values
  for position, size in ipairs(sizes) do
    sizes[position] = math.max(size, 0)
  end
  node:set_input(1, Constant(sizes, given.dtype))
  graph:sweep({ given.node })
end
