pass = {
  name = "fix-training-flag", title = "Set the training flag for inference",
  summary = "Give the training flags their values for inference, and remove the branches that are then dead. A batch "
    .. "norm that always trains takes its moving statistics.",
  exactness = "conditional",
  condition = "the model is run for inference",
  models = "tensorflow",
  repairs = { "converter-branch/flag", "converter-op/flag", "training-flag/flag", "training-mode/batch-statistics" },
  -- A cut or a freeze drops the updates by which alone the moving statistics are found.
  first_for = { "training-mode/batch-statistics" },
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

local hands_on = lib.set("Cast Identity Reshape Squeeze StopGradient")
local blends = lib.set("Add AddV2 Mul Sub")

-- The writes to variables that the tensors reach unchanged, or through the nodes that it `passes`.
local function writes_behind(tensors, passes)
  local writes = {}
  lib.search(tensors, function(tensor, visit)
    for _, use in ipairs(tensor:uses()) do
      local node = use.node
      if node:is("variable_write") and use.input == 1 then
        table.insert(writes, node)
      elseif hands_on[node.op] and use.input == 0 or passes(node, use.input) then
        visit(node:output(0))
      end
    end
  end)
  return writes
end

local function variable_of(write) return lib.source(write:input(0)) end

local function reads_of(variable)
  local reads = { variable }
  for _, use in ipairs((lib.takers(variable))) do
    reads[#reads + 1] = use.node.op == "ReadVariableOp" and use.node:output(0) or nil
  end
  return reads
end

local function is_blend(node, slot) return blends[node.op] and not node:input(1 - slot).depends_on_inputs end

-- The writes that keep the moving average of a statistic. The last is to the variable that inference reads.
local function updates_of(statistic)
  local writes = writes_behind({ statistic }, is_blend)
  local reads = #writes == 1 and reads_of(variable_of(writes[1]))
  if not (reads and lib.contains(writes_behind(reads, function(node) return blends[node.op] end), writes[1])) then
    return nil
  end
  -- With zero_debias, that average is divided by a correction, and the quotient is written to a further variable.
  lib.append(reads, writes[1]:outputs())
  for _, read in ipairs(reads) do
    for _, use in ipairs((lib.takers(read))) do
      if use.node.op == "RealDiv" and use.input == 0 then
        return lib.append(writes, writes_behind({ use.node:output(0) }, function(node) return node.op == "Sub" end))
      end
    end
  end
  return writes
end

local function drop_update(write)
  local graph, operands = write.graph, write:inputs()
  if #write:outputs() == 0 then
    write:become("NoOp", {})
  else
    write:output(0):replace_with(operands[1])
    for _, use in ipairs(write:uses()) do
      use.node:remove_control(write)
    end
    graph:remove(write)
  end
  graph:sweep({ operands[2] })
end

-- The variable's value, in the dtype of the statistic.
local function moving_value(statistic, updates)
  local variable, dtype = variable_of(updates[#updates]), updates[#updates]:input(1).dtype
  lib.beside(statistic.node)
  local value = variable.dtype == "resource" and ReadVariableOp(variable, dtype) or Identity(variable)
  return dtype == statistic.dtype and value or Cast(value, statistic.dtype)
end

local function infer_with_fused(norm)
  local updates = { updates_of(norm:output(1)), updates_of(norm:output(2)) }
  if (norm:attr("exponential_avg_factor") or 1) ~= 1 then
    -- It takes the moving statistics already, and gives their next values.
    updates = { writes_behind({ norm:output(1), norm:output(2) }, function() end) }
    norm:set_attr("exponential_avg_factor", nil)
  elseif updates[1] and updates[2] then
    local former = { norm:input(3), norm:input(4) }
    norm:set_input(3, moving_value(norm:output(1), updates[1]))
    norm:set_input(4, moving_value(norm:output(2), updates[2]))
    norm.graph:sweep(former)
  else
    return nil
  end
  norm:set_attr("is_training", false)
  return lib.append(updates[1], updates[2] or {})
end

local function unchanged_source(tensor)
  while hands_on[tensor.node.op] do
    tensor = tensor.node:input(0)
  end
  return tensor
end

local function normalizes(variance)
  return lib.search({ variance }, function(node, visit)
    for _, use in ipairs(node:output(0):uses()) do
      if hands_on[use.node.op] or use.node:is("add") then
        visit(use.node)
      elseif use.node.op == "Rsqrt" or use.node.op == "Sqrt" or use.node:is("batch_norm") then
        return true
      end
    end
  end)
end

local function infer_with_moments(variance)
  local squares = lib.producer(variance:input(0))
  local difference = squares.op == "Square" and lib.producer(squares:input(0)) or squares
  local is_centred = squares.op == "SquaredDifference" or squares.op == "Square" and difference.op == "Sub"
  local mean = is_centred and unchanged_source(difference:input(1)).node
  if not (mean and mean.op == "Mean" and normalizes(variance)) then
    return nil
  end
  local updates = { updates_of(mean:output(0)), updates_of(variance:output(0)) }
  if not (updates[1] and updates[2]) then
    return nil
  end
  for position, moment in ipairs({ mean, variance }) do
    local sizes = lib.sizes(moment:output(0))
    moment:replace(Reshape(moving_value(moment:output(0), updates[position]), sizes))
  end
  return lib.append(updates[1], updates[2])
end

-- Has each batch norm with training=True written into it take the variables that it updates. Returns if there was any.
local function take_moving_statistics(model)
  local updates = {}
  for _, graph in ipairs(lib.called_graphs(model)) do
    for _, node in ipairs(graph:nodes()) do
      if node.exists and (node.op == "Mean" or node:is("batch_norm") and node:attr("is_training"))
        and not node.is_guarded then
        lib.append(updates, (node.op == "Mean" and infer_with_moments or infer_with_fused)(node) or {})
        updates.any = updates.any or #updates > 0 or node:attr("is_training") == false
      end
    end
  end
  for _, write in ipairs(updates) do
    drop_update(write)
  end
  return updates.any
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
    return take_moving_statistics(graph)
      or decline("no training flag was found, nor a batch norm that updates moving statistics; name the flag")
  end
  flags = likeliest(flags)
  for _, flag in ipairs(flags) do
    flag.value = parameters.value or flag.value
  end
  fix(graph, flags)
  if not (parameters.name or parameters.value) then
    graph:refresh()
    take_moving_statistics(graph)
  end
end

local is_fixed, is_switched = false, false

-- A flag that needs consent is fixed only for its own finding, which is never repaired unasked.
function repair(graph, node, finding)
  if finding.kind == "batch-statistics" then
    is_switched = is_switched or take_moving_statistics(graph:graph())
    return is_switched or decline(node.name .. " updates no moving statistics; start from the graph of training")
  end
  if is_fixed and not node:is("placeholder") then
    return
  end
  local flags = lib.filter(graph:training_flags(), function(flag)
    return flag.node == node or not flag.needs_consent
  end)
  is_fixed = true
  fix(graph, flags)
end
