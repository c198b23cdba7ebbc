pass = {
  name = "fix-training-flag", title = "Set the training flag for inference",
  summary = "Give the training flags their values for inference, and remove the branches that are then dead.",
  exactness = "conditional",
  condition = "the model is run for inference",
  models = "tensorflow",
  repairs = { "converter-branch/flag", "converter-op/flag", "training-flag/flag" },
  parameters = {
    { name = "name", help = "the placeholder to fix; by default every flag that is found" },
    { name = "value", kind = "number", help = "its value; by default the one found, else false" },
  },
}

local function fix(graph, flags)
  for _, flag in ipairs(flags) do
    local dtype, defaults = flag.node:output(0).dtype, flag.node:inputs()
    local value = { dtype = dtype, shape = {}, values = flag.value }
    flag.node:become("Const", {}, { dtype = dtype, value = value })
    graph:sweep(defaults)
  end
  -- What a signature names may still be fed, so its consumers get a constant of their own.
  graph:refresh()
  for _, flag in ipairs(flags) do
    if not flag.node:output(0).values then
      flag.node:output(0):replace_with(graph:reshaped(flag.node, {}))
    end
  end
  -- The loose ends of updates and gradients would pass for outputs, once their Switch is gone.
  graph:sweep(graph:nodes("Merge", "Identity"))
  graph:remove_dead_branches()
end

-- Where there is a true training flag, one that switches other noise is the model's own.
local function likeliest(flags)
  local proved = lib.filter(flags, function(flag) return flag.is_proved end)
  return #proved > 0 and proved or flags
end

function run(graph, parameters)
  local flags = graph:training_flags()
  if parameters.name then
    local named = { node = graph:tensor(parameters.name).node, value = 0 }
    for _, flag in ipairs(flags) do
      if flag.node == named.node then
        named = flag
      end
    end
    flags = { named }
  end
  if #flags == 0 then
    return decline("no training flag was found; name it")
  end
  flags = likeliest(flags)
  for _, flag in ipairs(flags) do
    flag.value = parameters.value or flag.value
  end
  fix(graph, flags)
end

local is_fixed = false

-- A flag that needs consent is fixed only for its own finding, which is never repaired unasked.
function repair(graph, node)
  if is_fixed and not node:is("placeholder") then
    return
  end
  local flags = lib.filter(graph:training_flags(), function(flag)
    return flag.node == node or not flag.needs_consent
  end)
  is_fixed = true
  fix(graph, flags)
end
