pass = {
  name = "extract", title = "Extract a subgraph",
  summary = "Cut out the graph between named tensors, also ones inside calls. Those where it starts become "
    .. "placeholders.",
  exactness = "conditional",
  condition = "new inputs are fed what the graph computed there, and nothing needs the effects that are cut off",
  parameters = {
    { name = "inputs", kind = "list", help = "the tensors to start from; by default the model's own inputs" },
    { name = "outputs", kind = "list", help = "the tensors to end at; by default the model's own outputs" },
  },
}

local function outside_loops(tensor)
  if tensor.node.op == "Enter" or (tensor.node:loop() and tensor.node.op ~= "Exit") then
    decline(tensor.name .. " lies inside a loop, where nothing can be fed or fetched")
  end
  return tensor
end

local function feed(graph, tensor)
  if not tensor.dtype then
    decline("the dtype of " .. tensor.name .. " is unknown")
  end
  local node = tensor.node
  local op, attrs = "Placeholder", { dtype = lib.base_dtype(tensor), shape = tensor.shape or "?" }
  if graph.is_ir then
    op, attrs = "Parameter", { element_type = tensor.dtype, shape = tensor.shape or "..." }
  end
  if #node:outputs() > 1 then
    local placeholder = graph:add(node.name .. "_" .. tensor.index, op, {}, attrs)
    print(tensor.name .. " is now fed as " .. placeholder.name)
    return tensor:replace_with(placeholder)
  end
  node:become(op, {}, attrs)
  for _, source in ipairs(node:controls()) do
    node:remove_control(source)
  end
end

-- Inlining puts the names of the calls before that of a node.
local function find_inlined(graph, name)
  local node_name, index = name:match("^(.*):(%d+)$")
  local ending = "/" .. (node_name or name)
  local found = lib.filter(graph:nodes(), function(node) return node.name:sub(-#ending) == ending end)
  if #found > 1 then
    error(("%s may mean %s or %s; give the whole name"):format(name, found[1].name, found[2].name), 0)
  elseif found[1] and not found[1].is_public then
    found[1].name = ending:sub(2)
  end
  return found[1] and graph:tensor(found[1].name .. ":" .. (index or 0))
end

local function is_at_hand(graph, name)
  return type(name) ~= "string" or graph.is_ir or graph:find(name) or graph:find((name:gsub(":%d+$", "")))
end

-- A call that is inlined loses its name, so an Identity stands in for its output.
local function inline_around(graph, names)
  local stand_ins = {}
  for _, name in ipairs(names) do
    local tensor = is_at_hand(graph, name) and graph:tensor(name)
    if tensor and tensor.node.is_call and not tensor.node.is_public then
      stand_ins[name] = graph:add(tensor.node.name .. "_" .. tensor.index, "Identity", { tensor }, { T = tensor.dtype })
      tensor:replace_with(stand_ins[name])
    end
  end
  lib.inline_calls(graph)
  for name, node in pairs(stand_ins) do
    print(name .. " is now " .. node.name)
  end
  return stand_ins
end

function run(graph, parameters)
  local input_names, output_names = parameters.inputs or {}, parameters.outputs or graph:outputs()
  local names, stand_ins = lib.append(lib.append({}, input_names), output_names), {}
  if lib.any(names, function(name) return not is_at_hand(graph, name) end) then
    stand_ins = inline_around(graph, names)
  end
  local function tensors_of(list)
    local tensors = {}
    for position, name in ipairs(list) do
      tensors[position] = outside_loops(stand_ins[name] and stand_ins[name]:output(0)
        or not is_at_hand(graph, name) and find_inlined(graph, name) or graph:tensor(name))
    end
    return tensors
  end
  local outputs, inputs = tensors_of(output_names), tensors_of(input_names)
  if #outputs == 0 then
    return decline("no outputs were found; name them")
  end
  lib.cut_out(graph, inputs, outputs, function()
    for _, input in ipairs(inputs) do
      feed(graph, input)
    end
  end)
end
