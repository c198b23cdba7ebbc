pass = {
  name = "lower-newer-ops",
  summary = "Spell newer ops with older ones. Run by name, it lowers all it can, AddV2 included, whatever the target.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "unknown-op", "converter-op" },
}

local function same_sizes(left, right, skipped)
  if not left or not right or #left ~= #right then
    return false
  end
  for axis = 1, #left - (skipped or 0) do
    if left[axis] < 0 or left[axis] ~= right[axis] then
      return false
    end
  end
  return true
end

local function require_unused(node, first_output)
  for _, use in ipairs(node:uses()) do
    if use.output and use.output >= first_output then
      decline(use.node.name .. " takes output " .. use.output .. " of " .. node.name .. ", which the older op lacks")
    end
  end
end

-- Adds the nodes that stand in for one newer node, under its name.
local function builder(graph, node)
  local build = {}
  function build.op(op, inputs, attrs)
    return graph:add(node.name .. "/" .. op, op, inputs, attrs):output(0)
  end
  function build.constant(dtype, shape, values)
    local constant = graph:constant(node.name .. "/Const", dtype, shape, values)
    if node.is_guarded then
      constant:add_control(node:input(0))
    end
    return constant:output(0)
  end
  function build.scalar(dtype, value)
    local single = build.constant("float32", {}, value)
    return dtype == "float32" and single or build.op("Cast", { single }, { SrcT = "float32", DstT = dtype })
  end
  function build.shape(tensor)
    return build.op("Shape", { tensor }, { T = tensor.dtype })
  end
  -- Sizes from `first` to before `last`, counted from the end; 0 stands for the start or the end.
  function build.sizes(tensor, first, last)
    local bounds = { build.shape(tensor) }
    for _, bound in ipairs({ first, last, 1 }) do
      bounds[#bounds + 1] = build.constant("int32", { 1 }, bound)
    end
    return build.op("StridedSlice", bounds, { T = "int32", Index = "int32", end_mask = last == 0 and 1 or 0 })
  end
  -- Multiplying indices by ones repeats them as broadcasting would, for any dtype and in any runtime.
  function build.stretch(tensor, shape)
    local ones = build.op("Fill", { shape, build.constant("int32", {}, 1) }, { T = "int32" })
    local size = build.op("Size", { tensor }, { T = tensor.dtype })
    local all = build.op("Range", { build.constant("int32", {}, 0), size, build.constant("int32", {}, 1) })
    local placed = build.op("Reshape", { all, build.shape(tensor) }, { T = "int32" })
    local flat = build.op("Reshape", { tensor, build.constant("int32", { 1 }, -1) }, { T = tensor.dtype })
    local indices = build.op("Mul", { placed, ones }, { T = "int32" })
    return build.op("Gather", { flat, indices }, { Tparams = tensor.dtype, Tindices = "int32" })
  end
  -- The tensors, all with the shape that they broadcast to.
  function build.broadcast(tensors)
    local alike = true
    for _, tensor in ipairs(tensors) do
      alike = alike and (tensor == tensors[1] or same_sizes(tensor.shape, tensors[1].shape))
    end
    if alike then
      return tensors
    end
    local shape, stretched = build.shape(tensors[1]), {}
    for position = 2, #tensors do
      shape = build.op("BroadcastArgs", { shape, build.shape(tensors[position]) })
    end
    for position, tensor in ipairs(tensors) do
      stretched[position] = build.stretch(tensor, shape)
    end
    return stretched
  end
  return build
end

-- By op. A function returns true if other nodes have taken the node's place.
local lower = {}

for newer, older in pairs({
  AddV2 = "Add", CheckNumericsV2 = "CheckNumerics", EnsureShape = "Identity", StatelessIf = "If",
  StatelessWhile = "While", StatelessCase = "Case",
}) do
  lower[newer] = function(_, node) node:become(older) end
end

function lower.FusedBatchNormV3(_, node)
  require_unused(node, 5)
  if #node:attr("data_format") ~= 4 then
    decline(node.name .. " normalizes volumes, and the older op takes only images")
  end
  if node:attr("is_training") and (node:attr("exponential_avg_factor") or 1) ~= 1 then
    decline(node.name .. " averages its statistics, which the older op cannot")
  end
  node:become(node:attr("T") == "float32" and "FusedBatchNorm" or "FusedBatchNormV2")
end

function lower.BatchMatMulV2(build, node)
  local operands, dtype = node:inputs(), node:output(0).dtype
  if operands[1].dtype ~= dtype or operands[2].dtype ~= dtype then
    decline(node.name .. " mixes dtypes, which the older op cannot")
  end
  if not same_sizes(operands[1].shape, operands[2].shape, 2) then
    local batch = build.op("BroadcastArgs", { build.sizes(operands[1], 0, -2), build.sizes(operands[2], 0, -2) })
    for position, operand in ipairs(operands) do
      local parts = { batch, build.sizes(operand, -2, 0), build.constant("int32", {}, 0) }
      operands[position] = build.stretch(operand, build.op("ConcatV2", parts, { T = "int32", N = 2 }))
    end
  end
  node:become("BatchMatMul", operands, { T = dtype })
end
lower.BatchMatMulV3 = lower.BatchMatMulV2

-- The labels of an Einsum's operands and result, with a digit for each axis that "..." stands for.
local function einsum_labels(node)
  local terms = { node:attr("equation"):gsub(" ", ""):match("^([^,]*),([^,]*)%->(.*)$") }
  if #terms ~= 3 or node:attr("equation"):match("%.%.%..*,.*%.%.%..*%->") then
    decline(node.name .. " is no product of two operands of which at most one has an ellipsis")
  end
  local hidden = ""
  for position, operand in ipairs(node:inputs()) do
    if terms[position]:find("%.%.%.") then
      local count = #(operand.shape or decline(node.name .. " takes a tensor of unknown rank")) - #terms[position] + 3
      hidden = count >= 0 and count <= 10 and ("0123456789"):sub(1, count) or decline(node.name .. " has a wrong rank")
    end
  end
  for position, term in ipairs(terms) do
    terms[position] = term:gsub("%.%.%.", hidden)
    if not terms[position]:match("^%w*$") or terms[position]:match("(.).*%1") then
      decline(node.name .. " takes a diagonal")
    end
  end
  return table.unpack(terms)
end

function lower.Einsum(build, node)
  local left, right, result = einsum_labels(node)
  local same = { T = node:attr("T") }
  local function those_of(labels, in_one, one, in_other, other)
    return (labels:gsub(".", function(label)
      return (one:find(label) ~= nil) == in_one and (other:find(label) ~= nil) == in_other and label or ""
    end))
  end
  local batch, summed = those_of(left, true, right, true, result), those_of(left, true, right, false, result)
  local rows, columns = those_of(left, false, right, true, result), those_of(right, false, left, true, result)
  if #batch + #summed + #rows ~= #left or #batch + #summed + #columns ~= #right
    or #batch + #rows + #columns ~= #result then
    decline(node.name .. " sums an axis that only one operand has")
  end
  local function axes(labels, among)
    local places = {}
    for label in labels:gmatch(".") do
      places[#places + 1] = among:find(label) - 1
    end
    return build.constant("int32", { #places }, places)
  end
  local function sizes(operand, labels, among)
    return build.op("Gather", { build.shape(operand), axes(labels, among) }, { Tparams = "int32", Tindices = "int32" })
  end
  local function as_matrices(operand, among, groups)
    local products = {}
    for position, group in ipairs(groups) do
      local factors = { sizes(operand, group, among), build.constant("int32", {}, 0) }
      products[position] = build.op("Prod", factors, { T = "int32" })
    end
    local ordered = build.op("Transpose", { operand, axes(table.concat(groups), among) }, same)
    return build.op("Reshape", { ordered, build.op("Pack", products, { T = "int32", N = 3 }) }, same)
  end
  local a, b = node:input(0), node:input(1)
  local matrices = { as_matrices(a, left, { batch, rows, summed }), as_matrices(b, right, { batch, summed, columns }) }
  local parts = { sizes(a, batch .. rows, left), sizes(b, columns, right), build.constant("int32", {}, 0) }
  local shape = build.op("ConcatV2", parts, { T = "int32", N = 2 })
  local product = build.op("Reshape", { build.op("BatchMatMul", matrices, same), shape }, same)
  node:become("Transpose", { product, axes(result, batch .. rows .. columns) }, same)
end

function lower.SelectV2(build, node)
  local inputs = node:inputs()
  if same_sizes(inputs[1].shape, {}) then
    node:become("Select", { inputs[1], table.unpack(build.broadcast({ inputs[2], inputs[3] })) })
  else
    node:become("Select", build.broadcast(inputs))
  end
end

function lower.LeakyRelu(build, node)
  local x, same = node:input(0), { T = node:attr("T") }
  local is_positive = build.op("Greater", { x, build.scalar(same.T, 0) }, same)
  local scaled = build.op("Mul", { x, build.scalar(same.T, node:attr("alpha")) }, same)
  node:become("Select", { is_positive, x, scaled }, same)
end

for newer, plain in pairs({ DivNoNan = "RealDiv", MulNoNan = "Mul" }) do
  lower[newer] = function(build, node)
    local operands, same = build.broadcast(node:inputs()), { T = node:attr("T") }
    local zeros = build.op("ZerosLike", { operands[2] }, same)
    local is_zero = build.op("Equal", { operands[2], zeros }, same)
    node:become("Select", { is_zero, zeros, build.op(plain, operands, same) }, same)
  end
end

function lower.NonMaxSuppressionV5(_, node)
  require_unused(node, 1)
  local inputs = node:inputs()
  local sigma = table.remove(inputs).values
  if not sigma or sigma[1] ~= 0 or node:attr("pad_to_max_output_size") then
    decline(node.name .. " pads its result or suppresses softly, which the older op cannot")
  end
  node:become("NonMaxSuppressionV3", inputs)
end

-- TensorFlow's freezer spells a Case with it. The last output also takes every index that is out of range.
function lower._SwitchN(build, node)
  local data, index, last = node:input(0), node:input(1), node:attr("num_outs") - 1
  local function compared(op, number)
    return build.op(op, { index, build.constant("int32", {}, number) }, { T = "int32" })
  end
  for branch = 0, last do
    local is_taken = branch < last and compared("Equal", branch)
      or build.op("LogicalOr", { compared("GreaterEqual", last), compared("Less", 0) })
    local gate = build.op("Switch", { data, is_taken }, { T = node:attr("T") }).node
    for _, control in ipairs(node:controls()) do
      gate:add_control(control)
    end
    node:output(branch):replace_with(gate:output(1))
  end
  node:become("Identity", { data })
  return #node:uses() == 0
end

function lower.DisableCopyOnRead(_, node)
  local variable = node:input(0)
  node:become("NoOp", {})
  node:add_control(variable)
end

function repair(graph, node)
  if node.is_call then
    graph:inline(node)
    return graph:remove_unused_functions()
  end
  if not lower[node.op] then
    return decline("no older op does what " .. node.op .. " does; use a newer runtime")
  end
  local is_replaced = lower[node.op](builder(graph, node), node)
  if not graph:signature(node.op) then
    decline(graph.target .. " lacks " .. node.op .. " too")
  end
  if is_replaced then
    graph:remove(node)
  end
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      if lower[node.op] then
        attempt(repair, graph, node)
      end
    end
  end
end
