pass = {
  name = "unfreeze",
  summary = "Turn weights back into variables, with a saver and a checkpoint. Save it as a SavedModel or a MetaGraph.",
  exactness = "exact",
  models = "tensorflow",
  parameters = {
    { name = "also", kind = "list", help = "names or Lua patterns of further constants to train" },
    { name = "except", kind = "list", help = "names or Lua patterns of weights to leave constant" },
  },
}

local DEEPEST_NESTING = 32

-- Ops that only hand a weight on, or rearrange it on its way to the op that uses it, with the input that takes it.
local passes_on = { Split = 1 }
for op in ("Identity Enter Switch StridedSlice Reshape Transpose ExpandDims Unpack Cast SplitV"):gmatch("%w+") do
  passes_on[op] = 0
end

local function is_linear(node)
  return node.op:find("MatMul") or node.op:find("Conv") or node.op == "Einsum"
end

local function is_trained_by(use, rank)
  local node, op, other = use.node, use.node.op, use.node:producer(1 - use.input)
  if op:find("^FusedBatchNorm") then
    return use.input == 1 or use.input == 2
  elseif is_linear(node) or (op == "BiasAdd" and use.input == 1) then
    return true
  elseif op:find("^Gather") then
    return use.input == 0 and rank >= 2
  elseif rank == 1 and other then
    -- A bias added by hand, and gamma and beta of a normalization that is not fused.
    local is_bias = op:find("^Add") and is_linear(other)
    local is_gamma = op == "Mul" and other.op == "Rsqrt"
    local is_beta = op == "Sub" and use.input == 0 and other.op == "Mul"
    return is_bias or is_gamma or is_beta
  end
end

-- The nodes that stand for the weight behind this use.
local function carriers(model, use)
  local node, found = use.node, {}
  if passes_on[node.op] == use.input then
    return { node }
  end
  for name, offset in pairs({ body = 1, then_branch = 0, else_branch = 0 }) do
    local callee = node:attr(name)
    found[#found + 1] = callee and model:graph(callee.name):nodes("_Arg")[use.input + offset] or nil
  end
  return found
end

-- True for a weight to train, false for a moving statistic, and nil for any other constant.
local function role_of(model, constant)
  local rank, seen, open, role = #constant:attr("value").shape, {}, { constant }, nil
  while #open > 0 do
    for _, use in ipairs(table.remove(open):uses()) do
      for _, carrier in ipairs(use.input and carriers(model, use) or {}) do
        open[#open + 1] = not seen[carrier] and carrier or nil
        seen[carrier] = true
      end
      if use.input and rank > 0 and is_trained_by(use, rank) then
        return true
      elseif use.input and use.input > 2 and use.node.op:find("^FusedBatchNorm") then
        role = false
      end
    end
  end
  return role
end

local function is_listed(graph, name, patterns)
  for _, pattern in ipairs(patterns or {}) do
    if name == pattern or (not graph:find(pattern) and name:find(pattern)) then
      return true
    end
  end
  return false
end

-- TensorFlow has no gradient for a call in a graph that it imported.
local function inline_calls(graph)
  for _ = 1, DEEPEST_NESTING do
    local changed = false
    for _, node in ipairs(graph:nodes()) do
      changed = (node.exists and node.is_call and attempt(graph.inline, graph, node)) or changed
    end
    if not changed then
      return
    end
    graph:remove_unused_functions()
    graph:refresh()
  end
end

function run(graph, parameters)
  inline_calls(graph)
  local trainable, statistics = {}, {}
  for _, constant in ipairs(graph:nodes("Const")) do
    local is_float = (constant:attr("dtype") or ""):find("float") and constant:attr("value")
    if is_float and not constant.is_guarded and not is_listed(graph, constant.name, parameters.except) then
      local role = is_listed(graph, constant.name, parameters.also) or role_of(graph, constant)
      if role ~= nil then
        table.insert(role and trainable or statistics, constant)
        print((role and "trainable: " or "not trainable: ") .. constant.name)
      end
    end
  end
  graph:unfreeze(trainable, statistics)
  if #graph:nodes("LoopCond") > 0 then
    print("Warning: gradients do not pass through this graph's loops. Run unroll-loops first.")
  end
  print("A frozen graph has lost its optimizer's state, and any batch norm that was folded into a kernel.")
end
