-- Ops that the converter takes only in some surroundings, or of some ranks.

local form = lib.fault_group("tflite-form")

local DEEPEST_GATE = 6
local keeps_zeros = lib.set("BroadcastTo Cast ExpandDims MatMul Reshape Slice Squeeze StridedSlice Tile "
  .. "Transpose Unpack")

-- A constant that is too large to be read out may be.
local function may_be_all_zero(tensor, depth)
  local origin = lib.origin(tensor)
  local node = origin.node
  local function is_zero(input) return depth < DEEPEST_GATE and may_be_all_zero(node:input(input), depth + 1) end
  if node.op == "Const" then
    return not lib.any(lib.constant_values(origin) or {}, function(value) return value ~= 0 end)
  elseif node.op == "Fill" or node.op == "Split" or keeps_zeros[node.op] then
    return is_zero(keeps_zeros[node.op] and 0 or 1)
  elseif node.op == "BiasAdd" or node.op:find("^Add") and #node:inputs() == 2 then
    return is_zero(0) and is_zero(1)
  end
  return node.op == "ZerosLike" or node.op == "Mul" and (is_zero(0) or is_zero(1))
end

local in_gates = lib.set("Add AddV2 BiasAdd ClipByValue Maximum Minimum Mul Relu Relu6 Reshape Sigmoid Sub Tanh")

-- The converter drops a product with zeros, such as the first state of a cell, and the gate that only it takes.
local function is_idle(tensor, depth)
  local uses, is_public = lib.consumers(tensor)
  for _, use in ipairs(uses) do
    local node = use.node
    local is_dropped = node.op == "Mul" and may_be_all_zero(node:input(1 - use.input), 0)
    if not is_dropped and not (in_gates[node.op] and depth < DEEPEST_GATE and is_idle(node:output(0), depth + 1)) then
      return false
    end
  end
  return not is_public
end

fault "idle-split" {
  ops = "Split",
  where = function(_, x)
    return x.dtype == "float32" and lib.any(this:outputs(), function(part) return is_idle(part, 0) end)
  end,
  cause = "XNNPACK can fail on a Split with an output that nothing needs",
  severity = "unknown",
  runtime_message = "failed to invoke XNNPACK runtime",
  fix = function(axis, x)
    local sizes, parts = this:output(0).shape or decline("the rank of " .. x.name .. " is not known"), {}
    axis = lib.values(axis)[1] % #sizes + 1
    if sizes[axis] <= 0 then
      decline("the size of " .. x.name .. " is not known")
    end
    for part = 1, this:attr("num_split") do
      local starts, lengths = {}, {}
      for each = 1, #sizes do
        starts[each], lengths[each] = 0, -1
      end
      starts[axis], lengths[axis] = (part - 1) * sizes[axis], sizes[axis]
      parts[part] = Slice(x, starts, lengths)
    end
    return table.unpack(parts)
  end,
}

-- The converter joins equal nodes first, and then finds no GELU whose half of x another one shares.
local function is_halved_twice(scaling)
  local function halves(use)
    return use.node.op == "Mul" and (use.node:input(1 - use.input).values or {})[1] == 0.5
  end
  return lib.any(scaling:inputs(), function(operand)
    local x = lib.producer(operand).op == "Neg" and lib.producer(operand):input(0) or operand
    return not x.values and #lib.filter(lib.takers(lib.source(x)), halves) > 1
  end)
end

-- The converter knows them as parts of a GELU.
fault "lone-erf" {
  ops = "Erf Erfc",
  where = function(scaled)
    local scaling = lib.producer(scaled)
    return not select(2, lib.is_in_gelu(this)) or is_halved_twice(scaling)
      or this.op == "Erfc" and not (scaling.op == "Mul" and (scaling:producer(0).op == "Neg"
        or scaling:producer(1).op == "Neg"))
  end,
  cause = "TensorFlow Lite supports {op} only as a part of GELU, as tf.nn.gelu spells it",
  unsupported = true,
}

local takes_any_rank, broadcasts_six_axes = lib.set("Cast Reshape Transpose"), lib.set("Add AddV2 Mul Sub")

