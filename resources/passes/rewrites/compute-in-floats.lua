-- Each tensor of integers or booleans gets a twin of float32: its value rounded, or 0 and 1. A node is changed only
-- where such tensors end, in floats or in an output, and only if all of them before it have twins.

pass = {
  name = "compute-in-floats", title = "Compute integers and booleans as floats",
  summary = "Write integer arithmetic, comparisons, Select, ArgMax and lookups as arithmetic on float32.",
  exactness = "exact",
  models = "tensorflow",
  repairs = { "unsupported-op/integer" },
  parameters = {
    { name = "largest", kind = "number", help = "the largest magnitude that the host feeds", example = "255" },
  },
}

local ranges = lib.ranges
local MOST_ONE_HOT, LARGEST_DIVISOR, DEEPEST_BRANCH = 1 << 26, 2 ^ 20, 4
-- So many can be added up exactly.
local MOST_BYTES = 1 << 16
local SMALL_TERM = 2 ^ 16
local INTERFACE = "the host feeds and gets integers and booleans as float32"

local is_whole = lib.set("bool int8 uint8 int16 uint16 int32 int64")
local twins, formulas, twin_of = {}, {}, nil
-- The twins of the present attempt, which go if it is taken back, and what it has built that may find no use.
local fresh, spare

local function define(ops, formula)
  for op in ops:gmatch("%S+") do
    formulas[op] = formula
  end
end

local function is_exact(x) return x.dtype == "float32" or ranges.magnitude(x) <= ranges.SMALL end

local function require_exact(x)
  if not is_exact(x) then
    decline(x.name .. " may exceed 2^24, above which float32 skips integers; if the inputs are small, say so with "
      .. "--pass compute-in-floats:largest=N")
  end
end

local function exact_twin(x)
  require_exact(x)
  return twin_of(x)
end

local function rank_of(x)
  return x.rank >= 0 and x.rank or #lib.sizes(x)
end

local function size_of(x, axis)
  local size = x.shape[axis % rank_of(x) + 1]
  return size > 0 and size or lib.sizes(x, 1)
end

-- For a Reshape, which works out one size.
local function result_sizes()
  local result = this:output(0)
  if rank_of(result) > 0 and #lib.filter(result.shape, function(size) return size < 0 end) > 1 then
    lib.sizes(result)
  end
  return Constant(result.shape, "int32")
end

local function is_number(x, number)
  return x.rank == 0 and (lib.constant_values(x) or {})[1] == number
end

local function counting(from, to, step) return Cast(Range(from, to, step), "float32") end
local function negated(mask) return mask * -1 + 1 end

-- The same op on twins. Its other inputs, such as axes, stay.
local function same_op(...)
  local inputs, attrs, position = { ... }, lib.attrs(this), 1
  for _, argument in ipairs(this.graph:signature(this.op, true).inputs) do
    local is_data = argument.type_attr == "T" or argument.type_attr == "Tparams"
    for _ = 1, argument.number_attr and this:attr(argument.number_attr) or 1 do
      if is_data then
        inputs[position], attrs[argument.type_attr] = twin_of(inputs[position]), "float32"
      elseif not inputs[position].is_weight then
        decline(this.name .. " takes " .. inputs[position].name .. ", which is not constant")
      end
      position = position + 1
    end
  end
  return table.unpack(this:add(this.op, inputs, attrs).node:outputs())
end

