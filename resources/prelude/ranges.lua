-- `lib.ranges`: the least and the greatest value that a tensor can have. A consumer that holds integers in float32, or
-- int64 in 32 bits, is right only within a range.

local host = ...
local lib = host.exports.lib

-- What is taken for the most that a size or a count can be. Up to here float32 holds every integer.
local SMALL = 2 ^ 24
local DEEPEST_FORMULA = 400
local LIMITS = { bool = { 0, 1 }, uint8 = { 0, 255 }, int8 = { -128, 127 }, uint16 = { 0, 65535 },
  int16 = { -32768, 32767 }, int32 = { -2 ^ 31, 2 ^ 31 - 1 } }

local only_reshapes = lib.set("ExpandDims Reshape ReverseSequence ReverseV2 Squeeze Transpose")
local moves_first = lib.set("BatchToSpaceND BroadcastTo DepthToSpace ExpandDims Gather GatherNd GatherV2 MirrorPad "
  .. "Reshape ReverseV2 Roll Slice SpaceToDepth SplitV Squeeze StridedSlice Tile Transpose Unpack")
local keeps_range = lib.set("Cast Max MaxPool Mean Min ResizeNearestNeighbor ReverseSequence TopKV2 Unique")
-- Each element of their results is one of an input, or zero. A list has the range of its elements.
local mixes = lib.set("ConjugateTranspose DynamicPartition DynamicStitch EnsureShape ListDiff MatrixDiag "
  .. "ParallelDynamicStitch PreventGradient Reverse SegmentMax Snapshot SpaceToBatchND SparseToDense StopGradient "
  .. "TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayReadV3 TensorArrayScatterV3 TensorArrayWriteV3 "
  .. "TensorListConcatV2 TensorListFromTensor TensorListGetItem TensorListPushBack TensorListResize TensorListSetItem "
  .. "TensorListStack UniqueWithCounts UnsortedSegmentMax ExtractImagePatches MatrixBandPart Concat")
local counts = lib.set("ArgMax ArgMin Bucketize NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5 Rank Shape "
  .. "ShapeN Size TensorArraySizeV3 Where")
local takes_indices = { Gather = 1, GatherNd = 1, GatherV2 = 1, OneHot = 0, ResourceGather = 1, ReverseSequence = 1 }

-- Keras 3 counts a negative index from the end: where(x < 0, x + size, x).
local function wraps_index(use)
  if not use.node.op:find("^Select") or use.input == 0 then
    return false
  end
  local other = lib.producer(use.node:input(3 - use.input))
  return other.op:find("^Add") and lib.source(other:input(0)) == lib.source(use.node:input(use.input))
end

-- A larger index would be outside its table.
local function is_index(x)
  return lib.search({ x }, function(tensor, visit)
    for _, use in ipairs((lib.consumers(tensor))) do
      if takes_indices[use.node.op] == use.input then
        return true
      elseif use.input == 0 and (only_reshapes[use.node.op] or use.node.op == "Cast") or wraps_index(use) then
        visit(use.node:output(0))
      end
    end
  end)
end

local function magnitude(range) return math.max(-range[1], range[2]) end

local function union(parts)
  local all = { math.huge, -math.huge }
  for _, range in ipairs(parts) do
    all = { math.min(all[1], range[1]), math.max(all[2], range[2]) }
  end
  return all
end

local function product(a, b)
  local size = (magnitude(a) == 0 or magnitude(b) == 0) and 0 or magnitude(a) * magnitude(b)
  return { a[1] >= 0 and b[1] >= 0 and 0 or -size, size }
end

local function quotient(a, b) return product(a, { math.min(b[1], 0), 1 }) end
local function remainder(a, b) return { a[1] >= 0 and 0 or 1 - magnitude(b), magnitude(b) - 1 } end

local function masked(a, b)
  if b[1] >= 0 then
    return { 0, b[2] }
  end
  return a[1] >= 0 and { 0, a[2] } or union({ a, b })
end

