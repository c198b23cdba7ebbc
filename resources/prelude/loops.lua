-- More of `lib`: what a tensor is to the loop around it, as a While, as Enter and Switch, or in IR.

local host = ...
local lib = host.exports.lib

local reads_item = lib.set("Gather GatherV2 StridedSlice TensorArrayReadV3 TensorListGetItem")

-- By the name of its body. They are found once.
local loops

function lib.loop_with_body(body)
  if not loops then
    loops = {}
    for _, graph in ipairs(body:graphs()) do
      for _, node in ipairs(graph:nodes("While", "StatelessWhile", "TensorIterator", "Loop")) do
        if node:attr("body") then
          loops[node:attr("body").name] = node
        end
      end
    end
  end
  return loops[body.name]
end

local function is_counted_up(variable, next_value)
  local sum = lib.producer(next_value)
  if not sum:is("add") or #sum:inputs() ~= 2 or not (variable.dtype or ""):find("^int") or variable.rank > 0 then
    return false
  end
  local left, right = lib.source(sum:input(0)), lib.source(sum:input(1))
  return left == variable and right.node:is("constant") or right == variable and left.node:is("constant")
end

local function role_of_variable(variable, next_value)
  if not next_value then
    return nil
  elseif lib.source(next_value) == variable then
    return "invariant"
  end
  return is_counted_up(variable, next_value) and "counter" or "state", next_value
end

local function role_of_switch(tensor)
  local merge, predicate = tensor.node:producer(0), tensor.node:input(1)
  if tensor.index == 1 and merge and predicate and lib.producer(predicate).op == "LoopCond" then
    for _, input in ipairs(merge:inputs()) do
      if input.node:is("next_iteration") then
        return role_of_variable(tensor, input.node:input(0))
      end
    end
  end
end

local function role_of_argument(tensor)
  local body = tensor.node.graph
  local results = body:nodes("_Retval")
  for position, argument in ipairs(body:nodes("_Arg")) do
    if argument == tensor.node and results[position] then
      return role_of_variable(tensor, results[position]:input(0))
    end
  end
end

-- The first entry of a port map, or of the back edges, with that field.
local function entry_with(entries, field, layer)
  for _, entry in ipairs(entries or {}) do
    if (entry .. " "):find((" %s=%s "):format(field, layer:attr("_id")), 1, true) then
      return entry
    end
  end
end

local function role_of_parameter(parameter, loop)
  local port = entry_with(loop:attr("_port_map"), "internal_layer_id", parameter) or ""
  local back_edge = entry_with(loop:attr("_back_edges"), "to-layer", parameter)
  if port:find(" purpose=current_iteration") then
    return "counter"
  elseif port:find(" axis=") then
    return "item"
  elseif not back_edge then
    return "invariant"
  end
  for _, result in ipairs(parameter.graph:nodes("Result")) do
    if entry_with({ back_edge }, "from-layer", result) then
      return role_of_variable(parameter:output(0), result:input(0))
    end
  end
end

-- Of what the loop itself hands to its body.
local function role_at_entry(tensor)
  local source = lib.source(tensor)
  local node = source.node
  if node:is("constant") or node:is("enter") and node:attr("is_constant") then
    return "invariant"
  elseif node:is("switch") then
    return role_of_switch(source)
  elseif node.op == "_Arg" and lib.loop_with_body(node.graph) then
    return role_of_argument(source)
  elseif node.op == "Parameter" and lib.loop_with_body(node.graph) then
    return role_of_parameter(node, lib.loop_with_body(node.graph))
  end
end

local function is_item(node)
  local sequence, index = table.unpack(node:inputs())
  if node.op == "StridedSlice" then
    -- This is how TensorFlow spells x[i].
    local begin = lib.producer(index)
    if node:attr("shrink_axis_mask") ~= 1 or begin.op ~= "Pack" or #begin:inputs() ~= 1 then
      return false
    end
    index = begin:input(0)
  end
  return role_at_entry(sequence) == "invariant" and role_at_entry(index) == "counter"
end

-- "item", "state", "counter", "invariant" or nil. A state or a counter comes with its value for the next iteration.
function lib.loop_role(tensor)
  local node = lib.producer(tensor)
  if reads_item[node.op] and node:input(1) then
    return is_item(node) and "item" or nil
  end
  return role_at_entry(tensor)
end

for name, role in pairs({ Item = "item", State = "state", Invariant = "invariant" }) do
  host.exports[name] = function(inner)
    if not host.is_describing then
      host.fail(name .. " is for the match of a rule; elsewhere, ask lib.loop_role")
    end
    return host.pattern({ role = role, inner = inner })
  end
end

-- Leaves no loop, TensorArray or TensorList. `tell` gets the number of nodes to expect, for each depth of loops.
function lib.unroll_loops(graph, limit, tell)
  limit = limit or 100000
  graph:lower_control_flow()
  graph:lower_tensor_lists()
  -- Inner loops come to the surface as the outer ones go.
  while #graph:nodes("LoopCond") > 0 do
    local count = graph:count_unrolled_nodes()
    if tell then
      tell(count)
    end
    if count > limit then
      decline("that is past the limit of " .. limit .. " nodes; raise it with unroll-loops:limit=N")
    end
    graph:unroll_outer_loops()
  end
  graph:remove_tensor_arrays()
end
