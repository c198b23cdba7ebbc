-- Normalizations by the statistics of each example.

local tensors = require "layers.parts.tensors"

local function with_weights(normalized, gamma, beta)
  local scaled = Either(normalized * gamma, normalized)
  return Either(scaled + beta, BiasAdd(scaled, beta, { data_format = "NHWC" }), scaled)
end

local function plain_mean(x, axes)
  return Mean(x, axes, { keep_dims = true })
end

local function standardized(x, mean_axes, variance_axes, epsilon, gamma, beta, mean_of)
  local mean = mean_of(x, mean_axes)
  local squares = Either(SquaredDifference(x, Either(StopGradient(mean), mean)), Square(x - mean))
  local variance = mean_of(squares, variance_axes) + epsilon
  local factor = Either(Rsqrt(variance) * gamma, Rsqrt(variance))
  -- The first is how tf.nn.batch_normalization has it.
  return Either(x * factor + Either(beta - mean * factor, -mean * factor + beta, -mean * factor),
    with_weights(Either((x - mean) * Rsqrt(variance), (x - mean) / Sqrt(variance)), gamma, beta))
end

local function plainly_standardized(x, mean_axes, variance_axes, epsilon, gamma, beta)
  return standardized(x, mean_axes, variance_axes, epsilon, gamma, beta, plain_mean)
end

