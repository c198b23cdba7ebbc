pass = {
  name = "drop-newer-attributes", title = "Drop attributes that the target lacks",
  summary = "Remove attributes that the target does not know, where their value makes no difference.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-image/newer-attribute", "unknown-attribute/newer-attribute" },
}

-- These steer speed, placement or debugging, and never a result.
local hints = lib.set([[allowed_devices config config_proto debug_name executor_type grad_a grad_b grad_x grad_y
  metadata parallel_iterations]])

local function is_irrelevant(node, name)
  return hints[name]
    or (name == "output_shapes" and (node.op:find("While$") or node.op:find("If$")))
    -- It only makes an error of a write that would change the variable's shape.
    or (name == "validate_shape" and node.op == "AssignVariableOp")
    or (name == "exponential_avg_factor" and not node:attr("is_training"))
    or (name == "explicit_paddings" and node:attr("padding") ~= "EXPLICIT")
end

-- A convolution pads with zeros, as Pad does.
local function pad_beforehand(node)
  node:set_input(0, Pad(node:input(0), Constant(node:attr("explicit_paddings"), "int32", { 4, 2 })))
  node:set_attr("padding", "VALID")
end

-- Whether or not a kernel counts the batch in, the remainder is the position within one image.
local function index_within_image(node)
  if node.is_public and #node:output(1):uses() == 0 then
    decline("the host may fetch the indices of " .. node.name .. ", in which the older kernel counts the batch")
  end
  local indices = node:output(1)
  if #indices:uses() > 0 then
    indices:replace_with(indices % Prod(Slice(Shape(node:input(0), indices.dtype), { 1 }, { 3 }), 0))
  end
end

local function make_dispensable(node, name)
  local convolves = node.op == "Conv2D" or node.op == "DepthwiseConv2dNative"
  if name == "explicit_paddings" and convolves and #node:attr(name) == 8 then
    pad_beforehand(node)
  elseif name == "include_batch_in_index" and node.op == "MaxPoolWithArgmax" then
    index_within_image(node)
  elseif node:holds_default(name) then
    decline("the older " .. node.op .. " does not do what the default of " .. name .. " says, so " .. node.name
      .. " would give other numbers; use a newer runtime")
  else
    decline(name .. " of " .. node.name .. " does not hold its default, so dropping it could change results")
  end
end

function repair(_, node, finding)
  local name = finding.attribute
  local is_changed = node:holds_default(name) ~= node:is_same_without(name)
  if not node:is_same_without(name) and not is_irrelevant(node, name) then
    make_dispensable(node, name)
  elseif is_changed then
    exactness("conditional", "it runs on the CPU of a runtime that lacks " .. name)
  end
  node:set_attr(name, nil)
  if is_changed then
    node:set_attr("_fits_older_kernel", true)
  end
end
