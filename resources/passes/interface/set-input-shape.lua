pass = {
  name = "set-input-shape", title = "Set an input's shape",
  summary = "Store a shape in an input. Constants that hold one of its former sizes follow, and in IR all ports.",
  exactness = "conditional",
  condition = "the host feeds that shape",
  repairs = { "myriad-limits/open-sizes", "input-shape/open-sizes" },
  parameters = {
    { name = "name", required = true, help = "the placeholder" },
    { name = "shape", kind = "shape", required = true, help = "its sizes, batch included, with -1 for an open one" },
  },
}

local function changes_a_size(old, new)
  if type(old) ~= "table" or #old ~= #new then
    return false
  end
  for axis, size in ipairs(old) do
    if size >= 0 and new[axis] ~= size then
      return true
    end
  end
  return false
end

function run(graph, parameters)
  local input = graph:tensor(parameters.name).node
  if graph.is_ir and input.op ~= "Parameter" then
    error(input.name .. " is a " .. input.op .. ", and only the Parameter of IR v10 and later can be reshaped", 0)
  elseif not graph.is_ir and not input.op:find("^Placeholder") then
    error(input.name .. " is a " .. input.op .. ", and no placeholder", 0)
  end
  -- Only the main graph can ask the input for its size, and Grappler may swap a function for a twin with the old one.
  if not graph.is_ir and changes_a_size(input:attr("shape"), parameters.shape) then
    lib.inline_calls(graph)
  end
  graph:carry_sizes(input, parameters.shape)
  input:set_attr("shape", parameters.shape)
  if graph.is_ir then
    graph:declare_ports()
  end
end
