-- Squeeze-and-excite: each channel of an image is scaled by what two small layers make of the means of all.

local products = require "layers.parts.products"
local tensors = require "layers.parts.tensors"

local function before_reshapes(tensor)
  return table.remove(products.same_elements(tensor))
end

local function before_activation(tensor)
  local node = before_reshapes(tensor).node
  if node.op == "Relu" then
    return node:input(0), "relu"
  elseif node.op == "Mul" then
    local gate, x = tensors.sides(node, function(factor) return tensors.made_by(factor, "Sigmoid") end)
    local gated = gate and tensors.producer(gate):input(0)
    local unscaled, factor = tensors.scaled(gated or tensor)
    return gate and tensors.source(factor == 1 and unscaled or gated) == tensors.source(x) and x, "swish"
  end
end

local function is_mean_of(tensor, x)
  local node = before_reshapes(tensor).node
  local is_whole = node.op == "Mean" and lib.equal(tensors.axes(node:input(1), 4), { 1, 2 })
    or node.op == "AvgPool" and node:attr("padding") == "VALID" and node:attr("data_format") == "NHWC"
    and lib.equal(node:attr("ksize"), { 1, tensors.size(x, 1), tensors.size(x, 2), 1 })
  return is_whole and tensors.source(node:input(0)) == tensors.source(x)
end

local function reader(gate)
  return function(x, logits)
    local channels = tensors.size(x, -1)
    local function is_per_channel(factor)
      return lib.equal({ table.unpack(factor.shape or {}, 2) }, { 1, 1, channels })
    end
    local excite = x.rank == 4 and products.dense(logits)
    local hidden, activation = before_activation(excite and excite.x or x)
    local reduce = excite and hidden and products.dense(hidden)
    return reduce and reduce.channels == channels and excite.units == channels and is_mean_of(reduce.x, x)
      and tensors.sides(this, is_per_channel) and {
        inputs = { x = x }, parameters = { units = reduce.units, activation = activation, gate = gate },
        weights = { reduce_kernel = reduce.kernel, reduce_bias = reduce.bias, excite_kernel = excite.kernel,
          excite_bias = excite.bias },
      }
  end
end

layer "SqueezeExcite" {
  family = "pooling",
  opens = true,
  describe = function(found)
    return { tensors.counted(tensors.size(found.inputs.x, -1), "channel") .. " through " .. found.parameters.units }
  end,
  match = function(x, logits, sizes) return x * Either(Sigmoid(logits), Reshape(Sigmoid(logits), sizes)) end,
  read = reader("sigmoid"),
}

layer "SqueezeExcite" {
  match = function(x, logits) return x * Product(1 / 6, Relu6(logits + 3)) end,
  read = reader("hard_sigmoid"),
}
