pass = {
  name = "lower-newer-ops", title = "Lower newer ops to older ones",
  summary = "Replace newer ops by older ones. Run by name, it lowers all it can, AddV2 included, whatever the target.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "table-initializer/table-import" },
  replaces = { "partitioned_call" },
  parameters = { { name = "ops", kind = "list", help = "lower only these ops" } },
}

rewrite "AddV2" { becomes = "Add" }
rewrite "CheckNumericsV2" { becomes = "CheckNumerics" }
rewrite "EnsureShape" { becomes = "Identity" }
rewrite "StatelessCase" { becomes = "Case" }
rewrite "StatelessIf" { becomes = "If" }
rewrite "StatelessWhile" { becomes = "While" }
rewrite "LeakyRelu" { function(x) return Select(Greater(x, 0), x, x * this:attr("alpha")) end }

local function require_unused(first_output)
  for _, use in ipairs(this:uses()) do
    if use.output and use.output >= first_output then
      decline(use.node.name .. " takes output " .. use.output .. " of " .. this.name .. ", which the older op lacks")
    end
  end
end

-- Multiplying indices by ones repeats them as broadcasting would, for any dtype and in any runtime.
local function broadcast_to(tensor, shape)
  local indices = Reshape(Range(0, Size(tensor), 1), Shape(tensor))
  return Gather(Reshape(tensor, { -1 }), indices * Fill(shape, Constant(1, "int32")))
end

local function broadcast(...)
  local tensors, are_alike = { ... }, true
  for _, tensor in ipairs(tensors) do
    are_alike = are_alike and (tensor == tensors[1] or lib.same_sizes(tensor.shape, tensors[1].shape))
  end
  if are_alike then
    return ...
  end
  local shape = Shape(tensors[1])
  for position = 2, #tensors do
    shape = BroadcastArgs(shape, Shape(tensors[position]))
  end
  for position, tensor in ipairs(tensors) do
    tensors[position] = broadcast_to(tensor, shape)
  end
  return table.unpack(tensors)
end

rewrite "SelectV2" { function(condition, if_true, if_false)
  if lib.same_sizes(condition.shape, {}) then
    return Select(condition, broadcast(if_true, if_false))
  end
  return Select(broadcast(condition, if_true, if_false))
end }

rewrite "DivNoNan MulNoNan" { function(...)
  local x, y = broadcast(...)
  local zeros = ZerosLike(y)
  return Select(Equal(y, zeros), zeros, this.op == "DivNoNan" and x / y or x * y)
end }

rewrite "FusedBatchNormV3" { function()
  require_unused(5)
  if #this:attr("data_format") ~= 4 then
    decline(this.name .. " has data_format=" .. this:attr("data_format") .. ", and the older op takes only rank 4")
  elseif this:attr("is_training") and (this:attr("exponential_avg_factor") or 1) ~= 1 then
    decline(this.name .. " has an exponential_avg_factor, which the older op lacks")
  end
  this:become(this:attr("T") == "float32" and "FusedBatchNorm" or "FusedBatchNormV2")
end }

rewrite "BatchMatMulV2 BatchMatMulV3" { function(a, b)
  if a.dtype ~= this:output(0).dtype or b.dtype ~= a.dtype then
    decline(this.name .. " mixes dtypes, which the older op cannot")
  end
  if not lib.same_sizes(a.shape, b.shape, 2) then
    local function batch_of(x) return StridedSlice(Shape(x), { 0 }, { -2 }, { 1 }) end
    local function matrix_of(x) return StridedSlice(Shape(x), { -2 }, { 0 }, { 1 }, { end_mask = 1 }) end
    local batch = BroadcastArgs(batch_of(a), batch_of(b))
    a, b = broadcast_to(a, ConcatV2({ batch, matrix_of(a) }, 0)), broadcast_to(b, ConcatV2({ batch, matrix_of(b) }, 0))
  end
  this:become("BatchMatMul", { a, b }, { T = a.dtype })
end }

