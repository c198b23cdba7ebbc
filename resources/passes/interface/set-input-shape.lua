pass = {
  name = "set-input-shape", title = "Set an input's shape",
  summary = "Store a shape in an input. In IR, all ports follow.",
  exactness = "conditional",
  condition = "the host feeds that shape",
  repairs = { "myriad-limits/open-sizes", "input-shape/open-sizes" },
  parameters = {
    { name = "name", required = true, help = "the placeholder" },
    { name = "shape", kind = "shape", required = true, help = "its sizes, batch included, with -1 for an open one" },
  },
}

-- Notes further on stay true only if the new shape is one that the old one allowed.
local function narrows(old, new)
  if old == "?" then
    return true
  end
  for axis, size in ipairs(old) do
    if size >= 0 and size ~= new[axis] then
      return false
    end
  end
  return #old == #new
end

local function drop_notes_behind(input)
  local seen, open = { [input] = true }, { input }
  while #open > 0 do
    local node = table.remove(open)
    node:set_attr("_output_shapes", nil)
    for _, use in ipairs(node:uses()) do
      if not seen[use.node] then
        seen[use.node], open[#open + 1] = true, use.node
      end
    end
  end
end

function run(graph, parameters)
  local input = graph:tensor(parameters.name).node
  if graph.is_ir then
    if input.op ~= "Parameter" then
      error(input.name .. " is a " .. input.op .. ", and only the Parameter of IR v10 and later can be reshaped", 0)
    end
    input:set_attr("shape", parameters.shape)
    return graph:declare_ports()
  end
  if not input.op:find("^Placeholder") then
    error(input.name .. " is a " .. input.op .. ", and no placeholder", 0)
  end
  if not narrows(input:attr("shape") or "?", parameters.shape) then
    drop_notes_behind(input)
  end
  input:set_attr("shape", parameters.shape)
end
