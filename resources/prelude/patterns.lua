-- Matches the pattern that a rule's `match` returns. A binding is one way in which it fits so far: it has the tensor of
-- each variable by its number, and the node of each op by its pattern.

local host = ...
local lib = host.exports.lib

host.MOST_VARIABLES = 12

local NONE = {}

-- Set only while a user asks why: the mismatch that came after most had matched, which is the one to tell.
local furthest

local function text_of(value)
  if type(value) == "table" then
    return "[" .. table.concat(value, ",") .. "]"
  end
  return tostring(value)
end

local function mismatch(binding, reason, ...)
  if furthest and binding.size > furthest.size then
    local values = table.pack(...)
    for position = 1, values.n do
      values[position] = text_of(values[position])
    end
    furthest.size, furthest.reason = binding.size, reason:format(table.unpack(values))
  end
  return NONE
end

local function extended(binding, key, value)
  local copy = {}
  for part, bound in pairs(binding) do
    copy[part] = bound
  end
  copy[key], copy.size = value, binding.size + 1
  return copy
end

local function same_value(left, right)
  if type(left) == "table" and type(right) == "table" then
    return lib.equal(left, right)
  elseif type(left) == "number" and type(right) == "number" then
    -- Most models hold float32.
    return string.pack("f", left) == string.pack("f", right)
  end
  return tostring(left) == tostring(right)
end

local function has_op(pattern, node)
  local op = node.op
  if node.graph.is_ir then
    -- Model Optimizer writes ReLU and SoftMax.
    return op:lower() == (pattern.layer or pattern.op):lower()
  end
  return op == pattern.op or op == "AddV2" and pattern.op == "Add"
end

host.has_op = has_op

local match

local function match_inputs(patterns, tensors, binding)
  local bindings = { binding }
  for position, pattern in ipairs(patterns) do
    local further, tensor = {}, tensors[position]
    local function is_as_high(other) return other ~= tensor and other.rank >= tensor.rank end
    if type(pattern) == "number" and tensor.rank > 0 and not lib.any(tensors, is_as_high) then
      return mismatch(binding, "%s adds axes, where the pattern has the number %s", tensor, pattern)
    end
    for _, so_far in ipairs(bindings) do
      lib.append(further, match(pattern, tensors[position], so_far))
    end
    bindings = further
  end
  return bindings
end

