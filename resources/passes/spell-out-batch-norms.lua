pass = {
  name = "spell-out-batch-norms",
  summary = "Write a layer norm, or a batch norm that computes its own statistics, as plain arithmetic.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-image", "channels-first" },
}

function repair(graph, node)
  -- Two checks may have asked for it.
  if not node.op:find("^FusedBatchNorm") then
    return
  end
  for _, use in ipairs(node:uses()) do
    if (use.output or 0) > 0 then
      return decline(use.node.name .. " takes the statistics of " .. node.name)
    end
  end
  local x, scale, offset, unused_mean, unused_variance = table.unpack(node:inputs())
  local format = node:attr("data_format")
  if x.dtype ~= "float32" or #format ~= 4 then
    return decline(node.name .. " does not take images of float32")
  end
  local function mean_of(tensor)
    local axes = node:constant("int32", { 3 }, format == "NCHW" and { 0, 2, 3 } or { 0, 1, 2 })
    return node:add("Mean", { tensor, axes }, { keep_dims = true })
  end
  local function per_channel(vector)
    local shape = node:constant("int32", { 4 }, format == "NCHW" and { 1, -1, 1, 1 } or { 1, 1, 1, -1 })
    return node:add("Reshape", { vector, shape })
  end
  local centred = node:add("Sub", { x, mean_of(x) })
  local variance = mean_of(node:add("Mul", { centred, centred }))
  local epsilon = node:constant("float32", {}, node:attr("epsilon"))
  local factor = node:add("Rsqrt", { node:add("Add", { variance, epsilon }) })
  local scaled = node:add("Mul", { node:add("Mul", { centred, factor }), per_channel(scale) })
  node:become("Add", { scaled, per_channel(offset) })
  graph:sweep({ unused_mean.node, unused_variance.node })
end
