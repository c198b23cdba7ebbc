-- `layer`, and the search for what it declares. The built-in layers and the user's are modules, which are loaded when
-- a layer is first asked for. Nothing here edits.

local host = ...
local shared, exports = host.shared, host.exports
local lib = exports.lib

local layer_keys = lib.set("family opens describe match ops find read")
local families = lib.set("activation arithmetic convolution dense normalization other pooling recurrent reshaping")
-- Past this many nodes, what reads the inside of a layer is not taken for its own shape arithmetic.
local LONGEST_DETOUR = 200
local MOST_MOVES = 3

-- By name: `family`, `opens`, `describe` and the list `spellings`. It also lists them in their order.
local kinds = {}
local problems = {}

host.problems_of_layers = problems

local function declare(name, declared)
  if type(name) ~= "string" or not name:find("^%S+$") or type(declared) ~= "table" then
    host.fail('a layer reads layer "Name" { match = function(x) ... end }, with one word for its name')
  end
  for key in pairs(declared) do
    if not layer_keys[key] then
      host.fail(("the layer %s has no field %s"):format(name, tostring(key)))
    end
  end
  if not (declared.match or declared.ops and declared.read or declared.find) then
    host.fail(("the layer %s needs a `match`, or `ops` and a `read`, or a `find`"):format(name))
  elseif declared.family and not families[declared.family] then
    host.fail(("the layer %s has the family %s, which does not exist"):format(name, declared.family))
  end
  if not kinds[name] then
    kinds[name] = { name = name, spellings = {} }
    table.insert(kinds, kinds[name])
  end
  local kind = kinds[name]
  kind.family, kind.describe = kind.family or declared.family, kind.describe or declared.describe
  kind.opens = kind.opens or declared.opens
  table.insert(kind.spellings, declared)
end

function exports.layer(name)
  return function(declared) return declare(name, declared) end
end

-- A decline only means that this is not the layer. A mistake in one layer must not hide the others.
local function guarded(work, ...)
  local has_ended, result = pcall(work, ...)
  host.is_describing = false
  if not has_ended and type(result) == "string" and not problems[result] then
    problems[result] = true
    table.insert(problems, result)
    print(result)
  end
  return has_ended and result or nil
end

lib.try = guarded

local is_loaded = false

local function load_modules()
  if not is_loaded then
    is_loaded = true
    local names = {}
    for position, path in ipairs(host.layer_files()) do
      names[position] = "layers." .. path:gsub("%.lua$", ""):gsub("/", ".")
      host.add_module(names[position], function(...) return host.compile_layer_file(path)(...) end)
    end
    for _, name in ipairs(names) do
      guarded(exports.require, name)
    end
  end
end