local function takes_six_axes(x)
  return broadcasts_six_axes[this.op] and (x.dtype == "float32" or x.dtype == "int32") and this:input(1).rank <= 6
end

form "tflite-tensor-rank" {
  ops = "*",
  only = "unusual-rank",
  where = function(x)
    local rank = x and x.rank or 0
    return rank > 5 and not takes_any_rank[this.op] and (rank > 6 or not takes_six_axes(x))
  end,
  cause = "TensorFlow Lite can fail on a {op} of so many axes",
  help = "Most built-in kernels take up to five axes. Cast and Reshape take any number, and Add, Mul and Sub six.",
  severity = "unknown",
}

form "tflite-transpose-rank" {
  ops = "Transpose",
  where = function(x) return x.rank > 6 end,
  cause = "TensorFlow Lite has no Transpose of more than six axes",
  help = "The fix moves one axis at a time, with the others reshaped to three.",
  fix = function(x, permutation)
    local sizes, order = lib.sizes(x, 1), {}
    for position = 1, #sizes do
      order[position] = position - 1
    end
    for to, axis in ipairs(lib.values(permutation)) do
      local from = to
      while order[from] ~= axis % #sizes do
        from = from < #sizes and from + 1 or decline(this.name .. " has no valid permutation")
      end
      if from > to then
        local groups = { lib.product(sizes, 1, to - 1), lib.product(sizes, to, from - 1), sizes[from], -1 }
        x = Transpose(Reshape(x, groups), { 0, 2, 1, 3 })
        table.insert(order, to, table.remove(order, from))
        table.insert(sizes, to, table.remove(sizes, from))
      end
    end
    return Reshape(x, sizes)
  end,
}

form "tflite-channel-pooling" (lib.faults.channel_pooling("TensorFlow Lite does not pool over channels"))

form "tflite-atan2-broadcast" {
  ops = "Atan2",
  where = function(y, x)
    local are_broadcast = y.node.op == "BroadcastTo" and x.node.op == "BroadcastTo"
      and y.node:input(1) == x.node:input(1)
    return not (are_broadcast or lib.same_sizes(x.shape, y.shape))
  end,
  cause = "TensorFlow Lite does not broadcast the inputs of Atan2",
  help = "The fix broadcasts both beforehand.",
  severity = "unknown",
  fix = function(y, x)
    local shape = BroadcastArgs(Shape(y), Shape(x))
    return Atan2(BroadcastTo(y, shape), BroadcastTo(x, shape))
  end,
}

form "tflite-unary-einsum" {
  ops = "Einsum",
  where = function(_, second) return not second end,
  cause = "TensorFlow Lite can compute an Einsum with one operand wrongly",
  help = "The fix writes it as a Transpose and a Sum.",
  severity = "unknown",
  fix = function(x)
    local labels, kept = this:attr("equation"):match("^(%a*)%->(%a*)$")
    if not labels or labels:match("(.).*%1") or kept:match("(.).*%1") then
      decline(this.name .. " has an ellipsis, or takes a diagonal")
    end
    local order, summed = {}, {}
    for label in (kept .. labels:gsub(".", function(each) return kept:find(each) and "" end)):gmatch(".") do
      table.insert(order, labels:find(label) - 1)
    end
    for axis = #kept, #labels - 1 do
      table.insert(summed, axis)
    end
    return #summed > 0 and Sum(Transpose(x, order), summed) or Transpose(x, order)
  end,
}

form "tflite-pad-before-convolution" {
  ops = "Conv2D DepthwiseConv2dNative",
  beside = "Pad",
  where = function(x)
    return lib.producer(x).op == "Pad" and this:attr("padding") == "SAME" and this:attr("data_format") == "NHWC"
  end,
  cause = "TensorFlow Lite can compute a {op} with SAME padding wrongly behind a Pad",
  help = "`spell-out-padding` writes the SAME padding as a Pad too, and makes the convolution VALID.",
  severity = "unknown",
  repairs = { "spell-out-padding" },
}

form "tflite-input-rank" (lib.faults.input_of_unknown_rank("TensorFlow Lite"))
