-- More of `lib`: cuts a part out of the main graph.

local host = ...
local lib = host.exports.lib

function lib.nodes_of(tensors)
  local nodes = {}
  for position, tensor in ipairs(tensors) do
    nodes[position] = tensor.node
  end
  return nodes
end

local nodes_of = lib.nodes_of

-- The set of the nodes that `neighbours` leads to, with those at the start.
local function closure(nodes, neighbours)
  local is_reached = {}
  lib.search(nodes, function(node, visit)
    is_reached[node] = true
    for _, neighbour in ipairs(neighbours(node)) do
      visit(neighbour)
    end
  end)
  return is_reached
end

local function producers(node)
  local sources = {}
  -- A node may lack an input.
  attempt(function() sources = nodes_of(node:inputs()) end)
  return sources
end

local function takers(node)
  return nodes_of(lib.filter(node:uses(), function(use) return use.input end))
end

-- A control edge would keep what led to the cuts, and what needs an input that the part does not. The part still waits
-- for the writes to its own variables, and stays in its branches.
local function drop_ties(graph, outputs, led_to_cut)
  local is_in_part = closure(nodes_of(outputs), producers)
  local needs_other_input = closure(lib.filter(graph:nodes_that_are("fed"), function(input)
    return not is_in_part[input]
  end), takers)
  local function is_tie(source)
    local writes_own = source:is("variable_write") and is_in_part[lib.origin(source:input(0)).node]
    return not is_in_part[source] and not source.is_guarded
      and (led_to_cut[source] or needs_other_input[source] and not writes_own)
  end
  closure(nodes_of(outputs), function(node)
    for _, source in ipairs(lib.filter(node:controls(), is_tie)) do
      node:remove_control(source)
    end
    return lib.append(producers(node), node:controls())
  end)
end

-- Keeps the part from `cuts` to `outputs`, and has the signatures follow. `feed` puts inputs in the place of the cuts.
function lib.cut_out(graph, cuts, outputs, feed)
  local led_to_cut = closure(nodes_of(cuts), producers)
  feed()
  if graph.is_ir then
    return graph:keep_only(outputs)
  end
  graph:refresh()
  drop_ties(graph, outputs, led_to_cut)
  graph:keep_only(outputs)
  graph:end_signatures_at(outputs)
end
