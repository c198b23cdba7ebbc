pass = {
  name = "remove-identity",
  summary = "Remove Identity, CheckNumerics and StopGradient nodes, but not those that loops, branches or hosts need.",
  exactness = "exact",
  models = "tensorflow",
}

local function is_needed(node)
  local source = node:input(0)
  return not source
    or node.is_public
    or #node:uses() == 0
    -- It orders its consumers after other nodes.
    or #node:controls() > 0
    -- It is the pivot of a branch or of a loop body.
    or source.node.op:find("Switch$")
    -- It takes the value that a variable has at one moment.
    or (source.dtype or "_ref"):find("_ref$")
    or node.device ~= source.node.device
end

local function bypass(graph, node)
  local source = node:input(0)
  for _, use in ipairs(node:uses()) do
    if use.node.op == "_ControlRetval" then
      return
    end
  end
  for _, use in ipairs(node:uses()) do
    if use.input then
      use.node:set_input(use.input, source)
    else
      use.node:remove_control(node)
      use.node:add_control(source)
    end
  end
  graph:remove(node)
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes("Identity", "CheckNumerics", "CheckNumericsV2", "StopGradient", "Snapshot")) do
      if not is_needed(node) then
        bypass(graph, node)
      elseif node.op ~= "Identity" then
        node:become("Identity")
      end
    end
  end
end
