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
  local limit = parameters.limit or 100000
  graph:lower_control_flow()
  graph:lower_tensor_lists()
  -- Inner loops come to the surface as the outer ones go.
  while #graph:nodes("LoopCond") > 0 do
    local count = graph:count_unrolled_nodes()
    print("Unrolling gives about " .. count .. " nodes.")
    if count > limit then
      return decline("that is past the limit of " .. limit .. " nodes; raise it with unroll-loops:limit=N")
    end
    graph:unroll_outer_loops()
  end
  graph:remove_tensor_arrays()
end
