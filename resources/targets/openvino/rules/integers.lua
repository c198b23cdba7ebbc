-- Integers beyond what OpenVINO computes with. Its sums, differences and products of int32 are right, and wrap around.

local ranges = lib.ranges
local exceeds_float32, exceeds_int32, is_integer = ranges.exceeds_float32, ranges.exceeds_int32, ranges.is_integer
local form, wide = lib.fault_group("openvino-form"), lib.fault_group("wide-integers")

local COMPARISONS = "Equal Greater GreaterEqual Less LessEqual NotEqual"
local DIVISIONS = "Div FloorDiv FloorMod Mod TruncateDiv TruncateMod"
local IN_FLOAT32 = "BatchMatMul BatchMatMulV2 BatchMatMulV3 ClipByValue Einsum EuclideanNorm MatMul Max Mean Min PadV2 "
  .. "Pow Relu ReverseSequence Select SelectV2 Sum"
local compares = lib.set(COMPARISONS)

local cast_to = lib.cast

-- The reader inlines a call, but a branch or a loop gets its arguments cut.
local function is_input(x)
  local node = lib.producer(x)
  if node.op ~= "_Arg" then
    return node:is("placeholder")
  end
  local function calls_function(use) return use.node.is_call and (use.node:attr("f") or {}).name == node.graph.name end
  local sources = lib.handed_from(node:output(0)) or {}
  for _, source in ipairs(sources) do
    if not (lib.any(source:uses(), calls_function) and is_input(source)) then
      return false
    end
  end
  return #sources > 0
end

