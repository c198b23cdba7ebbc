-- Op constructors and operators. On tensors they add nodes beside `this`; on the variables of a `match`, they make a
-- pattern.

local host = ...
local shared = host.shared

-- By metamethod: the op in TensorFlow, and the layer in IR.
local operators = {
  __add = { "Add", "Add" }, __sub = { "Sub", "Subtract" }, __mul = { "Mul", "Multiply" },
  __div = { "RealDiv", "Divide" }, __idiv = { "FloorDiv", "FloorDiv" }, __mod = { "FloorMod", "FloorMod" },
  __pow = { "Pow", "Power" }, __unm = { "Neg", "Negative" }, __band = { "LogicalAnd", "LogicalAnd" },
  __bor = { "LogicalOr", "LogicalOr" }, __bnot = { "LogicalNot", "LogicalNot" },
}

local Pattern = {}

Pattern.__index = {}

function Pattern.__index:output(index)
  if not self.op then
    host.fail("only an op of a pattern has outputs")
  end
  self.is_one_node = true
  return host.pattern({ output_of = self, index = index })
end

function Pattern.__index:outputs(count)
  local outputs = {}
  for index = 0, count - 1 do
    table.insert(outputs, self:output(index))
  end
  return table.unpack(outputs)
end

function host.pattern(fields)
  return setmetatable(fields, Pattern)
end

function host.is_pattern(value)
  return getmetatable(value) == Pattern
end

local function current_node()
  return shared.this
    or host.fail("ops are built beside a node: use them in a rule or a repair, or call lib.beside(node)")
end

local function dtype_of(value)
  if type(value) == "userdata" then
    local dtype = (getmetatable(value) == "Node" and value:output(0) or value).dtype
    return dtype and (dtype:gsub("_ref$", ""))
  end
end

-- Takes a number, or lists of them that nest evenly. Without a dtype, the constant has that of the result.
local function constant(value, dtype, shape)
  if host.is_pattern(value) then
    return host.pattern({ role = "constant", inner = value })
  end
  local node, sizes, values = current_node(), {}, { value }
  while type(values[1]) == "table" do
    local inner = {}
    for _, list in ipairs(values) do
      table.move(list, 1, #list, #inner + 1, inner)
    end
    sizes[#sizes + 1], values = #values[1], inner
  end
  dtype = dtype or dtype_of(node) or decline("the dtype of " .. node.name .. " is not known")
  return node:constant(dtype, shape or sizes, values)
end

local signatures = {}

local function signature_of(op)
  signatures[op] = signatures[op] or current_node().graph:signature(op, true) or decline("TensorFlow has no op " .. op)
  return signatures[op]
end

-- A number takes the dtype that the op ties it to. Else data have that of the result, and indices int32.
local function dtype_for_number(signature, argument, attrs)
  local name = argument.type_attr
  if name and not attrs[name] then
    local is_data = name == "T" or name == "Tparams"
    attrs[name] = is_data and dtype_of(current_node()) or signature.attrs[name].default or "int32"
  end
  return argument.dtype or attrs[name]
end

local function build_op(op, arguments, attrs)
  local signature, inputs, places = signature_of(op), {}, {}
  if type(arguments[#signature.inputs + 1]) == "string" then
    attrs[signature.outputs[1].type_attr or host.fail(op .. " takes no dtype")] = table.remove(arguments)
  end
  if #arguments ~= #signature.inputs then
    host.fail(("%s takes %d inputs, and was given %d"):format(op, #signature.inputs, #arguments))
  end
  for position, argument in ipairs(signature.inputs) do
    local is_list = argument.number_attr or argument.type_list_attr
    for _, value in ipairs(is_list and arguments[position] or { arguments[position] }) do
      inputs[#inputs + 1], places[#places + 1] = value, argument
      if argument.type_attr then
        attrs[argument.type_attr] = attrs[argument.type_attr] or dtype_of(value)
      elseif argument.type_list_attr then
        attrs[argument.type_list_attr] = attrs[argument.type_list_attr] or {}
        table.insert(attrs[argument.type_list_attr], dtype_of(value))
      end
    end
    if argument.number_attr then
      attrs[argument.number_attr] = #arguments[position]
    end
  end
  for position, value in ipairs(inputs) do
    if type(value) ~= "userdata" then
      inputs[position] = constant(value, dtype_for_number(signature, places[position], attrs))
    end
  end
  -- An older runtime may not know an attribute that holds its default.
  for name, declared in pairs(signature.attrs) do
    if declared.kind == "type" and name ~= "T" and attrs[name] == declared.default then
      attrs[name] = nil
    end
  end
  return table.unpack(current_node():add(op, inputs, attrs).node:outputs())
end

-- IR has no signatures. A number takes the dtype of the other operands, and a list of integers is one of indices.
local function build_layer(op, operands, attrs)
  local node, dtype = current_node(), nil
  if not select(2, host.is_op(op)) then
    decline("IR has no layer " .. op)
  end
  if type(operands[#operands]) == "string" then
    attrs.destination_type = table.remove(operands)
  end
  for _, operand in ipairs(operands) do
    if not dtype and dtype_of(operand) ~= "bool" then
      dtype = dtype_of(operand)
    end
  end
  for position, operand in ipairs(operands) do
    if type(operand) ~= "userdata" then
      local are_indices = type(operand) == "table" and math.type(operand[1]) == "integer"
      operands[position] = constant(operand, are_indices and "int64" or dtype or dtype_of(node:input(0)))
    end
  end
  return node:add(op, operands, attrs)
end

-- A list of operands stands for as many inputs.
local function describe_op(op, arguments, attrs)
  local inputs = {}
  for _, argument in ipairs(arguments) do
    local is_list = type(argument) == "table" and host.is_pattern(argument[1])
    host.exports.lib.append(inputs, is_list and argument or { argument })
  end
  return host.pattern({ op = op, arguments = inputs, attrs = attrs })
end

local function build(op, ...)
  local arguments, attrs = { ... }, {}
  for position = 1, select("#", ...) do
    if arguments[position] == nil then
      host.fail(("argument %d of %s is nil"):format(position, op))
    end
  end
  local last = arguments[#arguments]
  if type(last) == "table" and not host.is_pattern(last) and #last == 0 and next(last) then
    for name, value in pairs(table.remove(arguments)) do
      attrs[name] = value
    end
  end
  if host.is_describing then
    return describe_op(op, arguments, attrs)
  end
  return (current_node().graph.is_ir and build_layer or build_op)(op, arguments, attrs)
end

function host.apply_operator(event, left, right)
  local op, layer = table.unpack(operators[event])
  if not host.is_describing and current_node().graph.is_ir then
    op = layer
  end
  local result
  if event == "__unm" or event == "__bnot" then
    result = build(op, left)
  else
    result = build(op, left, right)
  end
  if host.is_describing then
    result.layer = layer
  end
  return result
end

for event in pairs(operators) do
  Pattern[event] = function(left, right) return host.apply_operator(event, left, right) end
end

host.exports.Constant = constant

function host.find_global(name)
  if host.exports[name] == nil and type(name) == "string" and name:find("^%u") and host.is_op(name) then
    host.exports[name] = function(...) return build(name, ...) end
  end
  return host.exports[name]
end
