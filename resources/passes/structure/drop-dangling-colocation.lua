pass = {
  name = "drop-dangling-colocation", title = "Drop dangling colocation",
  summary = "Remove the entries of _class that name a node which no longer exists.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "colocation/dangling" },
}

function repair(graph, node)
  local kept = {}
  for _, entry in ipairs(node:attr("_class") or {}) do
    local name = entry:match("^loc:@(.*)$")
    if not name or graph:find(name) then
      kept[#kept + 1] = entry
    end
  end
  node:set_attr("_class", #kept > 0 and kept or nil)
end
