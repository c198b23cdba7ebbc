pass = {
  name = "name-squeezed-axes", title = "Give Squeeze its axes",
  summary = "Have a Squeeze without axes drop only those that are always 1, so that its rank is fixed.",
  exactness = "conditional",
  condition = "an output may keep an open axis where its size is 1",
  models = "tensorflow",
}

local ignores_rank = lib.set("Abs Cast Elu Exp LeakyRelu Log LogSoftmax Neg Relu Relu6 Round Sigmoid Softmax "
  .. "Floor Rsqrt Sign Softplus Sqrt Square Tanh TopKV2 BiasAdd")
local broadcasts = lib.set("Add AddV2 Equal Greater GreaterEqual Less LessEqual Maximum Minimum Mul Pow RealDiv Sub")
local reduces = lib.set("ArgMax ArgMin Max Mean Min Sum")

-- The softmax of slim gives its result the shape of the logits.
local function takes_whole_shape(node)
  return node.op ~= "Shape"
    or not lib.any(lib.consumers(node:output(0)), function(use) return use.node.op ~= "Reshape" end)
end

-- Whether the use computes the same values with a batch of one in front, and whether its result then has that too.
local function takes_batch(use, rank)
  local node = use.node
  if ignores_rank[node.op] then
    return use.input == 0, true
  elseif broadcasts[node.op] then
    local other = node:input(1 - use.input)
    return other.rank < rank or other.rank == rank and other.shape[1] < 0, true
  elseif reduces[node.op] or node.op == "ConcatV2" then
    local axes = node:input(#node:inputs() - 1).values or {}
    return #axes == 1 and (axes[1] == -1 or axes[1] == rank - 1) and rank > 1, true
  elseif node.op == "Shape" or node.op == "Reshape" and use.input == 1 then
    return takes_whole_shape(node), true
  end
  -- A MatMul fails unless the batch is there.
  return node.op == "Reshape" or node.op == "MatMul" and rank == 2, false
end

local function require_same_values(squeeze, rank)
  local open, seen = { { squeeze:output(0), rank } }, {}
  for _, entry in ipairs(open) do
    for _, use in ipairs((lib.consumers(entry[1]))) do
      local is_same, keeps_batch = takes_batch(use, entry[2])
      if not is_same then
        decline(("%s depends on the rank of %s; give the shapes of the model's inputs"):format(use.node.name,
          squeeze.name))
      end
      local drops_axis = reduces[use.node.op] and not use.node:attr("keep_dims")
      if keeps_batch and not seen[use.node] then
        for _, result in ipairs(use.node:outputs()) do
          open[#open + 1] = { result, entry[2] - (drops_axis and 1 or 0) }
        end
      end
      seen[use.node] = true
    end
  end
end

function repair(_, node)
  local x, axes, open_place = node:input(0), {}, 0
  for axis, size in ipairs(x.shape) do
    if size == 1 then
      table.insert(axes, axis - 1)
    elseif size < 0 then
      open_place = axis - #axes
    end
  end
  if open_place > 1 and open_place == x.rank - #axes and #lib.consumers(node:output(0)) > 0 then
    return decline("the last axis of " .. node.name .. " is open; give the shapes of the model's inputs")
  end
  require_same_values(node, x.rank - #axes)
  if #axes == 0 then
    return node:become("Identity", { x })
  end
  node:set_attr("squeeze_dims", axes)
end
