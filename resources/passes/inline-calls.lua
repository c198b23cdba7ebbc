pass = {
  name = "inline-calls",
  summary = "Replace every call by the body of its function. While and If keep their functions.",
  exactness = "exact",
  models = "tensorflow",
}

local DEEPEST_NESTING = 32

local function inline_once(graph)
  local changed = false
  for _, node in ipairs(graph:nodes()) do
    if node.exists and node.is_call and attempt(graph.inline, graph, node) then
      changed = true
    end
  end
  return changed
end

function run(model)
  for _ = 1, DEEPEST_NESTING do
    local changed = false
    for _, graph in ipairs(model:graphs()) do
      changed = inline_once(graph) or changed
    end
    if not changed then
      return
    end
    model:remove_unused_functions()
    model:refresh()
  end
  decline("the functions call each other without end")
end
