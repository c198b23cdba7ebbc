-- More of `lib`: follows a value through the nodes, calls, branches and loops that hand it on unchanged.

local host = ...
local lib = host.exports.lib

local CALLERS = { "partitioned_call", "while", "if", "case" }

-- By tensor. They are found once, so they serve a search for faults, and not a pass that goes on to inline.
local sources_of, targets_of

local function link(source, target)
  if source and target then
    sources_of[target], targets_of[source] = sources_of[target] or {}, targets_of[source] or {}
    table.insert(sources_of[target], source)
    table.insert(targets_of[source], target)
  end
end

local function link_function(call, called, gives_results)
  local body, skipped = call.graph:graph(called.name), (call:is("if") or call:is("case")) and 1 or 0
  local arguments = body:nodes("_Arg")
  for position, argument in ipairs(arguments) do
    link(call:input(position - 1 + skipped), argument:output(0))
  end
  if not gives_results then
    return
  end
  for position, result in ipairs(body:nodes("_Retval")) do
    link(result:input(0), call:output(position - 1))
    if call:is("while") and arguments[position] then
      link(result:input(0), arguments[position]:output(0))
      link(call:input(position - 1), call:output(position - 1))
    end
  end
end

-- For a rule that has inlined a call.
function lib.forget_calls()
  sources_of, targets_of = nil, nil
end

local function link_all(model)
  if sources_of then
    return
  end
  sources_of, targets_of = {}, {}
  local exists = {}
  for _, graph in ipairs(model:graphs()) do
    exists[graph.name] = true
  end
  for _, graph in ipairs(model:graphs()) do
    for _, call in ipairs(graph:nodes_that_are(table.unpack(CALLERS))) do
      local results = call:attr("branches") or { call:attr("f") or call:attr("body") or call:attr("then_branch"),
        call:attr("else_branch") }
      for _, called in ipairs({ call:attr("cond") or false, table.unpack(results) }) do
        if called and exists[called.name] then
          link_function(call, called, not call:is("while") or called == results[1])
        end
      end
    end
  end
end

local roles_by_op = { IdentityN = "each", _Arg = "argument", _Retval = "result" }

-- How the node hands values on, or false: its "first" input, "each" input, or as a "switch", "merge" or "call".
local function role_of(node)
  local op = node.op
  if roles_by_op[op] == nil then
    if node:is("switch") or node:is("merge") then
      roles_by_op[op] = node:is("switch") and "switch" or "merge"
    elseif node:is("forwarder") or node:is("pass_through") then
      roles_by_op[op] = "first"
    else
      roles_by_op[op] = lib.any(CALLERS, function(family) return node:is(family) end) and "call"
    end
  end
  return roles_by_op[op]
end

-- The tensors one step upstream whose value this one is, or nil if its own node computes it.
function lib.handed_from(tensor)
  local node = tensor.node
  local role = role_of(node)
  if role == "first" or role == "switch" or role == "each" then
    local input = node:input(role == "each" and tensor.index or 0)
    return input and { input }
  elseif role == "merge" and tensor.index == 0 then
    return node:inputs()
  elseif role == "argument" or role == "call" then
    link_all(node.graph)
    return sources_of[tensor]
  end
end

-- The tensors that compute the value.
function lib.origins(tensor)
  local origins = {}
  lib.search({ tensor }, function(each, visit)
    local sources = lib.handed_from(each)
    if not sources then
      return table.insert(origins, each)
    end
    for _, source in ipairs(sources) do
      visit(source)
    end
  end)
  return origins
end

-- The tensor that computes the value, or this one if there are several.
function lib.origin(tensor)
  if not lib.handed_from(tensor) then
    return tensor
  end
  local origins = lib.origins(tensor)
  return #origins == 1 and origins[1] or tensor
end

-- The tensors that get the value of `tensor` from this use, or nil if the use computes with it.
local function handed_to(tensor, use)
  local node = use.node
  local role = role_of(node)
  if role == "switch" and use.input == 0 then
    return node:outputs()
  elseif role == "first" and use.input == 0 or role == "merge" then
    return { node:output(0) }
  elseif role == "each" then
    return { node:output(use.input) }
  elseif role == "result" or role == "call" then
    link_all(node.graph)
    return targets_of[tensor]
  end
end

-- The edges that compute with the value, and whether the host may fetch it.
function lib.consumers(tensor)
  local uses, is_fetched = {}, false
  lib.search({ tensor }, function(each, visit)
    is_fetched = is_fetched or each.node.is_public and each.node.op ~= "Placeholder"
    for _, use in ipairs(each:uses()) do
      local targets = handed_to(each, use)
      if not targets then
        table.insert(uses, use)
      end
      for _, target in ipairs(targets or {}) do
        visit(target)
      end
    end
  end)
  return uses, is_fetched
end

function lib.is_fetched(tensor)
  return (select(2, lib.consumers(tensor)))
end

-- Whether it is computed from constants and variables alone, which a converter does beforehand.
function lib.is_weight(tensor)
  return tensor.is_weight
end

-- The elements of a constant, wherever it stands. There are none if it has more than 65,536.
function lib.constant_values(tensor)
  local origin = lib.origin(tensor)
  return origin.node.op == "Const" and (origin.node:attr("value") or {}).values or tensor.values
end

local selects = lib.set("CTCGreedyDecoder DynamicPartition ListDiff NonMaxSuppressionV3 NonMaxSuppressionV4 "
  .. "NonMaxSuppressionV5 Where")
local MOST_SIZES = 8
local may_be_none_by_tensor = {}

local function adds_rows(node)
  if node.op == "ConcatV2" and (node:input(#node:inputs() - 1).values or {})[1] == 0 then
    for _, part in ipairs(node:inputs()) do
      if part.dtype == "float32" and ((part.shape or {})[1] or 0) > 0 then
        return true
      end
    end
  end
end

-- Whether it holds, or counts, what was selected by value, which can be nothing.
function lib.may_be_none(tensor)
  if may_be_none_by_tensor[tensor] == nil then
    may_be_none_by_tensor[tensor] = false
    local node, is_fixed = tensor.node, lib.is_static(tensor.shape)
    local is_count = (tensor.dtype or ""):find("^int") and (not is_fixed or lib.product(tensor.shape) <= MOST_SIZES)
    if not tensor.values and (is_count or not is_fixed) and not adds_rows(node) then
      may_be_none_by_tensor[tensor] = selects[node.op] or is_count and (node.op == "Sum" or node:is("while"))
        or lib.any(lib.handed_from(tensor) or node:inputs(), lib.may_be_none)
    end
  end
  return may_be_none_by_tensor[tensor]
end
