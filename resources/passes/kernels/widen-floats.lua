pass = {
  name = "widen-floats", title = "Compute in float32",
  summary = "Compute in float32 what is computed in float16 or bfloat16, and round as before, but for layers in mixed "
    .. "precision. Inputs and outputs keep their dtypes.",
  exactness = "conditional",
  condition = "convolutions, matrix products and the ops between them may keep more digits",
  models = "tensorflow",
  repairs = { "unsupported-op/half" },
}

local is_half = lib.set("float16 bfloat16")

-- Veltkamp's splitting rounds to the nearest number that has that many bits less, and a tie to the even one.
local function without_bits(x, bits)
  local scaled = x * 2 ^ bits + x
  return scaled - (scaled - x)
end

-- These use only arithmetic, which every target has.
local rounded_to = {}

function rounded_to.float16(x)
  local finite, tiny = lib.clip_magnitude(x, 65519.996), lib.clip_magnitude(x, 2 ^ -14)
  local excess = (x - finite) * 1e30
  local subnormal = Round(tiny * 2 ^ 24) * 2 ^ -24 - without_bits(tiny, 13)
  return without_bits(finite, 13) + subnormal + excess * Abs(excess)
end

function rounded_to.bfloat16(x)
  -- The splitting of a large number would overflow.
  local is_large = Minimum(Maximum(Abs(x) - 1e30, 0), 1)
  local finite = lib.clip_magnitude(x, lib.LARGEST_FLOAT)
  return without_bits(finite * (is_large * (2 ^ -20 - 1) + 1), 16) * (is_large * (2 ^ 20 - 1) + 1)
end

local is_layer = lib.set("BatchMatMul BatchMatMulV2 BatchMatMulV3 Conv2D Conv2DBackpropInput Conv3D "
  .. "Conv3DBackpropInputV2 DepthwiseConv2dNative Einsum FusedBatchNormV2 FusedBatchNormV3 MatMul")
local keeps_values = lib.set("Abs BroadcastTo ConcatV2 DepthToSpace ExpandDims Fill Gather GatherNd GatherV2 Max "
  .. "MaxPool Maximum Min Minimum MirrorPad Neg Pack Pad PadV2 Relu Relu6 Reshape ReverseV2 Select SelectV2 Slice "
  .. "SpaceToDepth Split SplitV Squeeze StridedSlice Tile TopKV2 Transpose Unpack ZerosLike")
local reshapes = lib.set("ExpandDims Reshape Slice Squeeze StridedSlice Transpose")

local function may_round(node)
  return not (keeps_values[node.op] or lib.handed_from(node:output(0)) or lib.holds_values(node)
    or node:is("tensor_list") or node.effects.uses_array or node.effects.draws_random)
end

-- The nodes that 16-bit tensors join to a layer. There they are for speed, and the last bits differ between processors.
local function mixed_precision(graph)
  local open, is_joined = {}, {}
  local function join(node)
    if not is_joined[node] then
      open[#open + 1], is_joined[node] = node, true
    end
  end
  for _, node in ipairs(graph:nodes()) do
    if is_layer[node.op] and is_half[node:output(0).dtype] then
      join(node)
    end
  end
  for _, node in ipairs(open) do
    for _, input in ipairs(node:inputs()) do
      if is_half[input.dtype] then
        join(input.node)
      end
    end
    for _, use in ipairs(node:uses()) do
      if use.output and is_half[node:output(use.output).dtype] then
        join(use.node)
      end
    end
  end
  return is_joined
end

-- Whether a Cast takes its result back, with no arithmetic between them.
local function is_cast_back(node)
  for _, use in ipairs((lib.consumers(node:output(0)))) do
    if use.node.op == "Cast" or reshapes[use.node.op] and use.input == 0 and is_cast_back(use.node) then
      return true
    end
  end
  return false
end

local function round_result(node, dtype)
  lib.beside(node)
  local uses = node:output(0):uses()
  local rounded = #uses > 0 and rounded_to[dtype](node:output(0))
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, rounded)
  end
end

-- For each node: the 16-bit dtype of its result, and whether its rounding is to be kept.
local function plan(graph)
  local found, is_mixed = {}, mixed_precision(graph)
  for _, node in ipairs(graph:nodes()) do
    local has_half = lib.any(node:outputs(), function(tensor) return is_half[tensor.dtype] end)
    local dtype = has_half and node:output(0).dtype
    local rounds = is_half[dtype] and may_round(node) and #lib.consumers(node:output(0)) > 0
      and (not is_mixed[node] or node.op == "Cast" and is_cast_back(node))
    if rounds and node:attr("Truncate") then
      decline(node.name .. " cuts bits off where others round")
    end
    if not lib.is_cast_at_edge(node, is_half) then
      table.insert(found, { node = node, dtype = dtype, rounds = rounds })
    end
  end
  return found
end

function run(graph)
  lib.freeze_variables_of(graph, is_half)
  graph:lower_control_flow()
  for _, entry in ipairs(plan(graph)) do
    local computing = lib.move_to_float32(entry.node, entry.dtype, is_half)
    if computing and entry.rounds then
      round_result(computing, entry.dtype)
    end
  end
  graph:fold_weights()
end
