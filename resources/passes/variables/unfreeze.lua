pass = {
  name = "unfreeze", title = "Unfreeze weights",
  summary = "Turn weights back into variables, with a saver and a checkpoint. Save it as a SavedModel or a MetaGraph.",
  exactness = "exact",
  models = "tensorflow",
  parameters = {
    { name = "also", kind = "list", help = "names or Lua patterns of further constants to train" },
    { name = "except", kind = "list", help = "names or Lua patterns of weights to leave constant" },
  },
}

local DEEPEST_NESTING = 32

-- Ops that only hand a tensor on, or rearrange it on its way to the op that uses it, with the input that takes it.
local passes_on = { Split = 1 }
for op in ([[Identity Enter Switch StridedSlice Reshape Transpose ExpandDims Squeeze Unpack Cast SplitV Neg
             BatchToSpaceND]]):gmatch("%w+") do
  passes_on[op] = 0
end

-- The node that made an input, before it was rearranged.
local function maker(node, input)
  local source = node:producer(input)
  for _ = 1, DEEPEST_NESTING do
    if not source or not passes_on[source.op] then
      break
    end
    source = source:producer(passes_on[source.op])
  end
  return source or { op = "" }
end

local function takes(node, op)
  return maker(node, 0).op == op or maker(node, 1).op == op
end

local function feeds(node, op, input)
  local uses = node:uses()
  return #uses == 1 and uses[1].node.op == op and uses[1].input == input
end

local function is_linear(node)
  return node.op:find("MatMul") or node.op:find("Conv") or node.op == "Einsum"
end

local function divides_by_deviation(node)
  return node.op == "Rsqrt" or (node.op == "Mul" and takes(node, "Rsqrt"))
end

-- For a bias that is added by hand, and for the vectors of a normalization that is not fused.
local function role_in_arithmetic(node, input, rank)
  local other, adds = maker(node, 1 - input), node.op:find("^Add")
  if adds and is_linear(other) then
    -- A mask is added to a product of two activations.
    return rank == 1 or takes(other, "Const") or nil
  elseif node.op == "Mul" and other.op == "Relu" then
    -- The slopes of a PReLU.
    return (other:producer(0) or {}).op == "Neg" or nil
  elseif rank ~= 1 then
    return nil
  elseif adds and feeds(node, "Rsqrt", 0) then
    return false
  elseif node.op == "Mul" and divides_by_deviation(other) then
    local is_mean = feeds(node, "Sub", 1) or (other.op == "Mul" and takes(other, "Const"))
    return not is_mean
  elseif other.op == "Mul" and (adds or (node.op == "Sub" and input == 0)) then
    return divides_by_deviation(maker(other, 0)) or divides_by_deviation(maker(other, 1)) or nil
  end
end

-- True for a weight to train, false for a moving statistic, and nil for any other use.
local function role_in(node, input, rank)
  if node.op:find("^FusedBatchNorm") and input > 0 then
    return input <= 2
  elseif is_linear(node) or (node.op == "BiasAdd" and input == 1) then
    return true
  elseif node.op:find("^Gather") then
    return input == 0 and rank >= 2 or nil
  elseif #node:inputs() == 2 then
    return role_in_arithmetic(node, input, rank)
  end
end

-- The nodes that stand for the weight behind this use.
local function carriers(model, use)
  local node, found = use.node, {}
  if not use.input then
    return found
  elseif passes_on[node.op] == use.input then
    return { node }
  end
  for name, offset in pairs({ body = 1, then_branch = 0, else_branch = 0 }) do
    local callee = node:attr(name)
    if callee then
      found[#found + 1] = model:graph(callee.name):nodes("_Arg")[use.input + offset]
    end
  end
  return found
end

local function role_of(model, constant)
  local rank, seen, open, role = #constant:attr("value").shape, {}, { constant }, nil
  while #open > 0 do
    for _, use in ipairs(table.remove(open):uses()) do
      for _, carrier in ipairs(carriers(model, use)) do
        if not seen[carrier] then
          open[#open + 1], seen[carrier] = carrier, true
        end
      end
      if use.input and rank > 0 then
        local here = role_in(use.node, use.input, rank)
        if here then
          return true
        elseif here == false then
          role = false
        end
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

function run(graph, parameters)
  -- TensorFlow has no gradient for a call in a graph that it imported.
  lib.inline_calls(graph)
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