-- The axes of both means, and epsilon.
local function statistics_of(x, mean_axes, variance_axes, epsilon)
  local axes = tensors.axes(mean_axes, x.rank)
  if x.rank < 2 or not (lib.equal(axes, tensors.axes(variance_axes, x.rank)) and #axes > 0 and axes[1] > 0) then
    decline("the means are not over the same axes of each example")
  end
  return axes, tensors.number(epsilon) or decline("epsilon is no number")
end

-- Without `count`, a weight may have as many of the last axes of x as `most`.
local function weights_for(x, gamma, beta, most, count)
  local weights = {}
  for name, weight in pairs({ gamma = gamma, beta = beta }) do
    local sizes = tensors.trailing_sizes(weight, x)
    if not sizes or #sizes > most or count and lib.product(sizes) ~= count then
      decline(name .. " is no weight for the last axes")
    end
    weights[name] = tensors.shaped(weight, count and { count } or sizes)
  end
  return weights
end

local function doubt_unless(is_proved)
  return not is_proved and "its Reshape has several open sizes" or nil
end

layer "LayerNorm" {
  family = "normalization",
  describe = function(found)
    local axes = found.parameters.axes
    return { #axes > 1 and "axes " .. table.concat(axes, ", ") or nil }
  end,
  match = plainly_standardized,
  read = function(x, mean_axes, variance_axes, epsilon, gamma, beta)
    local axes, number = statistics_of(x, mean_axes, variance_axes, epsilon)
    return lib.equal(axes, tensors.range(x.rank - #axes, x.rank - 1)) and {
      inputs = { x = x }, weights = weights_for(x, gamma, beta, #axes), parameters = { axes = axes, epsilon = number },
    }
  end,
}

local function is_filled_with(tensor, wanted)
  local fill = tensors.made_by(tensor, "Fill")
  local values = tensors.values(fill and fill:input(1) or tensor)
  return values and not lib.any(values, function(value) return value ~= wanted end)
end

-- Keras 2 has a batch norm in training mode take each row for a channel.
layer "LayerNorm" {
  match = function(rows, sizes, gamma, beta, ones, zeros, mean, variance)
    local attrs = { is_training = true, data_format = "NCHW" }
    local norm = Either(FusedBatchNormV3(rows, ones, zeros, mean, variance, attrs),
      FusedBatchNorm(rows, ones, zeros, mean, variance, attrs))
    return with_weights(Reshape(norm, sizes), gamma, beta)
  end,
  read = function(rows, _, gamma, beta, ones, zeros)
    local x = (tensors.made_by(rows, "Reshape") or decline("it takes no rows")):input(0)
    local norm = tensors.taken_by(rows, "FusedBatchNormV3", "FusedBatchNorm")
    local is_restored, is_proved = tensors.restores(tensors.taken_by(norm:output(0), "Reshape"), x)
    local first, width = x.rank, 1
    while first > 1 and width > 0 and (width < tensors.size(rows, 2) or first == x.rank) do
      first = first - 1
      width = width * tensors.size(x, first)
    end
    return is_restored and width > 0 and lib.equal({ 1, width, 1 },
      { tensors.size(rows, 0), tensors.size(rows, 2), tensors.size(rows, 3) })
      and is_filled_with(ones, 1) and is_filled_with(zeros, 0) and {
        inputs = { x = x }, weights = weights_for(x, gamma, beta, x.rank - first), doubt = doubt_unless(is_proved),
        parameters = { axes = tensors.range(first, x.rank - 1), epsilon = norm:attr("epsilon") },
      }
  end,
}

local function read_groups(grouped, mean_axes, variance_axes, epsilon, gamma, beta, _, late_gamma, late_beta)
  local x = (tensors.made_by(grouped, "Reshape") or decline("it takes no groups")):input(0)
  local axes, number = statistics_of(grouped, mean_axes, variance_axes, epsilon)
  local groups, channels, is_early = tensors.size(grouped, -2), tensors.size(x, -1), gamma or beta
  if x.rank < 2 or groups < 0 or groups * tensors.size(grouped, -1) ~= channels
    or is_early and (late_gamma or late_beta)
    or not lib.equal(axes, lib.append(tensors.range(1, grouped.rank - 3), { grouped.rank - 1 })) then
    return nil
  end
  local is_cut, is_cut_surely = tensors.agree({ table.unpack(x.shape, 1, x.rank - 1) },
    { table.unpack(grouped.shape, 1, grouped.rank - 2) })
  local is_restored, is_restored_surely = tensors.agree(this:output(0).shape, x.shape)
  return is_cut and is_restored and {
    inputs = { x = x }, parameters = { groups = groups, epsilon = number },
    doubt = doubt_unless(is_cut_surely and is_restored_surely),
    weights = is_early and weights_for(grouped, gamma, beta, 2, channels)
      or weights_for(x, late_gamma, late_beta, 1, channels),
  }
end

layer "GroupNorm" {
  family = "normalization",
  describe = function(found)
    local groups = found.parameters.groups
    local is_each_alone = groups == tensors.size(found.inputs.x, -1)
    return is_each_alone and { title = "InstanceNorm" } or { tensors.counted(groups, "group") }
  end,
  match = function(grouped, mean_axes, variance_axes, epsilon, gamma, beta, sizes, late_gamma, late_beta)
    local norm = plainly_standardized(grouped, mean_axes, variance_axes, epsilon, gamma, beta)
    return with_weights(Reshape(norm, sizes), late_gamma, late_beta)
  end,
  read = read_groups,
}

-- Keras 2 weighs each element by a mask, which is all ones unless one is given.
layer "GroupNorm" {
  match = function(grouped, mean_axes, variance_axes, epsilon, gamma, beta, sizes, ones, count_axes)
    local count = Sum(ones + ZerosLike(grouped), count_axes, { keep_dims = true })
    local function mean_of(x, axes) return DivNoNan(Sum(ones * x, axes, { keep_dims = true }), count) end
    return Reshape(standardized(grouped, mean_axes, variance_axes, epsilon, gamma, beta, mean_of), sizes)
  end,
  read = function(grouped, mean_axes, variance_axes, epsilon, gamma, beta, _, ones, count_axes)
    local reshape = tensors.made_by(ones, "Reshape")
    return reshape and tensors.made_by(reshape:input(0), "OnesLike") and tensors.agree(ones.shape, grouped.shape)
      and statistics_of(grouped, mean_axes, count_axes, epsilon)
      and read_groups(grouped, mean_axes, variance_axes, epsilon, gamma, beta)
  end,
}

-- With a group for each channel, nothing is reshaped.
layer "GroupNorm" {
  match = plainly_standardized,
  read = function(x, mean_axes, variance_axes, epsilon, gamma, beta)
    local axes, number = statistics_of(x, mean_axes, variance_axes, epsilon)
    local channels = tensors.size(x, -1)
    return channels > 0 and lib.equal(axes, tensors.range(1, x.rank - 2)) and {
      inputs = { x = x }, weights = weights_for(x, gamma, beta, 1, channels),
      parameters = { groups = channels, epsilon = number },
    }
  end,
}

layer "L2Normalize" {
  family = "normalization",
  match = function(x, axes, epsilon) return x * Rsqrt(Maximum(Sum(Square(x), axes, { keep_dims = true }), epsilon)) end,
  read = function(x, axes, epsilon)
    local parameters = { axes = tensors.axes(axes, x.rank), epsilon = tensors.number(epsilon) }
    return parameters.axes and parameters.epsilon and { inputs = { x = x }, parameters = parameters }
  end,
}
