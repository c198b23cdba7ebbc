-- More of `lib`: forms that the rules of several targets ask about.

local host = ...
local shared = host.shared
local lib = host.exports.lib

-- The one node that takes its first output, if its op matches the pattern.
function lib.only_taker(node, op)
  local uses = node and lib.takers(node:output(0)) or {}
  return #uses == 1 and uses[1].node.op:find(op) and uses[1].node
end

-- The other operand of a product with that constant, or of a quotient by its reciprocal.
local function scaled_by(tensor, wanted)
  local node = lib.source(tensor).node
  for side = node.op == "Mul" and 0 or 1, (node.op == "Mul" or node.op == "RealDiv") and 1 or 0 do
    local values = node:input(side).values or {}
    if #values == 1 and math.abs((node.op == "Mul" and values[1] or 1 / values[1]) - wanted) < 1e-6 then
      return lib.source(node:input(1 - side))
    end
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
  local product = x and lib.only_taker(node.op == "Erf" and lib.only_taker(node, "^Add") or node, "^Mul$")
  local factors, outer = product and product:inputs() or {}, lib.only_taker(product, "^Mul$")
  local has_x, has_half = false, false
  for _, factor in ipairs(factors) do
    if scaled_by(factor, 0.5) == x then
      return true, true
    end
  end
  for _, factor in ipairs(outer and table.move(outer:inputs(), 1, 2, 3, factors) or {}) do
    has_x, has_half = has_x or lib.source(factor) == x, has_half or (factor.values or {})[1] == 0.5
  end
  return has_x and has_half, false
end

-- Whether only Tanh takes this Softplus, which then may overflow.
function lib.is_in_mish(node)
  return lib.only_taker(node, "^Tanh$") and not select(2, lib.takers(node:output(0)))
end

-- Whether the indices of a scatter may name one place twice.
function lib.may_repeat(indices)
  local sizes, values, seen = indices.shape or { -1, -1 }, lib.constant_values(indices), {}
  for first = 1, values and #values or 0, math.max(sizes[#sizes] or 1, 1) do
    local place = table.concat(values, ",", first, math.min(first + (sizes[#sizes] or 1) - 1, #values))
    if seen[place] then
      return true
    end
    seen[place] = true
  end
  return not values and not (math.min(0, table.unpack(sizes)) == 0 and lib.product(sizes, 1, #sizes - 1) == 1)
end

-- The least padding that SAME works out along any axis of a convolution, before a negative one is taken for none.
function lib.least_same_padding(node, x, kernel)
  local first, least = node:attr("data_format"):find("^NC") and 3 or 2, 0
  for axis = first, node:attr("padding") == "SAME" and first + kernel.rank - 3 or 0 do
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
    has_infinity = false
    for _, graph in ipairs(model:graphs()) do
      has_infinity = has_infinity or graph.has_infinity
    end
  end
  return has_infinity
end

lib.LARGEST_FLOAT = 3.4028234663852886e38

local keeps_sign = lib.set("Add AddN AddV2 BiasAdd BroadcastTo Cast ConcatV2 ExpandDims Fill GatherV2 Max MaxPool "
  .. "Maximum Mean Min Minimum MirrorPad Pack Pad PadV2 Reshape ReverseV2 Select SelectV2 Slice Split SplitV Squeeze "
  .. "StridedSlice Sum Tile Transpose Unpack")
local loses_sign = lib.set("Abs Div Mul RealDiv")

local function has_value(x, test)
  for _, value in ipairs(lib.constant_values(x) or {}) do
    if test(value) then
      return true
    end
  end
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

-- Declares a fault twice. `rule.where` returns a source of infinity: where only the host can feed one, the finding
-- is a warning.
function lib.fault_at_infinity(declare, rule)
  for _, source in ipairs({ "computed", "fed" }) do
    declare {
      ops = rule.ops,
      where = function(...) return rule.where(...) == source end,
      cause = rule.cause .. (source == "fed" and ", which matters if the host feeds such a value" or ""),
      severity = source == "fed" and "warning" or "unknown",
      fix = rule.fix,
    }
  end
end

-- A softmax takes the maximum from its row, which gives NaN for a row of -inf anyway.
local function only_centres(node, x)
  local user = lib.only_taker(node, "^Sub$")
  return user and lib.source(user:input(0)) == lib.source(x)
end

-- For a consumer that starts a maximum from the lowest float.
function lib.fault_of_infinite_maximum(declare, consumer)
  lib.fault_at_infinity(declare, {
    ops = "Max Min",
    where = function(x)
      local node = shared.this
      return x.dtype == "float32" and not only_centres(node, x)
        and lib.source_of_infinity(x, node.op == "Max" and -1 or 1)
    end,
    cause = "In " .. consumer .. ", the {op} of nothing but infinities is the last finite float",
    -- A division by zero makes it infinite again.
    fix = function(x, axes)
      local node, ops = shared.this, host.find_global
      local sign, attrs = node.op == "Max" and 1 or -1, { keep_dims = node:attr("keep_dims") }
      local function maximum(of, lowest) return ops("Max")(ops("Maximum")(of, lowest), axes, attrs) end
      local is_finite = ops("Minimum")(x * (sign / 4) + lib.LARGEST_FLOAT / 2, 1)
      return maximum(x * sign, -lib.LARGEST_FLOAT) / ops("Maximum")(maximum(is_finite, 0), 0) * sign
    end,
  })
end

-- Whether a float can lie exactly between two steps of this FakeQuant, since a step has only a few binary digits.
function lib.has_exact_ties(node)
  local function bound(position, name)
    return node:input(position) and (lib.constant_values(node:input(position)) or {})[1] or node:attr(name)
  end
  local low, high = bound(1, "min"), bound(2, "max")
  if not (low and high and low < high) then
    return false
  end
  local step = (high - low) / ((1 << node:attr("num_bits")) - (node:attr("narrow_range") and 2 or 1))
  return step * 2 ^ (7 - math.floor(math.log(step, 2))) % 1 == 0
end
