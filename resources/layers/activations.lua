-- Activations that TensorFlow writes as several ops.

local tensors = require "layers.parts.tensors"

local function gelu(is_approximate)
  return function(x) return { inputs = { x = x }, parameters = { approximate = is_approximate } } end
end

layer "GELU" {
  family = "activation",
  describe = function(found) return { found.parameters.approximate and "tanh" or nil } end,
  match = function(x)
    return Product(0.5, x, Either(1 + Erf(Product(math.sqrt(0.5), x)), Erfc(Product(-math.sqrt(0.5), x))))
  end,
  read = gelu(false),
}

layer "GELU" {
  match = function(x)
    local cube = Either(Product(0.044715, x ^ 3), Product(0.044715, x, x, x))
    return Product(0.5, x, 1 + Tanh(Product(math.sqrt(2 / math.pi), x + cube)))
  end,
  read = gelu(true),
}

layer "Swish" { family = "activation", match = function(x) return x * Sigmoid(Product(1, x)) end }

layer "HardSwish" {
  family = "activation",
  match = function(x) return Product(1 / 6, x, Either(Relu6(x + 3), Clamp(x + 3, { min = "0", max = "6" }))) end,
}

layer "Mish" { family = "activation", match = function(x) return x * Tanh(Softplus(x)) end }

layer "LeakyRelu" {
  family = "activation",
  match = function(x, alpha) return Maximum(x, x * alpha) end,
  read = function(x, alpha)
    local slope = tensors.number(alpha)
    return slope and slope >= 0 and slope < 1 and { inputs = { x = x }, parameters = { alpha = slope } }
  end,
}

local function prelu(sign)
  return function(x, alpha)
    local sizes = alpha.rank <= math.max(x.rank, 1) and tensors.weight_sizes(alpha)
    local shaped = sizes and tensors.shaped(alpha, sizes)
    return sizes and {
      inputs = { x = x }, parameters = { sizes = sizes },
      weights = { alpha = sign < 0 and function() return -shaped() end or shaped },
    }
  end
end

layer "PReLU" {
  family = "activation",
  describe = function(found) return { "alpha " .. tensors.crossed({ lib.product(found.parameters.sizes) }) } end,
  match = function(x, alpha) return Relu(x) + alpha * Relu(-x) end,
  read = prelu(-1),
}

layer "PReLU" {
  match = function(x, alpha)
    local positive = Either(Relu(x), Maximum(x, 0))
    return Either(positive - alpha * Relu(-x), positive + alpha * Minimum(x, 0),
      positive + Product(0.5, alpha, x - Abs(x)))
  end,
  read = prelu(1),
}