-- These commute with rounding, so they need no range.
define("BatchToSpaceND BroadcastTo ClipByValue Concat ConcatV2 DepthToSpace ExpandDims Fill Identity Max MaxPool \z
  Maximum Min Minimum MirrorPad Pack Pad PadV2 Relu Relu6 Reshape ResizeBilinear ResizeNearestNeighbor ReverseV2 Roll \z
  Sign Slice SpaceToBatchND SpaceToDepth Split SplitV Squeeze StopGradient StridedSlice Tile Transpose Unpack", same_op)

define("ZerosLike OnesLike", function(x) return Constant(this.op == "OnesLike" and 1 or 0, "float32", lib.sizes(x)) end)

-- A consumer may multiply by the reciprocal, so the remainder corrects the quotient.
local function floor_quotient(x, y)
  local first = Floor(x / y)
  return first + Floor((x - first * y + Sign(y) * 0.5) / y)
end

local function truncated_quotient(x, y) return floor_quotient(Abs(x), Abs(y)) * Sign(x) * Sign(y) end

-- As a cast to 8 bits does.
local function wrapped(x, dtype)
  local lowest = ranges.LIMITS[dtype][1]
  return x - Floor((x - lowest) / 256) * 256
end

-- As `1 - mask`, or a sum whose terms cannot cancel. Its rounding then counts as little as that of the input.
local function keeps_leading_digits(x, y)
  if this.op == "Add" or this.op == "AddV2" or this.op == "Sub" then
    return math.min(ranges.magnitude(x), ranges.magnitude(y)) <= SMALL_TERM
  end
  return this.op == "Sum" and not ranges.may_be_negative(x) or this.op == "Neg"
    or this.op == "Mul" and is_number(y, -1)
end

local function arithmetic(compute)
  return function(...)
    local result = this:output(0)
    if ranges.exceeds_float32(result) and keeps_leading_digits(...) then
      exactness("conditional", "no sum of integers overflows, or cancels terms above 2^24")
      return compute(...)
    end
    for _, input in ipairs({ result, ... }) do
      require_exact(input)
    end
    if result.dtype == "int32" or result.dtype == "int64" then
      return compute(...)
    elseif not result.dtype:find("int8") or this.op == "MatMul"
      or not this:is("elementwise") and lib.product(lib.sizes((...))) > MOST_BYTES then
      decline(this.name .. " may overflow its " .. result.dtype)
    end
    return wrapped(compute(...), result.dtype)
  end
end

local function division(compute)
  return arithmetic(function(x, y)
    if ranges.magnitude(y) > LARGEST_DIVISOR then
      decline(this.name .. " may divide by more than 2^20")
    end
    return compute(twin_of(x), twin_of(y))
  end)
end

define("Abs Add AddN AddV2 BiasAdd Cumsum MatMul Mul Neg Square SquaredDifference Sub Sum", arithmetic(same_op))
define("FloorDiv", division(floor_quotient))
define("FloorMod", division(function(x, y) return x - floor_quotient(x, y) * y end))
define("Div TruncateDiv", division(truncated_quotient))
define("Mod TruncateMod", division(function(x, y) return x - truncated_quotient(x, y) * y end))

define("Cast", function(x)
  local dtype, twin = this:attr("DstT"), twin_of(x)
  if dtype == "bool" then
    return Abs(Sign(twin))
  elseif x.dtype == "float32" then
    return Sign(twin) * Floor(Abs(twin))
  end
  local limits, lowest, highest = ranges.LIMITS[dtype], ranges.of(x)
  if not limits or lowest >= limits[1] and highest <= limits[2] then
    return twin
  end
  require_exact(x)
  return dtype:find("int8") and wrapped(twin, dtype) or decline(this.name .. " may overflow its " .. dtype)
end)

local finite, sign_of_infinity, may_be_infinite = lib.finite, lib.sign_of_infinity, lib.may_be_infinite

-- -1, 0 or 1, as x is less than y, equal or greater.
local function order_of(x, y)
  local is_finite_test = lib.producer(x).op == "Abs" and is_number(y, math.huge)
  if x.dtype == "float32" and (lib.source(x) == lib.source(y) or is_finite_test) then
    decline(this.name .. " tests for NaN, which arithmetic cannot do")
  elseif not is_exact(x) and not is_exact(y) then
    require_exact(x)
  end
  local left, right = twin_of(x), twin_of(y)
  if may_be_infinite(x) and may_be_infinite(y) then
    return Sign(Sign(finite(left) - finite(right)) + (sign_of_infinity(left) - sign_of_infinity(right)))
  end
  return Sign(is_number(y, 0) and left or left - right)
end

define("Greater", function(x, y) return Relu(order_of(x, y)) end)
define("Less", function(x, y) return Relu(order_of(x, y) * -1) end)
define("NotEqual", function(x, y) return Abs(order_of(x, y)) end)
define("LessEqual", function(x, y) return negated(formulas.Greater(x, y)) end)
define("GreaterEqual", function(x, y) return negated(formulas.Less(x, y)) end)
define("Equal", function(x, y) return negated(formulas.NotEqual(x, y)) end)

local function keep_dims() return { keep_dims = this:attr("keep_dims") } end

define("LogicalNot", function(x) return negated(twin_of(x)) end)
define("LogicalAnd", function(x, y) return twin_of(x) * twin_of(y) end)
define("LogicalOr", function(x, y) return Sign(twin_of(x) + twin_of(y)) end)
define("Any", function(x, axes) return Sign(Sum(twin_of(x), axes, keep_dims())) end)
define("All", function(x, axes) return negated(Sign(Sum(negated(twin_of(x)), axes, keep_dims()))) end)

-- How many elements a Where selects is known without their places.
define("Shape", function(x)
  if lib.producer(x).op ~= "Where" then
    decline("the shape of " .. x.name .. " is not known; give the shapes of the model's inputs")
  end
  local mask = lib.producer(x):input(0)
  local row = Reshape(Abs(Sign(twin_of(mask))), { 1, lib.product(lib.sizes(mask)) })
  return Reshape(Pad(Sum(row, { 1 }, { keep_dims = true }), { { 0, 0 }, { 0, 1 } }) + { 0, mask.rank }, { 2 })
end)

-- Of several largest elements, the first has the highest mark.
define("ArgMax ArgMin", function(x, given)
  local axis = lib.values(given)[1] % rank_of(x)
  local size, values = size_of(x, axis), x.dtype == "float32" and finite(x) or exact_twin(x)
  local outer, inner = lib.product(x.shape, 1, axis), lib.product(x.shape, axis + 2)
  if inner ~= 1 then
    values = Transpose(Reshape(values, { math.max(outer, -1), size, math.max(inner, -1) }), { 0, 2, 1 })
  end
  local rows = Reshape(this.op == "ArgMin" and values * -1 or values, { -1, size })
  local marks = (Sign(rows - Max(rows, { 1 }, { keep_dims = true })) + 1) * counting(size, 0, -1)
  return Reshape(Max(marks, { 1 }, { keep_dims = true }) * -1 + size, result_sizes())
end)

-- `mix` weighs its operands with zeros and ones. Zero times infinity is NaN, so infinities travel apart, as signs.
-- `values` may stand in for the operands.
local function picked(mix, operands, values)
  local bounded, signs, has_infinity = {}, {}, lib.any(operands, may_be_infinite)
  for position, operand in ipairs(operands) do
    local value = values and values[position] or twin_of(operand)
    local is_finite = operand.dtype ~= "float32" or operand.is_weight and not may_be_infinite(operand)
    bounded[position] = is_finite and value or finite(value)
    signs[position] = has_infinity and sign_of_infinity(value)
  end
  lib.append(lib.append(spare, bounded), has_infinity and signs or {})
  local result = mix(table.unpack(bounded))
  return has_infinity and result / Abs(Abs(mix(table.unpack(signs))) - 1) or result
end

-- By op, the input that has to lie in a domain. 1 does.
local domains = { Acos = 1, Acosh = 1, Asin = 1, Atanh = 1, Div = 2, Log = 1, Log1p = 1, Pow = 1, RealDiv = 2,
  Rsqrt = 1, Sqrt = 1 }

-- A Select often hides NaN, as in where(x > 0, log(x), 0). This gives such an op a 1 where it is not chosen.
local function without_nan(x, mask, depth)
  local node = lib.producer(x)
  if depth == 0 or x.dtype ~= "float32" or x.is_weight or not node:is("elementwise") or node:is("select") then
    return x
  end
  local inputs, has_changed = node:inputs(), false
  for position, input in ipairs(inputs) do
    inputs[position] = without_nan(input, mask, depth - 1)
    if domains[node.op] == position and not lib.is_kept_from_zero(input) then
      local chosen = picked(function(value) return value * mask end, { input }, { inputs[position] })
      inputs[position] = chosen + negated(mask)
    end
    has_changed = has_changed or inputs[position] ~= input
  end
  return has_changed and this:add(node.op, inputs, lib.attrs(node)) or x
end

define("Select SelectV2", function(condition, x, y)
  local mask = twin_of(condition)
  if this.op == "Select" and condition.rank == 1 then
    for _ = 2, rank_of(x) do
      mask = ExpandDims(mask, -1)
    end
  end
  local other = negated(mask)
  table.insert(spare, other)
  local function mix(a, b)
    if is_number(y, 0) then
      return a * mask
    end
    return is_number(x, 0) and b * other or a * mask + b * other
  end
  return picked(mix, { x, y },
    { without_nan(twin_of(x), mask, DEEPEST_BRANCH), without_nan(twin_of(y), other, DEEPEST_BRANCH) })
end)

-- A row for each of `count` places, which is zeros for a place outside the depth.
local function one_hot(places, count, depth)
  if math.abs(count) * depth > MOST_ONE_HOT or depth > ranges.SMALL then
    decline(("%s would take a one-hot matrix of %d by %d"):format(this.name, math.abs(count), depth))
  end
  return negated(Abs(Sign(Reshape(places, { -1, 1 }) - counting(0, depth, 1))))
end

local function count_of(x, last) return lib.product(rank_of(x) > 0 and x.shape or {}, 1, last) end

define("OneHot", function(ids, given, on, off)
  local depth, axis = lib.values(given)[1], this:attr("axis") % (rank_of(ids) + 1)
  local mask = one_hot(twin_of(ids), count_of(ids), depth)
  if axis < ids.rank then
    mask = Transpose(Reshape(mask, { -1, lib.product(lib.sizes(ids), axis + 1), depth }), { 0, 2, 1 })
  end
  if not (is_number(on, 1) and is_number(off, 0)) then
    mask = picked(function(a, b) return mask * a + negated(mask) * b end, { on, off })
  end
  return Reshape(mask, result_sizes())
end)

define("Gather GatherV2", function(x, ids, given)
  if ids.is_weight then
    return same_op(table.unpack(this:inputs()))
  end
  local axis, shared = (given and lib.values(given)[1] or 0) % rank_of(x), this:attr("batch_dims") or 0
  local sizes, first = lib.sizes(x, 1), shared < 0 and shared + ids.rank or shared
  local batch, outer, size = lib.product(sizes, 1, first), lib.product(sizes, first + 1, axis), sizes[axis + 1]
  local rows = one_hot(twin_of(ids), count_of(ids), size)
  local function lookup(values)
    if axis == 0 then
      return MatMul(rows, Reshape(values, { size, lib.product(sizes, 2) }))
    end
    return BatchMatMulV2(Reshape(rows, { batch, 1, -1, size }), Reshape(values, { batch, outer, size, -1 }))
  end
  return Reshape(picked(lookup, { x }), result_sizes())
end)

-- The sum of the rows for each place.
local function scattered(places, count, values, size)
  if values.dtype ~= "float32" then
    decline(this.name .. " adds up integers")
  end
  local rows = one_hot(places, count, size)
  local function add_up(terms) return MatMul(rows, Reshape(terms, { count, -1 }), { transpose_a = true }) end
  return Reshape(lib.masked_sums(add_up, values), result_sizes())
end

define("UnsortedSegmentSum", function(x, ids, size)
  return scattered(twin_of(ids), lib.product(lib.sizes(ids)), x, lib.values(size)[1])
end)

define("ScatterNd", function(indices, values, shape)
  local sizes, depth, strides = lib.values(shape), lib.sizes(indices)[indices.rank], {}
  for axis = 1, depth do
    strides[axis] = lib.product(sizes, axis + 1, depth)
  end
  local places = MatMul(Reshape(twin_of(indices), { -1, depth }), Constant(strides, "float32", { depth, 1 }))
  return scattered(places, count_of(indices, indices.rank - 1), values, lib.product(sizes, 1, depth))
end)

local function compute(node)
  local outer = this
  if node.is_guarded then
    decline("it leaves loops and branches alone")
  elseif not formulas[node.op] then
    decline("no arithmetic on floats computes " .. node.op)
  end
  lib.beside(node)
  local results = { formulas[node.op](table.unpack(node:inputs())) }
  for position, result in ipairs(results) do
    -- A node of its own keeps the twin when another takes its place.
    results[position] = Identity(result)
    table.insert(spare, results[position])
    for _, control in ipairs(node:controls()) do
      results[position].node:add_control(control)
    end
  end
  lib.beside(outer)
  return results
end

function twin_of(x)
  if x.dtype == "float32" then
    return x
  elseif not is_whole[x.dtype] then
    decline(("%s takes %s, which float32 does not hold"):format(this.name, x.dtype or "an unknown dtype"))
  elseif x.is_weight then
    if lib.constant_values(x) and ranges.magnitude(x) >= ranges.SMALL then
      decline(x.name .. " holds 2^24 or more, where float32 begins to skip integers")
    end
    table.insert(spare, Cast(x, "float32"))
    return spare[#spare]
  end
  if not (fresh[x] or twins[x] and twins[x].node.exists) then
    if x.node.op == "Placeholder" then
      exactness("conditional", INTERFACE)
      fresh[x] = Cast(x, "float32")
    else
      for position, twin in ipairs(compute(x.node)) do
        fresh[x.node:output(position - 1)] = twin
      end
    end
  end
  return fresh[x] or twins[x]
end

local function retype_output(node)
  local x, before = node:output(0), node:inputs()
  if #node:outputs() > 1 or node.op == "Placeholder" then
    decline("the host knows the outputs of " .. node.name .. " by their names")
  end
  local twin = exact_twin(x)
  exactness("conditional", INTERFACE)
  if #x:uses() > 0 then
    x:replace_with(node:add(node.op, before, lib.attrs(node)))
  end
  node:become("Identity", { twin }, { T = "float32" })
  node.graph:sweep(before)
end

local function is_input_cast(node) return node.op == "Cast" and lib.producer(node:input(0)).op == "Placeholder" end

local function gives_whole_numbers(node) return lib.any(node:outputs(), function(x) return is_whole[x.dtype] end) end

local function takes_whole_numbers(node)
  return lib.any(node:inputs(), function(x) return is_whole[x.dtype] and not x.is_weight end)
end

local function convert(node)
  lib.beside(node)
  fresh, spare = {}, {}
  local is_done = attempt(function()
    if gives_whole_numbers(node) then
      retype_output(node)
    elseif node:output(0).dtype == "float32" then
      node:replace(Identity(compute(node)[1]))
    end
    node.graph:sweep(lib.filter(spare, function(x) return x.node.exists end))
  end)
  for x, twin in pairs(is_done and fresh or {}) do
    twins[x] = twin
  end
end

local is_seen = {}

-- Converts the nodes in which the integers and booleans of this one end.
local function convert_from(start)
  local ends = {}
  lib.search({ start }, function(node, visit)
    if is_seen[node] or #node:outputs() == 0 or node:output(0).is_weight then
      return
    end
    is_seen[node] = true
    if not gives_whole_numbers(node) then
      ends[#ends + 1] = takes_whole_numbers(node) and not is_input_cast(node) and node or nil
      return
    elseif #lib.model_outputs(node) > 0 then
      table.insert(ends, node)
    end
    for _, use in ipairs(node:uses()) do
      if use.input and is_whole[node:output(use.output).dtype] then
        visit(use.node)
      end
    end
  end)
  for _, node in ipairs(ends) do
    if node.exists then
      convert(node)
    end
  end
end

function repair(_, node)
  convert_from(node)
end

function run(graph, parameters)
  if parameters.largest then
    ranges.bound_inputs(parameters.largest, graph)
    exactness("conditional", ("no input exceeds %s in magnitude"):format(parameters.largest))
  end
  for _, node in ipairs(graph:nodes()) do
    if node.exists then
      convert_from(node)
    end
  end
end