-- Finds where patterns can match in one graph, starting from their rarest ops.
local function new_search(graph)
  local nodes_by_op, costs, found = {}, {}, {}
  if graph.is_ir then
    for _, node in ipairs(graph:nodes()) do
      local op = node.op:lower()
      nodes_by_op[op] = nodes_by_op[op] or {}
      table.insert(nodes_by_op[op], node)
    end
  end
  local search = {}

  function search.nodes(op, layer)
    if graph.is_ir then
      return nodes_by_op[(layer or op):lower()] or {}
    end
    nodes_by_op[op] = nodes_by_op[op] or graph:nodes(op, op == "Add" and "AddV2" or op)
    return nodes_by_op[op]
  end

  local cost_of

  local function rarest(patterns)
    local best
    for _, pattern in ipairs(patterns) do
      best = (not best or cost_of(pattern) < cost_of(best)) and pattern or best
    end
    return best
  end

  -- How many nodes a search for the pattern starts from.
  function cost_of(pattern)
    if not host.is_pattern(pattern) or pattern.variable or pattern.role then
      return math.huge
    elseif not costs[pattern] then
      local op, cost = pattern.output_of or pattern, 0
      for _, choice in ipairs(pattern.choices or {}) do
        cost = cost + cost_of(choice)
      end
      if not pattern.choices then
        cost = cost_of(rarest(pattern.factors or op.arguments))
      end
      costs[pattern] = op.op and cost > 0 and math.min(cost, #search.nodes(op.op, op.layer)) or cost
    end
    return costs[pattern]
  end

  local function takers_among(tensors, is_wanted)
    local outputs, is_met = {}, {}
    for _, tensor in ipairs(tensors) do
      for _, use in ipairs((lib.takers(tensor))) do
        if not is_met[use.node] and is_wanted(use.node) then
          is_met[use.node], outputs[#outputs + 1] = true, use.node
        end
      end
    end
    return outputs
  end

  local function outputs_of(nodes, index)
    local tensors = {}
    for position, node in ipairs(nodes) do
      tensors[position] = node:output(index or 0)
    end
    return tensors
  end

  local function scales(node) return node:is("multiply") or node:is("divide") or node.op:find("^Neg") end

  local function collect(pattern)
    local op, tensors = pattern.output_of or pattern, {}
    if pattern.choices then
      for _, choice in ipairs(pattern.choices) do
        lib.append(tensors, search.tensors(choice))
      end
    elseif pattern.factors then
      local level = search.tensors(rarest(pattern.factors))
      for _ = 0, host.DEEPEST_PRODUCT do
        lib.append(tensors, level)
        level = outputs_of(takers_among(level, scales))
      end
    elseif cost_of(pattern) < cost_of(rarest(op.arguments)) then
      return outputs_of(search.nodes(op.op, op.layer), pattern.index)
    else
      local function has_op(node) return host.has_op(op, node) end
      return outputs_of(takers_among(search.tensors(rarest(op.arguments)), has_op), pattern.index)
    end
    return (select(2, lib.search(tensors, function() end)))
  end

  -- All that the pattern can match, and some more.
  function search.tensors(pattern)
    if cost_of(pattern) == math.huge then
      error("the match of a layer has to hold an op in each of its choices", 0)
    end
    found[pattern] = found[pattern] or cost_of(pattern) > 0 and collect(pattern) or {}
    return found[pattern]
  end

  return search
end

-- Of a table whose values are tensors, or lists of them.
local function list_of(tensors)
  local names, list = {}, {}
  for name in pairs(tensors) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    lib.append(list, type(tensors[name]) == "table" and tensors[name] or { tensors[name] })
  end
  return list
end

local function set_of(tensors)
  local members = {}
  for _, tensor in ipairs(list_of(tensors)) do
    members[tensor] = true
  end
  return members
end

function lib.takes_only_shape(node)
  return node:is("reads_only_shape") or node.op == "ZerosLike" or node.op == "OnesLike"
end

-- Those that the spelling lists, and those through which values flow from the inputs to the outputs.
local function nodes_of(layer)
  local is_input, is_listed, starts = set_of(layer.inputs), {}, { layer.node }
  for _, node in ipairs(layer.nodes or {}) do
    is_listed[node], starts[#starts + 1] = true, node
  end
  for _, tensor in ipairs(list_of(layer.outputs)) do
    starts[#starts + 1] = tensor.node
  end
  for _, tensor in ipairs(list_of(layer.inputs)) do
    is_input[lib.source(tensor)] = true
  end
  return (select(2, lib.search(starts, function(node, visit)
    local is_closed = is_listed[node] or lib.takes_only_shape(node)
    for _, input in ipairs(is_closed and {} or node:inputs()) do
      if not (is_input[input] or (input.dtype or ""):find("int") or lib.is_fixed(input)) then
        visit(input.node)
      end
    end
  end)))
end

lib.nodes_of_layer = nodes_of

-- The node outside that needs a value from inside, if there is one. Else nil, and the nodes outside that only serve it.
local function reader_outside(layer)
  local is_inside, is_input, is_output, readers = {}, set_of(layer.inputs), set_of(layer.outputs), {}
  for _, node in ipairs(layer.nodes) do
    is_inside[node] = true
  end
  -- Others may share the Transpose of an input, or measure it.
  local function only_moves_input(node, depth)
    local x = (node:is("rearrangement") or node.op:find("^Reverse") or node.op == "Identity") and node:input(0)
    return x and (is_input[x] or depth > 0 and only_moves_input(x.node, depth - 1))
  end
  for _, node in ipairs(layer.nodes) do
    local is_free = only_moves_input(node, MOST_MOVES)
    if node.is_public and not (is_free or lib.any(node:outputs(), function(output) return is_output[output] end)) then
      return node
    end
    for _, use in ipairs(is_free and {} or node:uses()) do
      if use.input and not is_inside[use.node] and not is_output[node:output(use.output)] then
        table.insert(readers, use.node)
      end
    end
  end
  local count = 0
  return lib.search(readers, function(node, visit)
    count = count + 1
    if count > LONGEST_DETOUR or node.is_public or node.op == "_Retval" or node.effects.must_run then
      return node
    end
    for _, use in ipairs(node:uses()) do
      if use.input and not is_inside[use.node] then
        visit(use.node)
      end
    end
  end)
end

-- A sweep alone would leave a loop, whose nodes take each other. `anchor` keeps new constants in their loop or branch.
local function remove_unneeded(graph, nodes, anchor)
  local is_listed, is_needed, before, adrift = {}, {}, {}, {}
  for _, node in ipairs(nodes) do
    is_listed[node] = true
  end
  local function is_taken_outside(node)
    return node.is_public or lib.any(node:uses(), function(use) return use.input and not is_listed[use.node] end)
  end
  lib.search(lib.filter(nodes, is_taken_outside), function(node, visit)
    is_needed[node] = true
    for _, source in ipairs(lib.predecessors_of(node)) do
      visit(is_listed[source] and source or node)
    end
  end)
  local unneeded = lib.filter(nodes, function(node) return not is_needed[node] end)
  for _, node in ipairs(unneeded) do
    lib.append(before, lib.predecessors_of(node))
    for _, use in ipairs(node:uses()) do
      if not is_listed[use.node] then
        use.node:remove_control(node)
        before[#before + 1] = use.node
        adrift[#adrift + 1] = anchor and not use.node:input(0) and use.node or nil
      end
    end
  end
  for _, node in ipairs(unneeded) do
    graph:remove(node, true)
  end
  for _, node in ipairs(adrift) do
    node:add_control(anchor)
  end
  graph:sweep(lib.filter(before, function(node) return node.exists end))
end

local Layer = {}

Layer.__index = Layer

function Layer:weight(name, cell)
  local weight = (self.cells and self.cells[cell or 1] or self).weights[name]
  return type(weight) == "function" and weight() or weight
end

function Layer:replace(values)
  local graph, reader, helpers = self.node.graph, reader_outside(self)
  local is_placed, leftovers = {}, {}
  -- A lowered While leaves an Identity behind each of its results, taken or not.
  local _, copies = lib.search(lib.nodes_of(list_of(self.outputs)), function(node, visit)
    for _, use in ipairs(node:uses()) do
      visit(use.input and use.node.op == "Identity" and use.node or node)
    end
  end)
  for _, old in ipairs(list_of(self.outputs)) do
    local new = not is_placed[old] and values[old]
    if new and #old.node:outputs() == 1 then
      lib.append(leftovers, old.node:inputs())
      old.node:become("Identity", { new }, { T = lib.base_dtype(new) })
    elseif new and old.node.is_public then
      decline("the host knows the outputs of " .. old.node.name .. " by their names")
    elseif new then
      old:replace_with(new)
    end
    is_placed[old], leftovers[#leftovers + 1] = true, new or nil
  end
  lib.append(lib.append(copies, self.nodes), reader and {} or helpers)
  local _, nodes = lib.search(copies, function() end)
  remove_unneeded(graph, nodes, self.node.is_guarded and (self.inputs.x or list_of(self.inputs)[1]))
  graph:sweep(lib.filter(leftovers, function(tensor) return tensor.node.exists end))
end

local function completed(kind, layer)
  if type(layer) ~= "table" or type(layer.inputs) ~= "table" or not next(layer.outputs or {}) then
    error(("the layer %s has to be read as a table with `inputs` and `outputs`"):format(kind.name), 0)
  end
  layer.kind, layer.weights, layer.parameters = kind.name, layer.weights or {}, layer.parameters or {}
  layer.node = layer.node or (layer.outputs.y or list_of(layer.outputs)[1]).node
  layer.nodes = nodes_of(layer)
  return setmetatable(layer, Layer)
end

local function read_first_variable(x)
  return { inputs = { x = x } }
end

local patterns = {}

local function pattern_of(describe)
  patterns[describe] = patterns[describe] or host.describe(describe)[1]
  return patterns[describe]
end

function lib.match(describe, tensor)
  return host.bindings_of(pattern_of(describe), tensor)
end

local function read_match(kind, spelling, tensor)
  for _, binding in ipairs(lib.match(spelling.match, tensor)) do
    shared.this = tensor.node
    local layer = guarded(spelling.read or read_first_variable, table.unpack(binding, 1, host.MOST_VARIABLES))
    if type(layer) == "table" then
      layer.outputs = layer.outputs or { y = tensor }
    end
    if layer then
      return completed(kind, layer)
    end
  end
end

local function read_node(kind, spelling, node)
  shared.this = node
  local layer = spelling.read(table.unpack(node:inputs()))
  return layer and completed(kind, layer)
end

local function find_spelling(kind, declared, graph, search, layers)
  if declared.match then
    for _, tensor in ipairs(search.tensors(pattern_of(declared.match))) do
      layers[#layers + 1] = guarded(read_match, kind, declared, tensor)
    end
  elseif declared.find then
    for _, layer in ipairs(declared.find(graph)) do
      layers[#layers + 1] = guarded(completed, kind, layer)
    end
  else
    for op in declared.ops:gmatch("%S+") do
      for _, node in ipairs(search.nodes(op)) do
        layers[#layers + 1] = guarded(read_node, kind, declared, node)
      end
    end
  end
end

-- Of matches that overlap, the largest stands. One that opens may hold others, each of which gets it as `parent`.
local function without_parts(layers)
  local places, owners, kept = {}, {}, {}
  for position, layer in ipairs(layers) do
    places[layer] = position
  end
  table.sort(layers, function(a, b) return #a.nodes > #b.nodes or #a.nodes == #b.nodes and places[a] < places[b] end)
  for _, layer in ipairs(layers) do
    local parent = owners[layer.node]
    if not parent or kinds[parent.kind].opens and parent.kind ~= layer.kind and parent.core ~= layer.kind then
      layer.parent, kept[#kept + 1] = parent, layer
      for _, node in ipairs(layer.nodes) do
        owners[node] = owners[node] == parent and layer or owners[node]
      end
    end
  end
  return kept, owners
end

-- `names` is nil for all kinds.
local function find_layers(graph, names)
  load_modules()
  local wanted, search, layers, this = names and lib.set(names), new_search(graph), {}, shared.this
  for name in pairs(wanted or {}) do
    if not kinds[name] then
      host.fail("there is no layer " .. name)
    end
  end
  host.found_by_layers = {}
  for _, kind in ipairs(kinds) do
    for _, spelling in ipairs((not wanted or wanted[kind.name]) and kind.spellings or {}) do
      guarded(find_spelling, kind, spelling, graph, search, layers)
    end
  end
  shared.this = this
  return without_parts(layers)
end

-- Whether a run gives it the same value whatever is fed, and in each iteration of a loop.
function lib.is_fixed(tensor)
  if tensor.is_weight then
    return true
  end
  local node = lib.producer(tensor)
  while (node.op == "ReadVariableOp" or node:is("reshape")) and node:input(0) and node:input(0) ~= tensor do
    tensor = node:input(0)
    node = lib.producer(tensor)
  end
  return (node.op == "_Arg" or node:is("switch")) and lib.loop_role(tensor) == "invariant"
    and lib.origin(tensor).is_weight
end

-- Calls `work` once for each search, so that several kinds can share what it finds.
function lib.once_per_search(work, ...)
  local found = host.found_by_layers
  found[work] = found[work] or { work(...) }
  return table.unpack(found[work])
end

-- By graph, then by the names that were asked for, then by last node.
local last_found = {}

function lib.layers(graph, names, incomplete_too)
  local by_node, layers = {}, {}
  for _, layer in ipairs((find_layers(graph, names))) do
    local reader = not layer.doubt and reader_outside(layer)
    layer.doubt = reader and reader.name .. " needs a value from inside it" or layer.doubt
    by_node[layer.node] = not layer.doubt and layer or by_node[layer.node]
    layers[#layers + 1] = (incomplete_too or not layer.doubt) and layer or nil
  end
  last_found[graph] = last_found[graph] or {}
  last_found[graph][names or ""] = by_node
  return layers
end

function lib.layer_at(node, names)
  if not (last_found[node.graph] or {})[names or ""] then
    lib.layers(node.graph, names)
  end
  local layer = last_found[node.graph][names or ""][node]
  for tensor in pairs(layer and set_of(layer.inputs) or {}) do
    layer = tensor.node.exists and layer or nil
  end
  return layer and not lib.any(layer.nodes, function(part) return not part.exists end) and layer or nil
end

-- For the Network view. Each comes after the one that holds it, and has only the nodes that no rival has.
function host.layers_to_draw(graph)
  local layers, owners = find_layers(graph)
  local drawn = {}
  for position, layer in ipairs(layers) do
    local kind = kinds[layer.kind]
    local words = kind.describe and guarded(kind.describe, layer) or {}
    local function is_its_own(node)
      local owner = owners[node]
      while owner and owner ~= layer do
        owner = owner.parent
      end
      return owner
    end
    drawn[position] = { title = words.title or kind.name, details = table.concat(words, ", "), notes = words.notes,
      family = kind.family or "other", opens = kind.opens, last = layer.node, head = layer.head or layer.node,
      nodes = lib.filter(layer.nodes, is_its_own) }
  end
  return drawn
end