-- The input that the tensor only holds elements of, and the nodes that move them, the last first.
local function moved_input(x)
  local moves = {}
  x = lib.source(x)
  while ranges.moves_first[x.node.op] and x.index == 0 and #moves < ranges.DEEPEST_FORMULA do
    moves[#moves + 1], x = x.node, lib.source(x.node:input(0))
  end
  return is_input(x) and x, moves
end

-- Only a Cast that takes an input itself sees all of its 64 bits.
local function cast_at_input(x, dtype)
  local input, moves = moved_input(x)
  x = Cast(input, dtype)
  for position = #moves, 1, -1 do
    local inputs, attrs = moves[position]:inputs(), lib.attrs(moves[position])
    inputs[1], attrs[attrs.Tparams and "Tparams" or "T"] = x, dtype
    x = this:add(moves[position].op, inputs, attrs)
  end
  return x
end

local function compares_input(x, y)
  return compares[this.op] and exceeds_int32(x) and moved_input(x) and ranges.magnitude(y) < ranges.SMALL
end

local function tests_for_zero(x, y)
  return (this.op == "Equal" or this.op == "NotEqual") and ranges.magnitude(y) == 0 and x
end

local function casts_input(x)
  return this.op == "Cast" and (this:attr("DstT") == "bool" or this:attr("DstT"):find("float")) and moved_input(x)
end

local function compare_as_floats(x, y)
  local function float(side) return exceeds_int32(side) and cast_at_input(side, "float32") or Cast(side, "float32") end
  return _G[this.op](float(x), float(y))
end

local CUT = "OpenVINO cuts int64 to 32 bits"

-- A mask by `id != 0` is wrong only for multiples of 2^32.
wide "openvino-int64-zero-test" {
  ops = "Equal NotEqual",
  where = function(x, y) return compares_input(x, y) and tests_for_zero(x, y) end,
  cause = CUT .. ", and so takes a multiple of 2^32 for zero",
  help = "This is the usual mask of padding ids. The fix casts the input to float32, which sees all 64 bits, and "
    .. "compares that.",
  severity = "warning",
  fix = compare_as_floats,
}

wide "openvino-int64-comparison" {
  ops = COMPARISONS,
  where = function(x, y) return compares_input(x, y) and not tests_for_zero(x, y) or compares_input(y, x) end,
  cause = CUT .. " before it compares",
  help = "An input is compared with a small number. The fix casts the input to float32, which sees all 64 bits, and "
    .. "compares that.",
  severity = "unknown",
  fix = compare_as_floats,
}

wide "openvino-int64-cast" {
  ops = "Cast",
  where = function(x)
    return exceeds_int32(x) and casts_input(x) and (#select(2, moved_input(x)) > 0 or this:attr("DstT") == "bool")
  end,
  cause = CUT .. " before this Cast",
  help = "Only a Cast that takes an input itself sees all 64 bits. The fix moves it there.",
  severity = "unknown",
  fix = function(x) return cast_to(cast_at_input(x, "float32"), this:attr("DstT")) end,
}

local function needs_upper_bits(...)
  if this.op == "Cast" then
    -- A float that became an int64 has stopped at the end of int32, and has not kept its lower bits.
    local wraps = (this:attr("DstT"):match("int(%d+)") or "64") ~= "64"
      and not (lib.producer(...):attr("SrcT") or ""):find("float")
    return not wraps and not casts_input(...)
  elseif compares[this.op] then
    local x, y = ...
    return not (compares_input(x, y) or compares_input(y, x))
  elseif this.op == "ResizeBilinear" then
    -- It starts with a Cast to floats.
    return not is_input(...)
  end
  return this.op ~= "ReverseSequence" or exceeds_int32(...)
end

local cut_to_32_bits = lib.fault_group("wide-integers", {
  cause = CUT .. ", and nothing bounds the values at this {op}",
  repairs = { "narrow-integers" },
})

-- The lower 32 bits of a sum or a product depend on no others, so the fault shows only where those matter.
cut_to_32_bits "openvino-int64-operand" {
  ops = table.concat({ COMPARISONS, DIVISIONS, IN_FLOAT32,
    "Abs ArgMax ArgMin Bucketize Cast Maximum Minimum RightShift Sign TopKV2 Unique Where",
    "Bincount ListDiff LookupTableFindV2 MaxPool MaxPoolV2 MaxPoolWithArgmax Relu6 ResizeBilinear SegmentMax ToBool",
    "BroadcastArgs SparseFillEmptyRows UniqueWithCounts UnsortedSegmentMax" }, " "),
  only = "non-float",
  where = function(...) return lib.any({ ... }, exceeds_int32) and needs_upper_bits(...) end,
  help = "The result of this op depends on the upper 32 bits of an operand.",
}

cut_to_32_bits "openvino-int64-output" {
  ops = "*",
  only = "ends",
  where = function() return this.is_public and lib.any(lib.model_outputs(this), exceeds_int32) end,
  help = "The host gets only the lower 32 bits of this output.",
}

-- What exceeds int32 is the finding of the rules above.
local function in_float32(name)
  return function(rule)
    local where = rule.where
    rule.where = function(...) return where(...) and not lib.any({ ... }, exceeds_int32) end
    rule.cause = "OpenVINO computes {op} of integers in float32, which is wrong beyond 2^24"
    rule.only, rule.severity = "non-float", (rule.fix or rule.unsupported) and "unknown" or "error"
    return wide(name)(rule)
  end
end

local function takes_wide(...) return lib.any({ ... }, exceeds_float32) end

in_float32 "openvino-integer-comparison" {
  ops = COMPARISONS,
  where = function(x, y) return exceeds_float32(x) and exceeds_float32(y) end,
  help = "The fix compares the floats, and where those are equal the difference of the integers, which is then small.",
  fix = function(x, y)
    local roughly = Cast(x, "float32") - Cast(y, "float32")
    local is_close = Equal(roughly, 0)
    return _G[this.op](SelectV2(is_close, Cast(cast_to(x, "int32") - cast_to(y, "int32"), "float32"), roughly), 0)
  end,
}

in_float32 "openvino-integer-list-diff" {
  ops = "ListDiff",
  where = function(x, y) return exceeds_float32(x) and exceeds_float32(y) end,
  help = "The node is rewritten as comparisons, which have a fix.",
  unsupported = true,
}

-- Two rounds in floats bring the remainder within half of the divisor, and its sign says which way to round.
local function divided(x, y, rounds_down)
  local LARGEST = 2 ^ 31 - 128
  local divisor = Cast(y, "float32")
  local times = Cast(lib.clip_magnitude(Cast(x, "float32") / divisor, LARGEST), "int32")
  times = times + Cast(Floor(Cast(x - times * y, "float32") / divisor + 0.5), "int32")
  local rest = Cast(x - times * y, "float32")
  local wanted_sign = Sign(rounds_down and divisor or Cast(x, "float32"))
  return times - Cast(Cast(Less(rest * wanted_sign, 0), "float32") * wanted_sign * Sign(divisor), "int32")
end

in_float32 "openvino-integer-division" {
  ops = DIVISIONS,
  where = takes_wide,
  help = "The fix divides in floats, and corrects the quotient by the exact remainder.",
  fix = function(x, y)
    local dtype = x.dtype
    x, y = cast_to(x, "int32"), cast_to(y, "int32")
    local times = divided(x, y, this.op:find("^Floor"))
    return cast_to(this.op:find("Mod") and x - times * y or times, dtype)
  end,
}

form "openvino-negative-div" {
  ops = "Div",
  where = function(x, y)
    return is_integer(x) and lib.any({ x, y }, ranges.may_be_negative) and not takes_wide(x, y)
  end,
  cause = "OpenVINO rounds a negative quotient of integers wrongly in Div",
  help = "TensorFlow rounds it towards zero. The fix writes TruncateDiv.",
  fix = function(x, y) return TruncateDiv(x, y) end,
}

-- The upper and the lower part of each number are small enough.
local function extreme(x, axes)
  local sign = this.op == "Max" and 1 or -1
  local low = Cast(BitwiseAnd(x, 255), "float32") * sign
  local high = Cast(x - BitwiseAnd(x, 255), "float32") * sign
  local best = Max(high, axes, { keep_dims = true })
  local kept = { keep_dims = this:attr("keep_dims") }
  low = Max(SelectV2(Equal(high, best), low, Constant(-256, "float32")), axes, kept)
  return Cast(Max(high, axes, kept) * sign, "int32") + Cast(low * sign, "int32")
end

local function total(x, axes)
  for _, axis in ipairs(lib.values(axes)) do
    x = GatherV2(Cumsum(x, axis, { reverse = true }), { 0 }, axis)
  end
  return (this:attr("keep_dims") or #axes.values == 0) and x or Squeeze(x, { squeeze_dims = axes.values })
end

local function chosen(conditions, x, y)
  if this.op == "Select" and conditions.rank ~= 0 and conditions.rank ~= x.rank then
    decline(this.name .. " chooses whole rows")
  end
  return y + Cast(conditions, x.dtype) * (x - y)
end

in_float32 "openvino-integer-extreme" {
  ops = "Max Min",
  where = takes_wide,
  help = "The fix reduces the upper 24 bits and the lower 8 apart.",
  fix = function(x, axes) return cast_to(extreme(cast_to(x, "int32"), axes), x.dtype) end,
}

in_float32 "openvino-integer-sum" {
  ops = "Sum",
  where = function(x) return is_integer(x) and exceeds_float32(this:output(0)) end,
  help = "The fix takes the first element of a reversed Cumsum, which adds integers.",
  fix = total,
}

in_float32 "openvino-integer-select" {
  ops = "Select SelectV2",
  where = takes_wide,
  help = "The fix computes y + condition * (x - y).",
  fix = chosen,
}

in_float32 "openvino-integer-relu" {
  ops = "Relu",
  where = takes_wide,
  help = "The fix writes Maximum(x, 0).",
  fix = function(x) return Maximum(x, 0) end,
}

in_float32 "openvino-integer-clip" {
  ops = "ClipByValue",
  where = takes_wide,
  help = "The fix writes a Minimum and a Maximum.",
  fix = lib.clip,
}

in_float32 "openvino-integer-pad" {
  ops = "PadV2",
  where = takes_wide,
  help = "The fix subtracts the value, pads with zeros, and adds it again.",
  fix = function(x, paddings, value) return Pad(x - value, paddings) + value end,
}

local function gives_or_takes_wide(...) return takes_wide(this:output(0), ...) end

in_float32 "openvino-integer-reverse-sequence" {
  ops = "ResizeNearestNeighbor ReverseSequence ReverseV2",
  where = function(x) return exceeds_float32(x) end,
  help = "The fix moves the upper 24 bits and the lower 8 apart.",
  fix = function(x, how)
    local attrs = lib.attrs(this)
    attrs.T = "float32"
    local function moved(part) return Cast(this:add(this.op, { Cast(part, "float32"), how }, attrs), x.dtype) end
    return moved(x - BitwiseAnd(x, 255)) + moved(BitwiseAnd(x, 255))
  end,
}

-- From an exponent of 32 on, every base but 0, 1 and -1 overflows.
in_float32 "openvino-integer-pow" {
  ops = "Pow",
  where = gives_or_takes_wide,
  help = "The fix squares and multiplies.",
  fix = function(x, exponent)
    local power = 1
    exponent = Minimum(exponent, 30 + BitwiseAnd(exponent, 1))
    for bit = 0, 4 do
      if bit > 0 then
        x = x * x
      end
      power = (Sign(BitwiseAnd(exponent, 1 << bit)) * (x - 1) + 1) * power
    end
    return power
  end,
}

in_float32 "openvino-integer-matmul" {
  ops = "BatchMatMul BatchMatMulV2 BatchMatMulV3 MatMul",
  where = gives_or_takes_wide,
  help = "The fix writes it as Mul and Sum.",
  fix = function(a, b)
    if this:attr("transpose_a") or this:attr("adj_x") then
      a = lib.swap_last_axes(a, a.rank)
    end
    a = ExpandDims(a, -2)
    if not (this:attr("transpose_b") or this:attr("adj_y")) then
      b = lib.swap_last_axes(b, b.rank)
    end
    return Sum(a * ExpandDims(b, -3), { -1 })
  end,
}

-- The sum itself could overflow, where TensorFlow's does not. Its quotients and remainders cannot.
in_float32 "openvino-integer-mean" {
  ops = "Mean",
  where = function(x) return exceeds_float32(x) end,
  help = "The fix adds up the quotients and the remainders by the count.",
  fix = function(x, axes)
    local kept = { keep_dims = this:attr("keep_dims") }
    local count = Cast(Prod(GatherV2(Shape(x), Reshape(axes, { -1 }) % Rank(x), 0), { 0 }), x.dtype)
    local rest = Sum(x % count, axes, kept)
    local below = Sum(x // count, axes, kept) + rest // count
    return below + Cast(Less(below, 0) & Greater(rest % count, 0), x.dtype)
  end,
}

in_float32 "openvino-integer-einsum" {
  ops = "Einsum EuclideanNorm MaxPool MaxPoolV2",
  where = gives_or_takes_wide,
  help = "There is no fix. Export it with MatMul, Mul, Max and Sum, which have one.",
}

in_float32 "openvino-integer-clamp" {
  ops = "Maximum Minimum",
  where = function(x, y)
    local opposite = this.op == "Maximum" and "Minimum" or "Maximum"
    return (lib.producer(x).op == opposite or lib.producer(y).op == opposite) and takes_wide(this:output(0))
  end,
  help = "OpenVINO fuses a Maximum and a Minimum into one Clamp. The fix inverts the bits around this one, which "
    .. "keeps them apart.",
  fix = function(x, y) return Invert((this.op == "Maximum" and Minimum or Maximum)(Invert(x), Invert(y))) end,
}

local function last_bit(x) return tonumber(x.dtype:match("%d+")) - 1 end

form "openvino-shift-count" {
  ops = "LeftShift RightShift",
  where = function(_, count)
    local lowest, highest = ranges.of(count)
    return count.dtype ~= nil and (lowest < 0 or highest > last_bit(count))
  end,
  cause = "OpenVINO wraps the count of a {op} around, where TensorFlow clamps it",
  help = "The count may be negative, or as large as the number of bits. The fix clamps it first.",
  severity = "unknown",
  fix = function(x, count)
    return this:add(this.op, { x, Cast(lib.clip(Cast(count, "float32"), 0, last_bit(count)), count.dtype) },
      lib.attrs(this))
  end,
}

return { is_input = is_input }
