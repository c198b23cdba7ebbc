pass = {
  name = "widen-scalar-ports",
  summary = "Declare both ends of each 0-D edge as [1], for MYRIAD. This has not been run on a device.",
  exactness = "conditional",
  condition = "no result changes its rank, which is proved for each edge",
  automatic = true,
  models = "ir",
  checks = { "myriad-limits" },
}

local elementwise = {}
for op in ([[Add Subtract Multiply Divide Power Maximum Minimum Mod FloorMod SquaredDifference Equal NotEqual Less
  LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalXor Select FakeQuantize]]):gmatch("%w+") do
  elementwise[op] = true
end
local keeps_shape = {
  Convert = true, Sqrt = true, Negative = true, Floor = true, Ceiling = true, Abs = true, Exp = true,
}

-- From this input on, a layer takes axes, counts or other settings, whose rank does not show in its result.
local first_setting = {
  Split = 1, VariadicSplit = 1, Squeeze = 1, Unsqueeze = 1, Gather = 2, TopK = 1, Pad = 3, OneHot = 1, CumSum = 1,
  Range = 0, Reshape = 0, Broadcast = 0, NonMaxSuppression = 2, NormalizeL2 = 1, PReLU = 1, HardSigmoid = 1, Swish = 1,
}

-- Declines if a result's rank would change. Returns whether the tensor itself may become [1], and not only its ports.
local function check_uses(tensor)
  local may_widen = true
  for _, use in ipairs(tensor:uses()) do
    local op, result = use.node.op, use.node:outputs()[1]
    local broadcasts = elementwise[op] and (use.node:attr("auto_broadcast") or "numpy"):lower() == "numpy"
    if (broadcasts or keeps_shape[op]) and result.shape and #result.shape == 0 then
      check_uses(result)
      may_widen = false
    elseif use.input >= (first_setting[op] or (op:find("^Reduce") and 1) or math.huge) then
      may_widen = false
    elseif not (broadcasts and result.shape) then
      decline("making " .. tensor.node.name .. " 1-D would change the rank of " .. use.node.name)
    end
  end
  return may_widen
end

local function widen(node, list, port)
  local shapes = node:attr(list)
  shapes[port + 1] = { 1 }
  node:set_attr(list, shapes)
end

function repair(_, node, finding)
  local tensor = node:output(finding.output)
  if check_uses(tensor) and node.op == "Const" and node:attr("shape") then
    node:set_attr("shape", "1")
  end
  widen(node, "_output_dims", tensor.index)
  for _, use in ipairs(tensor:uses()) do
    widen(use.node, "_input_dims", use.input)
  end
end