local function match_node(pattern, node, binding)
  if binding[pattern] == node then
    return { binding }
  elseif binding[pattern] and pattern.is_one_node then
    return mismatch(binding, "the pattern has one %s, and not both %s and %s", pattern.op, binding[pattern], node)
  elseif not has_op(pattern, node) then
    return mismatch(binding, "%s has the op %s, where the pattern has %s", node, node.op, pattern.op)
  end
  binding = extended(binding, pattern, node)
  for name, value in pairs(pattern.attrs) do
    if not same_value(node:attr(name), value) then
      return mismatch(binding, "%s has %s=%s, where the pattern has %s", node, name, node:attr(name), value)
    end
  end
  local inputs
  if not attempt(function() inputs = node:inputs() end) then
    return mismatch(binding, "%s has a missing input", node)
  elseif #inputs ~= #pattern.arguments then
    return mismatch(binding, "%s has %s inputs, where the pattern has %s", node, #inputs, #pattern.arguments)
  end
  local bindings = match_inputs(pattern.arguments, inputs, binding)
  if #inputs == 2 and node:is("commutative") then
    lib.append(bindings, match_inputs(pattern.arguments, { inputs[2], inputs[1] }, binding))
  end
  return bindings
end

local function match_literal(wanted, source, binding)
  local values = source.values
  if not values then
    return mismatch(binding, "the value of %s is not known, where the pattern has %s", source, wanted)
  elseif type(wanted) == "table" and same_value(values, wanted) or #values == 1 and same_value(values[1], wanted) then
    return { binding }
  end
  return mismatch(binding, "%s is %s, where the pattern has %s", source, values, wanted)
end

local function match_variable(number, tensor, binding)
  if not binding[number] then
    return { extended(binding, number, tensor) }
  elseif lib.source(binding[number]) == lib.source(tensor) then
    return { binding }
  end
  return mismatch(binding, "one variable would stand for both %s and %s", binding[number], tensor)
end

-- By role: how a mismatch says it.
local roles = {
  constant = "a constant", item = "an item of a loop's sequence", state = "a loop's state",
  invariant = "the same in each iteration of a loop",
}

local function has_role(source, role)
  if role == "constant" then
    return source.node:is("constant")
  end
  return lib.loop_role(source) == role
end

-- Where it stands twice in a pattern, it is the same choice in both places.
local function match_either(pattern, tensor, binding)
  if binding[pattern] then
    return match(pattern.choices[binding[pattern]], tensor, binding)
  end
  local bindings = {}
  for position, choice in ipairs(pattern.choices) do
    for _, found in ipairs(match(choice, tensor, binding)) do
      bindings[#bindings + 1] = extended(found, pattern, position)
    end
  end
  return bindings
end

-- Authors write 1/6 as 0.16667, and a dtype of 16 bits rounds it further.
local tolerances = { float16 = 2e-3, bfloat16 = 2e-2 }
local USUAL_TOLERANCE = 3e-5

host.DEEPEST_PRODUCT = 4

local function number_in(tensor, product)
  local values = lib.source(tensor).values
  return values and #values == 1 and tensor.rank <= math.max(product.rank, 0) and values[1] or nil
end

-- Calls visit(number, factors) for each way to read the tensor as a number times at most `most` factors.
local function each_factoring(tensor, most, depth, visit)
  visit(1, { tensor })
  local node = lib.producer(tensor)
  local left, right = node:input(0), node:input(1)
  local function times(number, rest)
    each_factoring(rest, most, depth - 1, function(inner, factors) visit(inner * number, factors) end)
  end
  if depth == 0 or not left then
    return
  elseif node.op == "Neg" or node.op == "Negative" then
    times(-1, left)
  elseif right and node:is("divide") and number_in(right, left) then
    times(1 / number_in(right, left), left)
  elseif not (right and node:is("multiply")) then
    return
  elseif number_in(right, left) then
    times(number_in(right, left), left)
  elseif number_in(left, right) then
    times(number_in(left, right), right)
  elseif most > 1 then
    each_factoring(left, most - 1, depth - 1, function(first, firsts)
      each_factoring(right, most - #firsts, depth - 1, function(second, seconds)
        visit(first * second, lib.append({ table.unpack(firsts) }, seconds))
      end)
    end)
  end
end

local function match_in_any_order(patterns, first, tensors, binding, bindings)
  if first > #patterns then
    return table.insert(bindings, binding)
  end
  for position, tensor in ipairs(tensors) do
    local rest = { table.unpack(tensors) }
    table.remove(rest, position)
    for _, found in ipairs(match(patterns[first], tensor, binding)) do
      match_in_any_order(patterns, first + 1, rest, found, bindings)
    end
  end
end

local function match_product(pattern, tensor, binding)
  local bindings, tolerance = {}, tolerances[tensor.dtype] or USUAL_TOLERANCE
  each_factoring(tensor, #pattern.factors, host.DEEPEST_PRODUCT, function(number, factors)
    if #factors == #pattern.factors and math.abs(number / pattern.number - 1) <= tolerance then
      match_in_any_order(pattern.factors, 1, factors, binding, bindings)
    end
  end)
  if #bindings == 0 then
    return mismatch(binding, "%s is not %s times the factors that the pattern has", tensor, pattern.number)
  end
  return bindings
end

function match(pattern, tensor, binding)
  if not host.is_pattern(pattern) then
    return match_literal(pattern, lib.source(tensor), binding)
  elseif pattern.variable then
    return match_variable(pattern.variable, tensor, binding)
  elseif pattern.choices then
    return match_either(pattern, tensor, binding)
  elseif pattern.factors then
    return match_product(pattern, tensor, binding)
  end
  local source = lib.source(tensor)
  if pattern.role then
    if not has_role(source, pattern.role) then
      return mismatch(binding, "%s is not %s", source, roles[pattern.role])
    end
    return match(pattern.inner, tensor, binding)
  end
  local op, index = pattern.output_of or pattern, pattern.index or 0
  if source.index ~= index and has_op(op, source.node) then
    return mismatch(binding, "%s is taken, where the pattern takes output %s", source, index)
  end
  return match_node(op, source.node, binding)
end

-- The tensors that a further result can be, found downstream of what is bound. Nil if it has no part that is.
local function candidates_for(pattern, binding)
  if not host.is_pattern(pattern) or pattern.choices or pattern.factors then
    return nil
  elseif pattern.variable then
    return binding[pattern.variable] and { lib.source(binding[pattern.variable]) }
  elseif pattern.role then
    return candidates_for(pattern.inner, binding)
  end
  local op, index = pattern.output_of or pattern, pattern.index or 0
  if binding[op] then
    return { binding[op]:output(index) }
  end
  for _, argument in ipairs(op.arguments) do
    local operands = candidates_for(argument, binding)
    if operands then
      local outputs = {}
      for _, operand in ipairs(operands) do
        for _, use in ipairs((lib.takers(operand))) do
          if has_op(op, use.node) then
            table.insert(outputs, use.node:output(index))
          end
        end
      end
      return outputs
    end
  end
end

local function match_further_result(pattern, binding)
  local bindings = {}
  local candidates = candidates_for(pattern, binding)
    or host.fail("each result of a match has to share a variable or an op with an earlier one")
  for _, tensor in ipairs(candidates) do
    if not lib.contains(binding.results, tensor) then
      for _, found in ipairs(match(pattern, tensor, binding)) do
        table.insert(bindings, extended(found, "results", lib.append({ table.unpack(binding.results) }, { tensor })))
      end
    end
  end
  if #bindings == 0 then
    return mismatch(binding, "there is no %s for result %s of the pattern", (pattern.output_of or pattern).op,
      #binding.results + 1)
  end
  return bindings
end

local function require_match(name)
  if not host.is_describing then
    host.fail(name .. " is for the match of a rule or a layer")
  end
end

function host.exports.Either(...)
  require_match("Either")
  return host.pattern({ choices = { ... } })
end

function host.exports.Product(number, ...)
  require_match("Product")
  if type(number) ~= "number" or number == 0 or ... == nil then
    host.fail("a Product takes a number other than 0, and then its factors")
  end
  return host.pattern({ number = number, factors = { ... } })
end

-- Returns the list of what the function of a `match` returns.
function host.describe(describe)
  local variables = {}
  for number = 1, host.MOST_VARIABLES do
    variables[number] = host.pattern({ variable = number })
  end
  host.is_describing = true
  local results = { describe(table.unpack(variables)) }
  host.is_describing = false
  return results
end

-- Returns the patterns of its results.
function host.patterns_of(describe)
  local results = host.describe(describe)
  for position = 1, math.max(#results, 1) do
    local result = results[position]
    if not (host.is_pattern(result) and (result.op or result.output_of)) then
      host.fail("a match has to return an op, as in Relu(x) or x - y")
    end
    (result.output_of or result).is_one_node = true
  end
  return results
end

-- The ops that the node of the first result can have.
function host.root_ops(patterns, is_ir)
  local root = patterns[1].output_of or patterns[1]
  if is_ir then
    return { root.layer or root.op }
  end
  return root.op == "Add" and { "Add", "AddV2" } or { root.op }
end

-- Each way in which the first result is an output of the node. It has the matched tensors under `results`.
function host.bindings_at(patterns, node)
  local first = patterns[1]
  local start = { size = 0, results = { node:output(first.index or 0) } }
  local bindings = match_node(first.output_of or first, node, start)
  for position = 2, #patterns do
    local further = {}
    for _, binding in ipairs(bindings) do
      lib.append(further, match_further_result(patterns[position], binding))
    end
    bindings = further
  end
  return bindings
end

-- Each way in which one pattern, of any form, is the tensor.
function host.bindings_of(pattern, tensor)
  return match(pattern, tensor, { size = 0 })
end

-- Nil if they match.
function host.why_no_match(patterns, node)
  furthest = { size = -1 }
  local bindings, reason = host.bindings_at(patterns, node), furthest.reason
  furthest = nil
  return #bindings == 0 and reason or nil
end
