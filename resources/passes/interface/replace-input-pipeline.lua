pass = {
  name = "replace-input-pipeline", title = "Replace the input pipeline by placeholders",
  summary = "Replace a queue or a dataset by one placeholder per tensor, and remove what filled it.",
  exactness = "conditional",
  condition = "the host feeds what the pipeline produced, preprocessing included",
  models = "tensorflow",
  repairs = { "input-pipeline/pipeline" },
  replaces = { "pipeline_read" },
}

local function attrs_for(tensor)
  return { dtype = tensor.dtype, shape = tensor.shape or "?" }
end

-- A signature names the outputs of this node, so they have to stay.
local function replace_in_signature(graph, read, outputs)
  local placeholders, dtypes, last_taken = {}, {}, 0
  for _, use in ipairs(read:uses()) do
    last_taken = math.max(last_taken, use.output)
  end
  if last_taken == 0 then
    return read:become("Placeholder", {}, attrs_for(outputs[1]))
  end
  for position, tensor in ipairs(outputs) do
    dtypes[position] = tensor.dtype
    placeholders[position] = graph:add(read.name .. "_" .. tensor.index, "Placeholder", {}, attrs_for(tensor))
  end
  read:become("IdentityN", placeholders, { T = dtypes })
end

local function replace(graph, read)
  local outputs = read:outputs()
  for _, use in ipairs(read:uses()) do
    if not use.input then
      use.node:remove_control(read)
    end
  end
  if #outputs > 1 and read.is_public then
    return replace_in_signature(graph, read, outputs)
  end
  for _, tensor in ipairs(outputs) do
    local attrs = attrs_for(tensor)
    if #outputs == 1 then
      read:become("Placeholder", {}, attrs)
    elseif #tensor:uses() > 0 then
      local placeholder = graph:add(read.name .. "_" .. tensor.index, "Placeholder", {}, attrs)
      tensor:replace_with(placeholder)
      print(tensor.name .. " is now fed as " .. placeholder.name)
    end
  end
end

function run(graph)
  local reads = graph:nodes_that_are("pipeline_read")
  if #reads == 0 or #graph:outputs() == 0 then
    return decline("no outputs were found that read from a queue or a dataset")
  end
  for _, read in ipairs(reads) do
    if read.is_guarded then
      return decline(read.name .. " lies in a loop or a branch, and a placeholder has one value per run")
    end
    replace(graph, read)
  end
  graph:keep_only(graph:outputs())
end
