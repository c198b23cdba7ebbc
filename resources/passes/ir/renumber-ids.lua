pass = {
  name = "renumber-ids", title = "Renumber layer ids",
  summary = "Number the layers from 0 in the order of the file. Edges, port maps and back edges follow.",
  exactness = "exact",
  models = "ir",
  repairs = { "ir-structure/bad-id" },
}

local port_maps = { body = "_port_map", then_body = "_then_port_map", else_body = "_else_port_map" }

local function follow(node, list, keys, new_ids)
  local records = node:attr(list)
  for position, record in ipairs(records or {}) do
    records[position] = record:gsub("([%w_-]+)=(%d+)", function(key, id)
      return keys[key] and new_ids[tonumber(id)] and key .. "=" .. new_ids[tonumber(id)]
    end)
  end
  node:set_attr(list, records)
end

-- Of two layers with one id, the later has had all the edges, and keeps them.
function run(model)
  local new_ids = {}
  for _, graph in ipairs(model:graphs()) do
    new_ids[graph.name] = {}
    for position, node in ipairs(graph:nodes()) do
      if node:attr("_stray_edges") then
        return decline(node.name .. " has an edge that fits no port, and new ids would hide where it led")
      end
      new_ids[graph.name][node:attr("_id")] = position - 1
      node:set_attr("_id", position - 1)
    end
  end
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes("TensorIterator", "Loop", "If")) do
      for body, port_map in pairs(port_maps) do
        local ids = node:attr(body) and new_ids[node:attr(body).name]
        if ids then
          follow(node, port_map, { internal_layer_id = true }, ids)
          follow(node, "_back_edges", { ["from-layer"] = true, ["to-layer"] = true }, ids)
        end
      end
    end
  end
end
