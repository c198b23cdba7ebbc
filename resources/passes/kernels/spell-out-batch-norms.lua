pass = {
  name = "spell-out-batch-norms", title = "Decompose FusedBatchNorm in training mode",
  summary = "Decompose a FusedBatchNorm with is_training=true, as in a layer norm, into Mean and arithmetic.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-image/own-statistics", "channels-first/own-statistics" },
}

function repair(_, node)
  -- Two checks may have asked for it.
  if not node:is("batch_norm") then
    return
  end
  local x, scale, offset = table.unpack(node:inputs())
  local is_nchw = node:attr("data_format") == "NCHW"
  if x.dtype ~= "float32" or #node:attr("data_format") ~= 4 then
    return decline(node.name .. " does not take float32 of rank 4")
  end
  local function mean_of(tensor) return Mean(tensor, is_nchw and { 0, 2, 3 } or { 0, 1, 2 }, { keep_dims = true }) end
  local function per_channel(vector) return Reshape(vector, is_nchw and { 1, -1, 1, 1 } or { 1, 1, 1, -1 }) end
  local centred = x - mean_of(x)
  local factor = Rsqrt(mean_of(centred * centred) + node:attr("epsilon"))
  node:replace(centred * factor * per_channel(scale) + per_channel(offset))
end
