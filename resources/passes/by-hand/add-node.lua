pass = {
  name = "add-node", title = "Add a node",
  summary = "Add a node or a constant. A number or a list among its inputs becomes a constant of the right dtype.",
  exactness = "lossy",
  by_hand = true,
  parameters = {
    { name = "op", required = true, help = "its op, or Const" },
    { name = "name", help = "by default that of the op" },
    { name = "inputs", help = "a line for each: a tensor, a number or a list; commas between those of a list input" },
    { name = "attributes", help = "a line NAME=VALUE for each, such as value=[1, 2] for a Const" },
    { name = "graph", help = "the function or body that holds it; by default the main graph" },
  },
}

local function lines_of(text)
  local lines = {}
  for line in (text or ""):gmatch("[^\n]+") do
    lines[#lines + 1] = line:match("^%s*(.-)%s*$")
  end
  return lines
end

-- The constructor gives each stand-in the dtype that the op asks for, and the typed values replace it afterwards.
local function operand(graph, text, typed)
  typed[#typed + 1] = not graph:find(text) and lib.is_literal(text) and text
  if not typed[#typed] then
    return graph:tensor(text)
  end
  return text:find("^%[[^.e]*$") and { 0 } or 0.0
end

local function build(graph, op, inputs, attrs)
  local signature, arguments, typed = graph:signature(op, true), {}, {}
  for position, text in ipairs(inputs) do
    local declared = signature and signature.inputs[position]
    if declared and (declared.number_attr or declared.type_list_attr) then
      arguments[position] = {}
      for item in text:gmatch("[^,%s]+") do
        table.insert(arguments[position], operand(graph, item, typed))
      end
    else
      arguments[position] = operand(graph, text, typed)
    end
  end
  local first = graph:nodes()[1]
  for _, argument in ipairs(arguments) do
    local tensor = type(argument) == "table" and argument[1] or argument
    if type(tensor) == "userdata" then
      first = tensor.node
      break
    end
  end
  lib.beside(first or error("add an input or a constant first", 0))
  if next(attrs) then
    table.insert(arguments, attrs)
  end
  local result = _ENV[op](table.unpack(arguments))
  local node = (result or error(op .. " has no result; add it with a script", 0)).node
  for position, text in ipairs(typed) do
    if text then
      node:producer(position - 1):set_attr_text("value", text)
    end
  end
  return node
end

function run(model, parameters)
  local graph, inputs, attributes, types = model:graph(parameters.graph), lines_of(parameters.inputs), {}, {}
  if not (parameters.op:find("^%u[%w_]*$") and _ENV[parameters.op]) then
    error("there is no op " .. parameters.op, 0)
  end
  local signature = graph:signature(parameters.op, true)
  for _, line in ipairs(lines_of(parameters.attributes)) do
    local name, value = line:match("^([^=]+)=(.*)$")
    attributes[name or error(line .. " should read NAME=VALUE", 0)] = value
    local declared = signature and signature.attrs[name]
    if declared and declared.kind == "type" then
      types[name] = value
    elseif declared and declared.kind == "int" then
      types[name] = math.tointeger(tonumber(value))
    end
  end
  local name, node = parameters.name or parameters.op
  if parameters.op == "Const" then
    local value = attributes.value or error("a constant needs a value", 0)
    node = graph:constant(name, attributes.dtype or value:find("[.e]") and "float32" or "int32", {}, 0)
    attributes = { value = value }
  elseif #inputs == 0 then
    node = graph:add(name, parameters.op, {}, types)
  else
    node = build(graph, parameters.op, inputs, types)
    if parameters.name or not graph:find(name) then
      node.name = name
    end
  end
  for key, value in pairs(attributes) do
    node:set_attr_text(key, value)
  end
end
