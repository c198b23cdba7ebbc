-- Goes through the graph once. The form of an op gets the views of its operands and gives those of its results, or
-- nothing if the node is to stay. A node that stays gets its operands as they were.

local importer, views = require "importer", require "views"

local walk = {}
local forms, forms_of_family, view_by_tensor = {}, {}, {}

function walk.form(ops, form)
  for op in ops:gmatch("%S+") do
    forms[op] = form
  end
end

function walk.form_of_family(family, form) forms_of_family[family] = form end

function walk.view(tensor) return view_by_tensor[tensor] or views.of_original(tensor) end

-- Whether it lies in another shape or order than its own.
function walk.is_moved(tensor) return view_by_tensor[tensor] ~= nil and not views.is_plain(view_by_tensor[tensor]) end

local function in_order(nodes)
  local sorted, waiting = {}, {}
  for _, node in ipairs(nodes) do
    waiting[node] = #node:inputs()
    sorted[#sorted + 1] = waiting[node] == 0 and node or nil
  end
  for _, node in ipairs(sorted) do
    for _, use in ipairs(node:uses()) do
      if use.input then
        waiting[use.node] = waiting[use.node] - 1
        sorted[#sorted + 1] = waiting[use.node] == 0 and use.node or nil
      end
    end
  end
  return sorted
end

local function form_of(node)
  if forms[node.op] == nil then
    forms[node.op] = false
    for family, form in pairs(forms_of_family) do
      forms[node.op] = node:is(family) and form or forms[node.op]
    end
  end
  return forms[node.op]
end

local function is_control(use) return not use.input end

local function has_to_stay(node)
  return node.is_public and (node.op == "Identity" or #node:outputs() > 1) or #node:controls() > 0
    or lib.any(node:uses(), is_control)
end

-- Only the nodes around an end of the model tell that the host has it as NCHW.
local function require_marked_ends(graph)
  local function is_unmarked(image)
    return lib.any(lib.takers(image), function(use) return not lib.is_nchw_hint(use.node) end)
  end
  for _, image in ipairs(graph:nchw_tensors()) do
    if image.node.op == "Placeholder" and is_unmarked(image)
      or #lib.model_outputs(image.node) > 0 and not importer.transposes_by(lib.producer(image), importer.TO_FIRST) then
      decline(image.name .. " is NCHW, and not marked as such")
    end
  end
end

local function is_bypassed(tensor)
  return tensor.node.op == "Identity" and not walk.is_moved(tensor) or #tensor.node:outputs() > 1
end

-- Each of these nodes takes the place of its new tensor, so that its name lives on.
local function restore(graph, wanted)
  for _, entry in ipairs(wanted) do
    local node, tensor = entry.node, entry.tensor
    graph:remove(entry.holder)
    if node.exists then
      lib.beside(node)
      -- An Identity would leave an output without a layer of its name.
      local is_taken = entry.is_original or #tensor.node:uses() > 0 or #tensor.node:outputs() > 1
      node:replace(node.is_public and is_taken and tensor * 1 or tensor)
    end
  end
end

-- The importer gives the rows of its detection layer no layout, and so moves what is made of them in other ways.
local function behind_detections(graph)
  local is_behind = {}
  lib.search(graph:nodes("DetectionOutput"), function(node, visit)
    is_behind[node] = true
    for _, use in ipairs(node:uses()) do
      visit(use.node)
    end
  end)
  return is_behind
end

function walk.run(graph)
  require_marked_ends(graph)
  local is_behind = behind_detections(graph)
  local nodes, is_original, replaced, wanted, is_wanted = graph:nodes(), {}, {}, {}, {}
  local function stored(tensor)
    lib.beside(tensor.node)
    return views.stored(view_by_tensor[tensor], view_by_tensor[tensor].shape)
  end
  local function want(original)
    local tensor = stored(original)
    is_wanted[original] = true
    -- Until its turn comes, the tensor needs a consumer.
    table.insert(wanted, { node = original.node, tensor = tensor, is_original = is_original[tensor.node],
      holder = graph:add(original.node.name .. "/held", "NoOp", { tensor }) })
  end
  local function keep(node, inputs)
    for position, input in ipairs(inputs) do
      if view_by_tensor[input] and is_bypassed(input) then
        node:set_input(position - 1, stored(input))
      elseif view_by_tensor[input] and not is_wanted[input] then
        want(input)
      end
    end
  end
  for _, node in ipairs(nodes) do
    is_original[node] = true
  end
  for _, node in ipairs(in_order(nodes)) do
    local form, inputs = form_of(node), node:inputs()
    lib.beside(node)
    local results = form and not has_to_stay(node) and not is_behind[node] and { form(table.unpack(inputs)) } or {}
    if not results[1] then
      keep(node, inputs)
    else
      for position, view in ipairs(results) do
        view_by_tensor[node:output(position - 1)] = view
      end
      table.insert(replaced, node)
      if node.is_public then
        want(node:output(0))
      end
    end
  end
  graph:sweep(replaced)
  restore(graph, wanted)
  graph:sweep(lib.filter(graph:nodes(), function(node) return not is_original[node] end))
end

return walk
