pass = {
  name = "remove-augmentation", title = "Switch Keras 3 augmentation off",
  summary = "Bypass random flips, warps, brightness and contrast, and what Keras 3 left in training mode behind them.",
  exactness = "conditional",
  condition = "the model is run for inference, and its noise serves only training",
  models = "tensorflow",
  repairs = { "training-mode/augmentation" },
}

local takes_only_shape = lib.set("Shape ShapeN Size Rank")

local function source_of(node, input)
  return lib.source(node:input(input)).node
end

local function is_sum(node)
  return node.op == "Add" or node.op == "AddV2"
end

-- By node: "noise" if its values come from noise and constants alone, and "data" if an input of the model adds to them.
local function origins_in(graph)
  local origins = {}
  local function spread(open, origin)
    for _, node in ipairs(open) do
      origins[node] = origin
    end
    for _, node in ipairs(open) do
      for _, use in ipairs(node:uses()) do
        if use.input and not origins[use.node] and not takes_only_shape[use.node.op] then
          origins[use.node], open[#open + 1] = origin, use.node
        end
      end
    end
  end
  local inputs = {}
  for _, input in ipairs(graph:nodes("_Arg", "Placeholder")) do
    inputs[#inputs + 1] = input:output(0).dtype ~= "resource" and input or nil
  end
  spread(inputs, "data")
  spread(graph:nodes("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessRandomUniformIntV2"), "noise")
  return origins
end

local function only_taker(node, op)
  local uses = lib.takers(node:output(0))
  return #uses == 1 and uses[1].node.op:find(op) and uses[1].node
end

local function clipping_of(node)
  local upper = only_taker(node, "^Minimum$")
  return upper and only_taker(upper, "^Maximum$") or only_taker(node, "^ClipByValue$")
end

-- Where noise meets data: the layer's last node, the tensor that it gives in inference, and whether only an
-- augmentation looks like that.
local function layer_at(node, slot)
  local other = node:input(slot == 0 and 1 or 0)
  if node.op == "ImageProjectiveTransformV3" and slot == 1 then
    return node, other, true
  elseif node.op == "SelectV2" and slot == 0 then
    local changed = source_of(node, 1)
    if changed.op == "ReverseV2" and lib.source(changed:input(0)) == lib.source(node:input(2)) then
      return node, node:input(2), true
    elseif changed.op == "RealDiv" and (node:input(2).values or {})[1] == 0 then
      return node, changed:input(0)
    end
  elseif is_sum(node) then
    return clipping_of(node) or node, other, clipping_of(node)
  elseif node.op == "Mul" then
    local centred, sum = lib.source(other).node, only_taker(node, "^Add")
    if centred.op == "Sub" and source_of(centred, 1).op == "Mean" and sum and clipping_of(sum) then
      return clipping_of(sum), centred:input(0), true
    end
    return node, other
  end
  decline(node.name .. " uses noise in a way that is not known; export the model with training=False")
end

local function bypass_layers(graph)
  local origins, layers, is_augmented = origins_in(graph), {}, false
  for _, node in ipairs(graph:nodes()) do
    for position, input in ipairs(origins[node] == "data" and node:inputs() or {}) do
      if origins[input.node] == "noise" then
        local last, kept, is_sure = layer_at(node, position - 1)
        layers[#layers + 1], is_augmented = { last = last, kept = kept }, is_augmented or is_sure
      end
    end
  end
  if #layers > 0 and not is_augmented then
    decline("the noise belongs to no known augmentation; export the model with training=False")
  end
  for _, layer in ipairs(layers) do
    if table.concat(layer.kept.shape or {}, ",", 2) ~= table.concat(layer.last:output(0).shape or {}, ",", 2) then
      decline(layer.last.name .. " changes the shape, so it cannot be left out")
    end
    layer.last:replace(layer.kept)
  end
  return is_augmented
end

-- A moving average is written as old * momentum + statistic * (1 - momentum), and a seed as old + step.
local function drop_update(graph, write)
  local sum = source_of(write, 1)
  local old = is_sum(sum) and source_of(sum, 0)
  local is_average = old and old.op == "Mul" and source_of(sum, 1).op == "Mul"
  local read = is_average and source_of(old, 0) or old
  if not read or read.op ~= "ReadVariableOp" or read:input(0) ~= write:input(0) then
    return
  elseif is_average then
    local statistic = source_of(source_of(sum, 1), 0)
    if statistic.op ~= "Squeeze" or source_of(statistic, 0).op ~= "Mean" then
      return
    end
    statistic:replace(read:output(0))
  elseif not read:output(0).dtype:find("int") or not lib.same_sizes(read:output(0).shape, { 2 }) then
    return
  end
  write:become("NoOp", {})
  graph:sweep({ sum })
end

local is_done = {}

function repair(graph)
  if not is_done[graph.name] then
    is_done[graph.name] = true
    for _, write in ipairs(bypass_layers(graph) and graph:nodes("AssignVariableOp") or {}) do
      drop_update(graph, write)
    end
  end
end
