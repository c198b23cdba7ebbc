pass = {
  name = "replace-input-pipeline", title = "Replace the input pipeline by placeholders",
  summary = "Replace a queue or a dataset by one placeholder per tensor, and remove what filled it.",
  exactness = "conditional",
  condition = "the host feeds what the pipeline produced, preprocessing included",
  models = "tensorflow",
  repairs = { "input-pipeline/pipeline" },
}

local function replace(graph, read)
  local outputs = read:outputs()
  for _, use in ipairs(read:uses()) do
    if not use.input then
      use.node:remove_control(read)
    end
  end
  for _, tensor in ipairs(outputs) do
    local attrs = { dtype = tensor.dtype, shape = tensor.shape or "?" }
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
  local reads = graph:nodes("IteratorGetNext", "IteratorGetNextSync", "QueueDequeue", "QueueDequeueV2",
    "QueueDequeueMany", "QueueDequeueManyV2", "QueueDequeueUpTo", "QueueDequeueUpToV2")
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
