pass = {
  name = "remove-augmentation", title = "Switch Keras 3 augmentation off",
  summary = "Bypass random flips, warps, brightness and contrast, and what Keras 3 left in training mode behind them.",
  exactness = "conditional",
  condition = "the model is run for inference, and its noise serves only training",
  models = "tensorflow",
  repairs = { "training-mode/augmentation" },
}

local function source_of(node, input)
  return lib.producer(node:input(input))
end

-- By node: "noise" if its values come from noise and constants alone, and "data" if an input of the model adds to them.
local function origins_in(graph)
  local origins = {}
  local function propagate(open, origin)
    for _, node in ipairs(open) do
      origins[node] = origin
    end
    for _, node in ipairs(open) do
      for _, use in ipairs(node:uses()) do
        if use.input and not origins[use.node] and not use.node:is("measure") then
          origins[use.node], open[#open + 1] = origin, use.node
        end
      end
    end
  end
  local function is_data(input) return input:output(0).dtype ~= "resource" end
  propagate(lib.filter(graph:nodes("_Arg", "Placeholder"), is_data), "data")
  propagate(graph:nodes("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessRandomUniformIntV2"), "noise")
  return origins
end

local function clipping_of(node)
  local upper = lib.only_consumer(node, "^Minimum$")
  return upper and lib.only_consumer(upper, "^Maximum$") or lib.only_consumer(node, "^ClipByValue$")
end

local learned = { "MatMul", "Conv", "Einsum", "Gather", "PartitionedCall", "While" }

-- By node: whether a layer with weights lies before it. Keras augments the images before the first.
local function past_weights_in(graph, origins)
  local is_past = {}
  local layers = lib.filter(graph:nodes(), function(node)
    return origins[node] == "data" and lib.any(learned, function(word) return node.op:find(word) end)
  end)
  lib.search(layers, function(node, visit)
    is_past[node] = true
    for _, use in ipairs(node:uses()) do
      if use.input then
        visit(use.node)
      end
    end
  end)
  return is_past
end

local function draws_uniform(tensor)
  local open = { tensor.node }
  for position = 1, 16 do
    if not open[position] or open[position].op:find("^StatelessRandom") then
      return open[position] and open[position].op == "StatelessRandomUniformV2"
    end
    for _, input in ipairs(open[position]:inputs()) do
      if input.node.op ~= "Const" then
        table.insert(open, input.node)
      end
    end
  end
end

-- Keras draws one uniform number for each image, for a flip, a brightness or a contrast.
local function is_per_image(noise)
  local sizes = noise.shape or {}
  return #sizes >= 3 and lib.same_sizes({ table.unpack(sizes, #sizes - 2) }, { 1, 1, 1 }) and draws_uniform(noise)
end

local function single_value(tensor)
  return tensor.values and #tensor.values == 1 and tensor.values[1]
end

-- where(noise >= rate, x / (1 - rate), 0)
local function dropout_at(node)
  local mask, scaled = source_of(node, 0), source_of(node, 1)
  if mask.op == "GreaterEqual" and scaled.op == "RealDiv" and single_value(node:input(2)) == 0 then
    local rate, share = single_value(mask:input(1)), single_value(scaled:input(1))
    return rate and share and math.abs(rate + share - 1) < 2e-3 and scaled:input(0)
  end
end

-- Where noise meets data: the layer's last node, the tensor that it gives in inference, and its kind.
local function layer_at(node, slot)
  local noise, other = node:input(slot), node:input(slot == 0 and 1 or 0)
  local kind = is_per_image(noise) and "augmentation" or "noise"
  if node.op == "ImageProjectiveTransformV3" and slot == 1 then
    return node, other, "augmentation"
  elseif node.op == "SelectV2" and slot == 0 then
    local changed = source_of(node, 1)
    if changed.op == "ReverseV2" and lib.source(changed:input(0)) == lib.source(node:input(2)) then
      return node, node:input(2), kind
    elseif dropout_at(node) then
      return node, dropout_at(node), "dropout"
    end
  elseif node:is("add") then
    return clipping_of(node) or node, other, clipping_of(node) and kind or "noise"
  elseif node.op == "Mul" then
    local centred, sum = lib.producer(other), lib.only_consumer(node, "^Add")
    if centred.op == "Sub" and source_of(centred, 1).op == "Mean" and sum and clipping_of(sum) then
      return clipping_of(sum), centred:input(0), kind
    end
    return node, other, "noise"
  end
  decline(node.name .. " uses noise in a way that is not known; export the model with training=False")
end

local function find_layers(graph)
  local origins, layers = origins_in(graph), {}
  local is_past_weights = past_weights_in(graph, origins)
  for _, node in ipairs(lib.filter(graph:nodes(), function(each) return origins[each] == "data" end)) do
    for position, input in ipairs(node:inputs()) do
      if origins[input.node] == "noise" then
        local last, kept, kind = layer_at(node, position - 1)
        if kind == "augmentation" and is_past_weights[node] then
          kind = "noise"
        end
        layers[#layers + 1], layers[kind] = { last = last, kept = kept }, layers[kind] or node
      end
    end
  end
  return layers
end

-- Sampling and exploration add noise as GaussianNoise does, so only the user can say that it is training's.
local function bypass_layers(graph, with_any_noise)
  local layers = find_layers(graph)
  if #layers > 0 and not layers.augmentation then
    decline("the noise belongs to no known augmentation; export the model with training=False")
  elseif layers.noise and not with_any_noise then
    decline(layers.noise.name .. " adds noise that inference may want; if not, give --pass remove-augmentation")
  end
  for _, layer in ipairs(layers) do
    if table.concat(layer.kept.shape or {}, ",", 2) ~= table.concat(layer.last:output(0).shape or {}, ",", 2) then
      decline(layer.last.name .. " changes the shape, so it cannot be left out")
    end
    layer.last:replace(layer.kept)
  end
  return #layers > 0
end

-- A moving average is written as old * momentum + statistic * (1 - momentum), and a seed as old + step.
local function update_at(write)
  local sum = source_of(write, 1)
  local old = sum:is("add") and source_of(sum, 0)
  local is_average = old and old.op == "Mul" and source_of(sum, 1).op == "Mul"
  local read = is_average and source_of(old, 0) or old
  if not read or read.op ~= "ReadVariableOp" or read:input(0) ~= write:input(0) then
    return nil
  elseif is_average then
    local statistic = source_of(source_of(sum, 1), 0)
    return statistic.op == "Squeeze" and source_of(statistic, 0).op == "Mean"
      and { write = write, sum = sum, consumer = old, read = read, statistic = statistic }
  end
  return read:output(0).dtype:find("int") and lib.same_sizes(read:output(0).shape, { 2 })
    and { write = write, sum = sum, consumer = sum }
end

-- Nil if the variable's value goes anywhere but into its own updates. A layer that is called twice has two.
local function updates_of(variable)
  local updates, is_update, reads = {}, {}, {}
  for _, use in ipairs(variable:uses()) do
    local update = use.node.op == "AssignVariableOp" and update_at(use.node)
    if update then
      updates[#updates + 1], is_update[update.consumer] = update, true
    elseif use.node.op == "ReadVariableOp" then
      reads[#reads + 1] = use.node
    else
      return nil
    end
  end
  for _, read in ipairs(reads) do
    for _, use in ipairs((lib.takers(read:output(0)))) do
      if not is_update[use.node] then
        return nil
      end
    end
  end
  return updates
end

local function drop_updates(graph)
  local is_seen = {}
  for _, write in ipairs(graph:nodes("AssignVariableOp")) do
    local variable = write:input(0)
    if variable and not is_seen[variable] then
      is_seen[variable] = true
      for _, update in ipairs(updates_of(variable) or {}) do
        if update.statistic then
          update.statistic:replace(update.read:output(0))
        end
        update.write:become("NoOp", {})
        graph:sweep({ update.sum })
      end
    end
  end
end

-- Without its augmentation, a model whose batch norm still trains is neither what was exported nor what Keras infers.
local function require_no_batch_norm_trains(graph)
  for _, mean in ipairs(graph:nodes("Mean")) do
    local axes = mean:input(1).values or {}
    if axes[1] == 0 and source_of(mean, 0).op == "SquaredDifference" and #mean:uses() > 0 then
      decline(mean.name .. " would stay in training mode; export the model with training=False")
    end
  end
end

local is_done = {}

local function switch_off(graph, with_any_noise)
  if not is_done[graph.name] then
    is_done[graph.name] = true
    if bypass_layers(graph, with_any_noise) then
      drop_updates(graph)
      require_no_batch_norm_trains(graph)
    end
  end
end

function repair(graph)
  switch_off(graph, false)
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    attempt(switch_off, graph, true)
  end
end
