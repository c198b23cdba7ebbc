-- More of `lib`: forms that the rules of several targets ask about.

local host = ...
local lib = host.exports.lib

-- The one node that takes its first output, if its op matches the pattern.
function lib.only_consumer(node, op)
  local uses = node and lib.takers(node:output(0)) or {}
  return #uses == 1 and uses[1].node.op:find(op) and uses[1].node
end

-- The other operand of a product with that constant, or of a quotient by its reciprocal.
local function scaled_by(tensor, wanted)
  local node = lib.producer(tensor)
  local function is_wanted(factor) return factor and math.abs(factor - wanted) < 1e-6 end
  local function number_at(side)
    local values = node:input(side).values
    return values and #values == 1 and values[1]
  end
  if node.op == "Mul" and is_wanted(number_at(0)) then
    return lib.source(node:input(1))
  elseif node.op == "Mul" and is_wanted(number_at(1))
    or node.op == "RealDiv" and number_at(1) and is_wanted(1 / number_at(1)) then
    return lib.source(node:input(0))
  end
end

local function gelu_input(node)
  local x = scaled_by(node:input(0), math.sqrt(0.5))
  if node.op == "Erf" then
    return x
  end
  return x and x.node.op == "Neg" and lib.source(x.node:input(0)) or scaled_by(node:input(0), -math.sqrt(0.5))
end

-- Whether it is the Erf of 0.5 * x * (1 + Erf(x / √2)), or the Erfc of 0.5 * x * Erfc(-x / √2), and whether x is halved
-- first. Without the factor x it is the normal distribution, whose tail counts.
function lib.is_in_gelu(node)
  local x = gelu_input(node)
  local product = x and lib.only_consumer(node.op == "Erf" and lib.only_consumer(node, "^Add") or node, "^Mul$")
  if not product then
    return false, false
  end
  local factors, outer = product:inputs(), lib.only_consumer(product, "^Mul$")
  if lib.any(factors, function(factor) return scaled_by(factor, 0.5) == x end) then
    return true, true
  elseif not outer then
    return false, false
  end
  lib.append(factors, outer:inputs())
  return lib.any(factors, function(factor) return lib.source(factor) == x end)
    and lib.any(factors, function(factor) return (factor.values or {})[1] == 0.5 end), false
end

-- Whether only Tanh takes this Softplus, which then may overflow.
function lib.is_in_mish(node)
  return lib.only_consumer(node, "^Tanh$") and not select(2, lib.takers(node:output(0)))
end

