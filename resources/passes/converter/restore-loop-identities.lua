pass = {
  name = "restore-loop-identities", title = "Restore the Identity nodes of loops",
  summary = "Put back the Identity nodes that remove_training_nodes took from a loop.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-loop/lost-identity" },
}

-- Output 1 of a loop's Switch leads into the body, and output 0 to the Exit.
function repair(graph, switch)
  local body = switch:output(1)
  body:replace_with(graph:add(switch.name .. "/Identity", "Identity", { body }, { T = switch:attr("T") }))
end
