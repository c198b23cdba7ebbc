-- Dot-product attention. Its spellings differ in the order of the axes, so each axis is followed by a letter: B for the
-- batch, H for the heads, T for the queries, S for the keys, D for the depth of both, and E for that of the values.

local products = require "layers.parts.products"
local tensors = require "layers.parts.tensors"

local MOST_STEPS = 8

local function letters_at(letters, order)
  local picked = {}
  for position, axis in ipairs(order) do
    picked[position] = letters:sub(axis + 1, axis + 1)
  end
  return table.concat(picked)
end

-- The permutation that brings axes with the first letters into the order of the second.
local function order_of(from, to)
  local order = {}
  for letter in to:gmatch(".") do
    order[#order + 1] = (from:find(letter, 1, true) or decline("an axis is missing")) - 1
  end
  return #from == #to and order or decline("an axis is left over")
end

-- Goes upstream past transposes and, if `found` is given, past factors, which go into its scale.
local function before_transposes(tensor, axes, found)
  for _ = 1, MOST_STEPS do
    local node, unscaled, factor = tensors.producer(tensor), tensors.scaled(tensor)
    local order = node.op == "Transpose" and tensors.values(node:input(1))
    if order then
      local own = ("0123"):sub(1, #order)
      tensor, axes = node:input(0), letters_at(axes, order_of(letters_at(own, order), own))
    elseif unscaled and found then
      tensor, found.parameters.scale = unscaled, found.parameters.scale * factor
    else
      break
    end
  end
  return tensor, axes
end

-- Gives the letters of an Einsum the names that `known` has in `axes`, and any other the name `rest`.
local function renamed(letters, known, axes, rest)
  return (letters:gsub(".", function(letter)
    local at = known:find(letter, 1, true)
    return at and axes:sub(at, at) or rest
  end))
end

local function take_operand(found, name, tensor, axes, normal)
  found.inputs[name], found.axes[name] = before_transposes(tensor, axes, name ~= "value" and found)
  found.parameters.orders[name] = order_of(found.axes[name], found.batch .. normal)
end

local function size_of(found, name, letter)
  return tensors.size(found.inputs[name], found.axes[name]:find(letter) - 1)
end

local function product_before(tensor, axes, found)
  local scores, scores_axes = before_transposes(tensor, axes, found)
  local node = tensors.producer(scores)
  return products.letters(node) and node, scores_axes
end

-- Keras 3 starts its mask as trues in the shape of the scores.
local function unbroadcast(mask)
  local function is_true(side)
    local fill = tensors.made_by(side, "Fill")
    return fill and tensors.made_by(fill:input(0), "Shape") and (tensors.number(fill:input(1)) or 0) ~= 0
  end
  local both = tensors.made_by(mask, "LogicalAnd")
  return both and select(2, tensors.sides(both, is_true)) or mask
end

local shapes_mask = lib.set("Cast ExpandDims Mul Reshape Sub")

-- The ops that make the bias of a mask for this layer alone. BERT has them in each block.
local function makers_of(bias)
  local nodes = {}
  while bias and #nodes < MOST_STEPS and shapes_mask[bias.node.op] and #bias:uses() == 1 do
    nodes[#nodes + 1] = bias.node
    local varying = lib.filter(bias.node:inputs(), function(input) return input.depends_on_inputs end)
    bias = #varying == 1 and varying[1]
  end
  return bias and nodes or nil
end

local function take_mask(found, scores, axes)
  local node = tensors.producer(scores)
  local fill = node.op == "SelectV2" and tensors.number(node:input(2))
  if node:is("add") then
    scores, found.inputs.bias = tensors.sides(node, function(term)
      return term.rank == #axes and product_before(term, axes, { parameters = { scale = 1 } })
    end)
    found.nodes = makers_of(found.inputs.bias)
  elseif fill then
    scores, found.inputs.keep, found.parameters.fill = node:input(1), unbroadcast(node:input(0)), fill
  end
  return scores
end

local function take_scores(found, scores)
  local axes = found.batch .. "TS"
  local unmasked = take_mask(found, scores, axes)
  local node, scores_axes = product_before(unmasked or scores, axes, found)
  if not node then
    return false
  end
  local first, second, result = products.letters(node)
  for side, letters in ipairs({ first, second }) do
    local own = renamed(letters, result, scores_axes, "D")
    local is_key = own:find("S")
    take_operand(found, is_key and "key" or "query", node:input(side - 1), own, is_key and "SD" or "TD")
  end
  return found.inputs.query and found.inputs.key
    and first:gsub("[" .. result .. "]", "") == second:gsub("[" .. result .. "]", "")
end

-- Keras 3 also sets the weights of masked keys to zero, which matters where all are masked.
local function after_mask(found, weights)
  for _, use in ipairs(found.inputs.keep and tensors.takers(weights) or {}) do
    local node, keep = use.node, tensors.source(found.inputs.keep)
    local cast = node:is("multiply") and tensors.made_by(node:input(1 - use.input), "Cast")
    if cast and tensors.source(cast:input(0)) == keep or node.op == "SelectV2" and use.input == 1
      and tensors.source(node:input(0)) == keep and tensors.number(node:input(2)) == 0 then
      found.parameters.zeroes_masked = true
      return node:output(0)
    end
  end
  return weights
end

local function take_values(found, weights)
  local use = lib.filter(tensors.takers(weights), function(use) return products.letters(use.node) end)[1]
  if not use then
    return false
  end
  local letters = { products.letters(use.node) }
  local function axes_of(own) return renamed(own, letters[use.input + 1], found.batch .. "TS", "E") end
  take_operand(found, "value", use.node:input(1 - use.input), axes_of(letters[2 - use.input]), "SE")
  local y, axes = use.node:output(0), axes_of(letters[3])
  local transpose = tensors.taken_by(y, "Transpose")
  if transpose and tensors.values(transpose:input(1)) then
    y, axes = transpose:output(0), letters_at(axes, tensors.values(transpose:input(1)))
  end
  found.outputs.y, found.axes.y, found.parameters.orders.y = y, axes, order_of(found.batch .. "TE", axes)
  return true
end

local function read_core(scores)
  if scores.rank ~= 3 and scores.rank ~= 4 then
    return nil
  end
  local found = { head = this, batch = scores.rank == 4 and "BH" or "B", axes = {}, inputs = {}, outputs = {},
    parameters = { scale = 1, orders = {} } }
  if not (take_scores(found, scores) and take_values(found, after_mask(found, this:output(0)))) then
    return nil
  end
  local parameters = found.parameters
  parameters.heads = scores.rank == 4 and size_of(found, "query", "H") or 1
  parameters.key_depth, parameters.value_depth = size_of(found, "key", "D"), size_of(found, "value", "E")
  parameters.query_steps, parameters.key_steps = size_of(found, "query", "T"), size_of(found, "key", "S")
  for _, name in ipairs(scores.rank == 4 and { "key", "value" } or {}) do
    if size_of(found, name, "H") ~= parameters.heads then
      found.doubt = "its heads share their keys or values"
    end
  end
  return found
end

local function describe(found)
  local parameters = found.parameters
  local steps = parameters.query_steps == parameters.key_steps and tensors.counted(parameters.key_steps, "step")
    or tensors.crossed({ parameters.query_steps, parameters.key_steps }) .. " steps"
  local words = { tensors.counted(parameters.heads, "head") .. " of " .. tensors.size_text(parameters.key_depth) }
  words[#words + 1] = math.max(parameters.query_steps, parameters.key_steps) >= 0 and steps or nil
  words.notes = (found.inputs.bias or found.inputs.keep) and { "masked" } or nil
  return words
end

layer "Attention" { family = "dense", opens = true, describe = describe, ops = "Softmax", read = read_core }

-- The rows of a projection are known by their number alone, so its input has to be shown to have the same steps.
local function take_projection(found, name, depth)
  local heads, dense = found.inputs[name], products.dense(found.inputs[name])
  if not (dense and found.axes[name]:find("^B.H.$") and dense.units == found.parameters.heads * depth) then
    return false
  end
  local x = dense.x
  for _, earlier in ipairs(products.same_elements(x)) do
    x = tensors.size(earlier, -1) == dense.channels and earlier or x
    if #tensors.takers(earlier) > 1 or x.rank == 3 then
      break
    end
  end
  local steps = tensors.size(heads, 1)
  local agrees, is_proved = x.rank == 2, steps >= 0
  if x.rank == 3 then
    agrees, is_proved = tensors.agree({ table.unpack(x.shape, 1, 2) }, { tensors.size(heads, 0), steps })
  end
  if not is_proved and (dense.is_reshaped or x ~= tensors.source(dense.x)) then
    found.doubt = "its batch and its steps are both open"
  end
  found.inputs[name], found.weights[name .. "_kernel"], found.weights[name .. "_bias"] = x, dense.kernel, dense.bias
  return agrees and tensors.size(x, -1) == dense.channels
end

layer "MultiHeadAttention" {
  family = "dense",
  opens = true,
  describe = describe,
  ops = "Softmax",
  read = function(scores)
    local found = read_core(scores)
    local output = found and found.axes.y == "BTHE" and products.dense_after(found.outputs.y)
    if not output then
      return nil
    end
    local parameters = found.parameters
    local steps = { tensors.size(found.outputs.y, 0), parameters.query_steps, output.units }
    found.weights = { output_kernel = output.kernel, output_bias = output.bias }
    found.core, found.outputs.y, parameters.orders, parameters.units = "Attention", output.y, nil, output.units
    return output.channels == parameters.heads * parameters.value_depth
      and (output.y.rank == 2 or tensors.agree(output.y.shape, steps))
      and take_projection(found, "query", parameters.key_depth) and take_projection(found, "key", parameters.key_depth)
      and take_projection(found, "value", parameters.value_depth) and found
  end,
}