-- Each gets the ranges of the node's first inputs.
local formulas = {}
for ops, formula in pairs({
  ["Add AddV2 BiasAdd"] = function(a, b) return { a[1] + b[1], a[2] + b[2] } end,
  ["ScatterNd"] = function(_, a) return product(a, { 0, 1 }) end,
  ["SparseTensorDenseAdd"] = function(_, a, _, b) return { math.min(a[1], 0) + b[1], math.max(a[2], 0) + b[2] } end,
  ["TensorScatterAdd"] = function(a, _, b) return { a[1] + math.min(b[1], 0), a[2] + math.max(b[2], 0) } end,
  ["Sub"] = function(a, b) return { a[1] - b[2], a[2] - b[1] } end,
  ["Mul"] = product,
  ["Square"] = function(a) return { 0, magnitude(a) ^ 2 } end,
  ["SquaredDifference"] = function(a, b) return { 0, (magnitude(a) + magnitude(b)) ^ 2 } end,
  ["Neg"] = function(a) return { -a[2], -a[1] } end,
  ["Abs Relu"] = function(a) return { 0, magnitude(a) } end,
  ["Floor Ceil Round Rint"] = function(a) return { a[1] // 1, -(-a[2] // 1) } end,
  ["Sign Sigmoid Softmax Tanh"] = function() return { -1, 1 } end,
  ["Maximum"] = function(a, b) return { math.max(a[1], b[1]), math.max(a[2], b[2]) } end,
  ["Minimum"] = function(a, b) return { math.min(a[1], b[1]), math.min(a[2], b[2]) } end,
  ["ClipByValue"] = function(_, low, high) return union({ low, high }) end,
  ["Div FloorDiv RealDiv RightShift TruncateDiv"] = quotient,
  ["FloorMod"] = function(_, b) return remainder(b, b) end,
  ["Mod TruncateMod"] = remainder,
  ["BitwiseAnd"] = masked,
  ["Invert"] = function(a) return { -1 - a[2], -1 - a[1] } end,
  ["BitwiseOr BitwiseXor"] = function(a, b) return product(union({ a, b }), { -2, 2 }) end,
  ["LeftShift"] = function(a, b) return product(a, { 0, 2 ^ b[2] }) end,
  ["Pow"] = function(a, b) return product({ math.min(a[1], 0), 1 }, { 0, math.max(magnitude(a), 1) ^ b[2] }) end,
  ["Select SelectV2"] = function(_, a, b) return union({ a, b }) end,
  ["Range"] = function(a, b) return union({ a, b }) end,
  ["Fill Split"] = function(_, a) return a end,
  ["Pad"] = function(a) return union({ a, { 0, 0 } }) end,
  ["PadV2 TensorScatterUpdate"] = function(a, _, b) return union({ a, b }) end,
  ["OneHot"] = function(_, _, on, off) return union({ on, off }) end,
}) do
  for op in ops:gmatch("%S+") do
    formulas[op] = formula
  end
end

local sums = lib.set("Cumsum Prod SegmentSum Sum UnsortedSegmentSum")
local found, range_of = {}, nil
local largest_input = math.huge
-- An attribute of a placeholder, so that it holds for later passes too.
local LARGEST = "_largest_magnitude"

local function range_of_numbers(values)
  local range = { math.huge, -math.huge }
  for _, value in ipairs(values) do
    value = value == true and 1 or value or 0
    range[1], range[2] = math.min(range[1], value + 0.0), math.max(range[2], value + 0.0)
  end
  return #values > 0 and range or { 0, 0 }
end

-- Sizes, counts, and what the weights make of an input are taken to be small, and so is arithmetic on them with
-- small constants. The second result says so.
local function computed_range(x, depth)
  local node, inputs, is_count = x.node, {}, false
  local sources = lib.handed_from(x)
  if node.op:find("MatMul") and x.dtype:find("int") then
    local terms = math.max(0, table.unpack(node:input(0).shape or {}))
    return product(product(range_of(node:input(0), depth + 1), range_of(node:input(1), depth + 1)), { 0, terms + 1 })
  end
  if mixes[node.op] and not sources then
    for _, input in ipairs(node:inputs()) do
      table.insert(inputs, range_of(input, depth + 1))
      is_count = is_count or inputs[#inputs].is_count
    end
    return union(lib.append(inputs, { { 0, 0 } })), is_count
  end
  if not sources and not (formulas[node.op] or moves_first[node.op] or keeps_range[node.op] or sums[node.op]
    or node.op == "ConcatV2" or node.op == "Pack" or node.op == "AddN") then
    return { -SMALL, SMALL }, true
  end
  for position, input in ipairs(sources or node:inputs()) do
    inputs[position] = range_of(input, depth + 1)
    local is_data = position == 1 or not (moves_first[node.op] or keeps_range[node.op] or sums[node.op])
    is_count = is_count or is_data and inputs[position].is_count
  end
  if sources or node.op == "Pack" or node.op == "ConcatV2" then
    return union({ table.unpack(inputs, 1, #inputs - (node.op == "ConcatV2" and 1 or 0)) }), is_count
  elseif node.op == "AddN" then
    return product(union(inputs), { 0, #inputs }), is_count
  elseif sums[node.op] then
    local terms = node:input(0).shape and lib.product(node:input(0).shape) or -1
    local is_open = terms < 0 or node.op == "Prod"
    return product(inputs[1], { 0, is_open and SMALL or terms }),
      is_count or is_open and magnitude(inputs[1]) <= SMALL
  end
  return formulas[node.op] and formulas[node.op](table.unpack(inputs)) or inputs[1], is_count
end

local function has_large_input(node, depth)
  for _, input in ipairs(lib.handed_from(node:output(0)) or node:inputs()) do
    local range = range_of(input, depth + 1)
    if not range.is_count and magnitude(range) > (node.op == "Mul" and 2 ^ 16 or SMALL) then
      return true
    end
  end
  return node.op == "LeftShift" or node.op == "Pow"
end

local function inferred_range(x, depth)
  local node, values = x.node, x.node.op == "Const" and lib.constant_values(x) or x.values
  if values and x.dtype ~= "string" then
    return range_of_numbers(values)
  elseif node:is("placeholder") then
    local largest = math.min(node:attr(LARGEST) or math.huge, largest_input)
    return is_index(x) and { -SMALL, SMALL, is_count = true } or { -largest, largest }
  elseif counts[node.op] or x.index == 1 and (node.op == "TopKV2" or node.op == "Unique") then
    return { 0, SMALL, is_count = true }
  end
  local range, is_count = computed_range(x, depth)
  if is_count and (magnitude(range) <= SMALL or not has_large_input(node, depth)) then
    return { math.max(range[1], -SMALL), math.min(range[2], SMALL), is_count = true }
  end
  return range
end

function range_of(x, depth)
  if not found[x] then
    -- A loop comes back to it.
    found[x] = { -SMALL, SMALL, is_count = true }
    local range, limits = found[x], LIMITS[x.dtype] or { -math.huge, math.huge }
    if (depth or 0) < DEEPEST_FORMULA then
      range = inferred_range(x, depth or 0)
    end
    -- An overflow can give any value, and infinities can give NaN.
    found[x] = range[1] >= limits[1] and range[2] <= limits[2] and range or limits
  end
  return found[x]
end

local ranges = { SMALL = SMALL, DEEPEST_FORMULA = DEEPEST_FORMULA, LIMITS = LIMITS, moves_first = moves_first }

function ranges.magnitude(x) return magnitude(range_of(x)) end
function ranges.is_integer(x) return x.dtype == "int32" or x.dtype == "int64" end
function ranges.exceeds_float32(x) return ranges.is_integer(x) and ranges.magnitude(x) > SMALL end
function ranges.exceeds_int32(x) return x.dtype == "int64" and ranges.magnitude(x) > 2 ^ 31 end
function ranges.may_be_negative(x) return range_of(x)[1] < 0 end
function ranges.of(x) return table.unpack(range_of(x)) end

-- The user vouches for it. With a graph, its placeholders keep the bound.
function ranges.bound_inputs(largest, graph)
  found, largest_input = {}, largest
  for _, node in ipairs(graph and graph:nodes_that_are("placeholder") or {}) do
    node:set_attr(LARGEST, math.ceil(largest))
  end
end

lib.ranges = ranges
