pass = {
  name = "fold-weights", title = "Fold arithmetic on weights",
  summary = "Replace all that is computed from constants and known shapes by its result, large weights included.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "unsupported-op/constant" },
}

local CODES = { qint8 = { -128, 127 }, quint8 = { 0, 255 }, qint16 = { -32768, 32767 }, quint16 = { 0, 65535 } }

-- Only a Dequantize with one range folds. With the range of its dtype, that gives the codes themselves.
local function dequantize_channels(_, node)
  local stored, axis, mode = node:input(0), node:attr("axis") or -1, node:attr("mode")
  if axis < 0 or axis >= stored.rank or mode == "MIN_FIRST" or not CODES[stored.dtype]
    or node:output(0).dtype ~= "float32" or #lib.filter(node:inputs(), lib.is_constant) < 3 then
    return
  end
  local first, last = table.unpack(CODES[stored.dtype])
  local shape = { -1 }
  for position = 2, stored.rank - axis do
    shape[position] = 1
  end
  local highs, lows = Reshape(node:input(2), shape), (mode ~= "SCALED" or first < 0) and Reshape(node:input(1), shape)
  local codes = Dequantize(stored, Constant(first, "float32"), Constant(last, "float32"), { mode = "MIN_COMBINED" })
  if mode == "MIN_COMBINED" then
    node:replace((codes - first) * ((highs - lows) / (last - first)) + lows)
  elseif not lows then
    node:replace(codes * (highs / last))
  else
    node:replace(codes * Maximum(highs / last, lows / (first + (node:attr("narrow_range") and 1 or 0))))
  end
end

function run(graph)
  graph:remove_dead_branches()
  if lib.any(graph:graphs(), function(each) return #each:nodes("Dequantize") > 0 end) then
    lib.each_node(graph, { "Dequantize" }, dequantize_channels)
    graph:refresh()
  end
  local outputs = {}
  for _, output in ipairs(graph:outputs()) do
    if output.node.op ~= "Const" then
      outputs[#outputs + 1] = output.node.name
    end
  end
  graph:fold_constants(math.maxinteger)
  -- A Const that nothing takes would no longer be known for an output.
  for _, name in ipairs(outputs) do
    local node = graph:node(name)
    if node and node.op == "Const" and #node:uses() == 0 then
      node:become("Identity", { graph:reshaped(node, node:output(0).shape) }, { T = node:attr("dtype") })
    end
  end
end