-- The labels of an Einsum's operands and result, with a digit for each axis that "..." stands for.
local function einsum_labels()
  local terms = { this:attr("equation"):gsub(" ", ""):match("^([^,]*),([^,]*)%->(.*)$") }
  if #terms ~= 3 or this:attr("equation"):match("%.%.%..*,.*%.%.%..*%->") then
    decline(this.name .. " is no product of two operands of which at most one has an ellipsis")
  end
  local hidden = ""
  for position, operand in ipairs(this:inputs()) do
    if terms[position]:find("%.%.%.") then
      local count = #(operand.shape or decline(this.name .. " takes a tensor of unknown rank")) - #terms[position] + 3
      hidden = count >= 0 and count <= 10 and ("0123456789"):sub(1, count) or decline(this.name .. " has a wrong rank")
    end
  end
  for position, term in ipairs(terms) do
    terms[position] = term:gsub("%.%.%.", hidden)
    if not terms[position]:match("^%w*$") or terms[position]:match("(.).*%1") then
      decline(this.name .. " takes a diagonal")
    end
  end
  return table.unpack(terms)
end

rewrite "Einsum" { function(a, b)
  local left, right, result = einsum_labels()
  local function those_of(labels, in_one, one, in_other, other)
    return (labels:gsub(".", function(label)
      return (one:find(label) ~= nil) == in_one and (other:find(label) ~= nil) == in_other and label or ""
    end))
  end
  local batch, summed = those_of(left, true, right, true, result), those_of(left, true, right, false, result)
  local rows, columns = those_of(left, false, right, true, result), those_of(right, false, left, true, result)
  if #batch + #summed + #rows ~= #left or #batch + #summed + #columns ~= #right
    or #batch + #rows + #columns ~= #result then
    decline(this.name .. " sums an axis that only one operand has")
  end
  local function axes(labels, among)
    local places = {}
    for label in labels:gmatch(".") do
      places[#places + 1] = among:find(label) - 1
    end
    return places
  end
  local function sizes(operand, labels, among)
    return Gather(Shape(operand), axes(labels, among))
  end
  local function as_matrices(operand, among, groups)
    local products = {}
    for position, group in ipairs(groups) do
      products[position] = Prod(sizes(operand, group, among), 0)
    end
    return Reshape(Transpose(operand, axes(table.concat(groups), among)), Pack(products))
  end
  local product = BatchMatMul(as_matrices(a, left, { batch, rows, summed }),
    as_matrices(b, right, { batch, summed, columns }))
  local shape = ConcatV2({ sizes(a, batch .. rows, left), sizes(b, columns, right) }, 0)
  return Transpose(Reshape(product, shape), axes(result, batch .. rows .. columns))
end }

rewrite "NonMaxSuppressionV5" { function(boxes, scores, most, overlap, lowest, sigma)
  if (sigma.values or {})[1] ~= 0 or this:attr("pad_to_max_output_size") then
    decline(this.name .. " has a soft_nms_sigma or pad_to_max_output_size, which the older op lacks")
  end
  require_unused(1)
  this:become("NonMaxSuppressionV3", { boxes, scores, most, overlap, lowest })
end }

-- TensorFlow's freezer lowers a Case to it. The last output also takes every index that is out of range.
rewrite "_SwitchN" { function(data, index)
  local last = this:attr("num_outs") - 1
  for branch = 0, last do
    local _, taken = Switch(data, branch < last and Equal(index, branch) or GreaterEqual(index, last) | Less(index, 0))
    for _, control in ipairs(this:controls()) do
      taken.node:add_control(control)
    end
    this:output(branch):replace_with(taken)
  end
  this:become("Identity", { data })
  if #this:uses() == 0 then
    this.graph:remove(this)
  end
end }

rewrite "LookupTableImportV2" { function(handle)
  if lib.producer(handle).op == "HashTableV2" then
    this:become("InitializeTableV2", nil, { Tkey = this:attr("Tin"), Tval = this:attr("Tout") })
  end
end }

rewrite "DisableCopyOnRead" { function(variable)
  this:become("NoOp", {})
  this:add_control(variable)
end }

function repair(graph, call)
  graph:inline(call)
  graph:remove_unused_functions_at_end()
end
