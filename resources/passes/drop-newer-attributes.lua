pass = {
  name = "drop-newer-attributes",
  summary = "Remove attributes that the target does not know, where their value makes no difference.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "unknown-attribute", "converter-image" },
}

-- These steer speed, placement or debugging, and never a result.
local hints = {
  allowed_devices = true, config = true, config_proto = true, debug_name = true, executor_type = true,
  grad_a = true, grad_b = true, grad_x = true, grad_y = true, metadata = true, parallel_iterations = true,
}

local function is_irrelevant(node, name)
  return hints[name]
    or (name == "output_shapes" and (node.op:find("While$") or node.op:find("If$")))
    or (name == "exponential_avg_factor" and not node:attr("is_training"))
    or (name == "explicit_paddings" and node:attr("padding") ~= "EXPLICIT")
end

-- A convolution pads with zeros, as Pad does.
local function pad_beforehand(node)
  local paddings = node:constant("int32", { 4, 2 }, node:attr("explicit_paddings"))
  node:set_input(0, node:add("Pad", { node:input(0), paddings }))
  node:set_attr("padding", "VALID")
end

function repair(_, node, finding)
  local name = finding.attribute
  if not node:holds_default(name) and not is_irrelevant(node, name) then
    local convolves = node.op == "Conv2D" or node.op == "DepthwiseConv2dNative"
    if name ~= "explicit_paddings" or not convolves or #node:attr(name) ~= 8 then
      return decline(name .. " of " .. node.name .. " does not hold its default, so dropping it could change results")
    end
    pad_beforehand(node)
  end
  node:set_attr(name, nil)
end
