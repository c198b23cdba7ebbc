pass = {
  name = "unroll-loops", title = "Unroll loops",
  summary = "Write out every iteration, so that no loop, TensorArray or TensorList is left. Trip counts must be known.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "converter-iterator/irregular-loop", "converter-loop/irregular-loop", "converter-slice/irregular-loop" },
  replaces = { "LoopCond", "TensorArrayV3" },
  parameters = {
    { name = "limit", kind = "number", help = "the most nodes that the result may have; by default 100000" },
  },
}

function run(graph, parameters)
  lib.unroll_loops(graph, parameters.limit, function(count) print("Unrolling gives about " .. count .. " nodes.") end)
end
