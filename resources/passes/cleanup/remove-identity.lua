pass = {
  name = "remove-identity", title = "Remove Identity nodes",
  summary = "Remove Identity, CheckNumerics and StopGradient nodes, but not those that loops, branches or hosts need.",
  exactness = "exact",
  models = "tensorflow",
  replaces = { "CheckNumerics" },
}

local function is_needed(node)
  local source = node:input(0)
  return not source
    or node.is_public
    or #node:uses() == 0
    -- It orders its consumers after other nodes.
    or #node:controls() > 0
    -- It is the pivot of a branch or of a loop body.
    or source.node:is("switch")
    -- It takes the value that a variable has at one moment.
    or (source.dtype or "_ref"):find("_ref$")
    or node.device ~= source.node.device
end

-- Waiting for such a node does not run what only its results need, such as an assertion in a branch.
local function runs_functions(node)
  return node.is_call or node:is("if") or node:is("case") or node:is("while")
end

local function bypass(graph, node)
  local source = node:input(0)
  for _, use in ipairs(node:uses()) do
    if use.node.op == "_ControlRetval" or (not use.input and runs_functions(source.node)) then
      return
    end
  end
  lib.move_uses(node, source)
  graph:remove(node)
end

-- An Identity shares the memory of a variable that it reads, so only a Snapshot keeps the value from later writes.
local function copies_variable(node)
  local source, seen = node:input(0), {}
  while source and source.node:is("forwarder") and not seen[source] do
    seen[source] = true
    source = source.node:input(0)
  end
  return node.op == "Snapshot" and source and (source.dtype or "_ref"):find("_ref$")
end

local function remove(graph, node)
  if copies_variable(node) then
    return
  elseif node.op:find("^CheckNumerics") then
    exactness("conditional", "no run relies on CheckNumerics to stop at NaN or infinity")
  end
  if not is_needed(node) then
    bypass(graph, node)
  elseif node.op ~= "Identity" then
    node:become("Identity")
  end
end

function run(model)
  lib.each_node(model, { "Identity", "CheckNumerics", "CheckNumericsV2", "StopGradient", "Snapshot" }, remove)
end