-- Whether the indices of a scatter may name one place twice.
function lib.may_repeat(indices)
  local sizes, values, seen = indices.shape or { -1, -1 }, lib.constant_values(indices), {}
  if not values then
    return not (lib.is_static(sizes) and lib.product(sizes, 1, #sizes - 1) == 1)
  end
  local depth = sizes[#sizes] or 1
  for first = 1, #values, math.max(depth, 1) do
    local place = table.concat(values, ",", first, math.min(first + depth - 1, #values))
    if seen[place] then
      return true
    end
    seen[place] = true
  end
  return false
end

function lib.pools_channels(node)
  return node:attr("ksize")[node:attr("data_format") == "NCHW" and 2 or 4] > 1
end

-- The least padding that SAME works out along any axis of a convolution, before a negative one is taken for none.
function lib.least_same_padding(node, x, kernel)
  if node:attr("padding") ~= "SAME" then
    return 0
  end
  local first, least = node:attr("data_format"):find("^NC") and 3 or 2, 0
  for axis = first, first + kernel.rank - 3 do
    local size, stride = (x.shape or {})[axis] or -1, node:attr("strides")[axis]
    local reach = (kernel.shape[axis - first + 1] - 1) * node:attr("dilations")[axis] + 1
    least = math.min(least, reach - (size > 0 and (size - 1) % stride + 1 or stride))
  end
  return least
end

local has_infinity

-- Whether any graph of the model has an infinite constant. It is looked up once.
function lib.has_infinity(model)
  if has_infinity == nil then
    has_infinity = lib.any(model:graphs(), function(graph) return graph.has_infinity end)
  end
  return has_infinity
end

local keeps_sign = lib.set("Add AddN AddV2 BiasAdd BroadcastTo Cast ConcatV2 ExpandDims Fill GatherV2 Max MaxPool "
  .. "Maximum Mean Min Minimum MirrorPad Pack Pad PadV2 Reshape ReverseV2 Select SelectV2 Slice Split SplitV Squeeze "
  .. "StridedSlice Sum Tile Transpose Unpack")
local loses_sign = lib.set("Abs Div Mul RealDiv")

local function has_value(x, test)
  return lib.any(lib.constant_values(x) or {}, test)
end

local function is_limit(x)
  return lib.constant_values(x) and not has_value(x, function(value) return math.abs(value) == math.huge end)
end

-- Whether it is a weight, the divisor of a softmax, or has an epsilon that keeps it from zero.
function lib.is_kept_from_zero(x)
  local node = lib.origin(x).node
  if node.op == "Sqrt" or node.op == "Pow" or node.op == "Sum" then
    node = lib.origin(node:input(0)).node
  end
  if node.op:find("^Add") or node.op == "Maximum" or node.op == "ClipByValue" then
    for side = 0, 1 do
      if ((lib.constant_values(node:input(side)) or {})[1] or 0) > 0 then
        return true
      end
    end
  end
  return node.op == "Exp" and x.node.op == "Sum" or lib.is_weight(x)
end

local function makes_infinity(x, sign)
  local node = x.node
  if node.op == "Const" then
    return lib.has_infinity(node.graph) and has_value(x, function(value) return value == sign * math.huge end)
  elseif node.op == "Log" then
    return sign < 0 and not lib.is_kept_from_zero(node:input(0))
  end
  local divisor = node.op == "Reciprocal" and node:input(0) or node.op:find("Div$") and node:input(1)
  return divisor and not lib.is_kept_from_zero(divisor)
end

-- Calls visit(input, sign) for each infinity that would give x one of that sign.
local function each_cause(x, sign, visit)
  local node, sources = x.node, lib.handed_from(x)
  if node.op == (sign > 0 and "Minimum" or "Maximum") and (is_limit(node:input(0)) or is_limit(node:input(1))) then
    return
  end
  for position, input in ipairs(sources or node:inputs()) do
    if node.op == "Neg" or node.op == "Sub" and position == 2 then
      visit(input, -sign)
    elseif sources or keeps_sign[node.op] or node.op == "Sub" then
      visit(input, sign)
    elseif loses_sign[node.op] and (position == 1 or node.op == "Mul") then
      visit(input, sign)
      visit(input, -sign)
    end
  end
end

local infinity_by_sign = { [1] = {}, [-1] = {} }
local DEEPEST_SEARCH = 100

-- Where an infinity of that sign can come from, other than an overflow: "computed" by the graph from finite inputs,
-- "fed" by the host, or false.
function lib.source_of_infinity(x, sign, depth)
  local found = infinity_by_sign[sign]
  if found[x] == nil then
    found[x] = false
    if not (x.dtype or ""):find("float") or (depth or 0) > DEEPEST_SEARCH then
      return false
    elseif makes_infinity(x, sign) then
      found[x] = "computed"
    elseif x.node:is("placeholder") then
      found[x] = "fed"
    else
      each_cause(x, sign, function(input, its_sign)
        if found[x] ~= "computed" then
          found[x] = lib.source_of_infinity(input, its_sign, (depth or 0) + 1) or found[x]
        end
      end)
    end
  end
  return found[x]
end

-- The min and max of a FakeQuant, each nil unless it is constant.
function lib.quantization_range(node)
  local function bound(position, name)
    if node:input(position) then
      return (lib.constant_values(node:input(position)) or {})[1]
    end
    return node:attr(name)
  end
  return bound(1, "min"), bound(2, "max")
end

-- Whether a float can lie exactly between two steps of this FakeQuant, since a step has only a few binary digits.
function lib.has_exact_ties(node)
  local low, high = lib.quantization_range(node)
  if not (low and high and low < high) then
    return false
  end
  local step = (high - low) / ((1 << node:attr("num_bits")) - (node:attr("narrow_range") and 2 or 1))
  return step * 2 ^ (7 - math.floor(math.log(step, 2))) % 1 == 0
end

-- A batch norm that changes nothing, and only tells OpenCV that an input is NCHW.
function lib.is_nchw_hint(node)
  if node.op ~= "FusedBatchNorm" or node:attr("epsilon") ~= 0 or node:attr("data_format") ~= "NCHW" then
    return false
  end
  local source = lib.producer(node:input(0))
  return (source.op == "Cast" and lib.producer(source:input(0)) or source).op == "Placeholder"
end
