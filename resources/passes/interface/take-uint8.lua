pass = {
  name = "take-uint8", title = "Take an input as uint8",
  summary = "Make an input uint8, with a Cast, a scale and an offset behind it.",
  exactness = "conditional",
  condition = "the host feeds bytes, of which byte * scale + offset is what it fed before",
  models = "tensorflow",
  parameters = {
    { name = "name", required = true, help = "the placeholder" },
    { name = "scale", kind = "number", help = "such as 0.00392156863 for values up to 1; by default 1" },
    { name = "offset", kind = "number", help = "added after the scale; by default 0" },
  },
}

function run(graph, parameters)
  local input = graph:tensor(parameters.name)
  local dtype, uses = input.dtype, input:uses()
  if input.node.op ~= "Placeholder" or not (dtype or ""):find("float") then
    return decline(input.name .. " is no Placeholder of floats")
  end
  input.node:set_attr("dtype", "uint8")
  lib.beside(input.node)
  local value = Cast(input, dtype)
  value = parameters.scale and value * parameters.scale or value
  value = parameters.offset and value + parameters.offset or value
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, value)
  end
end
