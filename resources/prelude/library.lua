-- `lib`: what many passes need. Reasons to decline name `this`.

local host = ...
local shared = host.shared
local lib = {}
local DEEPEST_NESTING = 32

host.exports.lib = lib
host.exports.floats = { "float16", "bfloat16", "float32", "float64", name = "floats" }

function lib.beside(node)
  shared.this = node
end

function lib.set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end

function lib.is_literal(text)
  return tonumber(text) ~= nil or text == "true" or text == "false" or text:find("[%[,]") ~= nil
end

function lib.sizes(tensor, smallest)
  local shape = tensor.shape
  if not shape or math.min(math.maxinteger, table.unpack(shape)) < (smallest or 0) then
    decline("the shape of " .. tensor.name .. " is not known, or empty; give the shapes of the model's inputs")
  end
  return shape
end

function lib.values(tensor)
  return tensor.values or decline(shared.this.name .. " takes " .. tensor.name .. ", whose values are not known")
end

function lib.product(sizes, first, last)
  local count = 1
  for axis = first or 1, last or #sizes do
    count = count * sizes[axis]
  end
  return count
end

-- What padding=SAME puts before and behind an axis. Numbers for a size that is one, and else tensors.
function lib.same_margins(size, reach, stride)
  local total = reach - 1 - (size - 1) % stride
  total = type(total) == "number" and math.max(total, 0) or Maximum(total, 0)
  return { total // 2, total - total // 2 }
end

-- Whether two shapes are known to be equal, but for their last `skipped` axes.
function lib.same_sizes(left, right, skipped)
  if not (left and right) or #left ~= #right then
    return false
  end
  for axis = 1, #left - (skipped or 0) do
    if left[axis] < 0 or left[axis] ~= right[axis] then
      return false
    end
  end
  return true
end

function lib.is_static(shape)
  return shape ~= nil and math.min(0, table.unpack(shape)) == 0
end

function lib.base_dtype(tensor)
  return tensor.dtype and (tensor.dtype:gsub("_ref$", ""))
end

function lib.source(tensor)
  local node, seen = tensor.node, nil
  while node.op == "Identity" and node:input(0) do
    seen = seen or {}
    if seen[tensor] then
      break
    end
    seen[tensor], tensor = true, node:input(0)
    node = tensor.node
  end
  return tensor
end

function lib.producer(tensor)
  return lib.source(tensor).node
end

function lib.is_constant(tensor)
  return lib.source(tensor).node.op == "Const"
end

local outputs_by_node, output_count

-- Those of the model's outputs that the node gives, and how many the model has. They are looked up once.
function lib.model_outputs(node)
  if not outputs_by_node then
    local outputs = node.graph:graph():outputs()
    outputs_by_node, output_count = {}, #outputs
    for _, tensor in ipairs(outputs) do
      outputs_by_node[tensor.node] = outputs_by_node[tensor.node] or {}
      table.insert(outputs_by_node[tensor.node], tensor)
    end
  end
  return outputs_by_node[node] or {}, output_count
end

-- Without those that start with an underscore, which are notes for the runtime.
function lib.attrs(node)
  local attrs = {}
  for _, name in ipairs(node:attr_names()) do
    if name:sub(1, 1) ~= "_" then
      attrs[name] = node:attr(name)
    end
  end
  return attrs
end

-- Moves all edges that leave the node, control edges too.
function lib.move_uses(node, source)
  for _, use in ipairs(node:uses()) do
    if use.input then
      use.node:set_input(use.input, source)
    else
      use.node:remove_control(node)
      use.node:add_control(source)
    end
  end
end

-- The edges that take a tensor's values, past any Identity. The second result is whether the host may fetch it.
function lib.takers(tensor)
  local uses, open, is_public = {}, { tensor }, false
  for _, each in ipairs(open) do
    is_public = is_public or each.node.is_public and each.node.op ~= "Placeholder"
    for _, use in ipairs(each:uses()) do
      if use.node.op ~= "Identity" then
        uses[#uses + 1] = use
      elseif use.node ~= tensor.node then
        open[#open + 1] = use.node:output(0)
      end
    end
  end
  return uses, is_public
end

-- Attempts visit(graph, node) on the nodes of the main graph and of every function, each as `this`.
function lib.each_node(model, ops, visit)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes(table.unpack(ops))) do
      if node.exists then
        shared.this = node
        attempt(visit, graph, node)
      end
    end
  end
end

-- The main graph, and the functions that it reaches through plain calls.
function lib.called_graphs(model)
  local graphs = {}
  lib.search({ "" }, function(name, visit)
    graphs[#graphs + 1] = model:graph(name)
    for _, call in ipairs(lib.filter(graphs[#graphs]:nodes(), function(node) return node.is_call end)) do
      visit(call:is("partitioned_call") and call:attr("f").name or call.op)
    end
  end)
  return graphs
end

-- Also the calls that inlining brings in. Returns false if they do not come to an end.
function lib.inline_calls(model, in_functions_too)
  for _ = 1, DEEPEST_NESTING do
    local has_changed = false
    for _, graph in ipairs(in_functions_too and model:graphs() or { model }) do
      for _, node in ipairs(graph:nodes()) do
        if node.exists and node.is_call and attempt(graph.inline, graph, node) then
          has_changed = true
        end
      end
    end
    if not has_changed then
      return true
    end
    model:remove_unused_functions()
    model:refresh()
  end
  return false
end
