-- Arithmetic that OpenVINO takes for a layer of its own, and then fails on or computes differently.

local form = lib.fault_group("openvino-form")

local scales = lib.set("Add AddV2 Maximum Pow Reciprocal Rsqrt Sqrt")

-- The reduction that a tensor is a root, a power or a shift of.
local function upstream_reduction(x)
  local node = lib.producer(x)
  for _ = 1, 4 do
    if not scales[node.op] then
      break
    end
    local first = lib.producer(node:input(0))
    if first.op == "Const" and node:input(1) then
      node = lib.producer(node:input(1))
    else
      node = first
    end
  end
  return (node.op == "Mean" or node.op == "Sum" or node.op == "Max") and node
end

local function is_centred(x)
  local difference = lib.producer(x)
  return difference.op == "Sub" and lib.producer(difference:input(1)).op == "Mean"
end

-- The node that squares the centred values of a norm, if this divides by their root mean.
local function square_of_norm(x, y)
  local is_quotient = this.op == "Div" or this.op == "RealDiv"
  if is_quotient and not is_centred(x) or this.op == "Pow" and (y.values or {})[1] ~= -1 then
    return nil
  end
  local variance = upstream_reduction(is_quotient and y or x)
  if not variance or variance.op ~= "Mean" then
    return nil
  end
  local square = lib.producer(variance:input(0))
  local squares = square.op == "Square" or square.op == "Pow" and (square:input(1).values or {})[1] == 2
    or square.op == "Mul" and lib.source(square:input(0)) == lib.source(square:input(1))
  return squares and is_centred(square:input(0)) and square
end

form "openvino-norm-fusion" {
  ops = "Div Pow RealDiv Reciprocal",
  where = square_of_norm,
  cause = "OpenVINO fails to fuse a norm that divides by the standard deviation",
  help = "The fix squares the centred values with a SquaredDifference.",
  runtime_message = "MVNFusionWithoutConstants",
  severity = "unknown",
  fix = function(x, y)
    local square = square_of_norm(x, y)
    if square then
      local difference, former = lib.producer(square:input(0)), square:inputs()
      square:become("SquaredDifference", difference:inputs(), { T = square:attr("T") })
      this.graph:sweep(former)
    end
  end,
}

-- Broadcasting puts the axis that a reduction has dropped in front, and a fused softmax or norm puts it back in place.
local function lacks_inner_axis(x, other)
  local reduction = x.rank > 0 and x.rank < other.rank and upstream_reduction(x)
  if not reduction or reduction:attr("keep_dims") or reduction:input(0).rank ~= other.rank then
    return false
  end
  local axes = reduction:input(1).values or {}
  return lib.any(axes, function(axis) return axis % other.rank >= #axes end)
end

form "openvino-dropped-axis-fusion" {
  ops = "Div Mul RealDiv Sub",
  beside = "Max Mean Sum",
  where = function(x, y) return lacks_inner_axis(y, x) or lacks_inner_axis(x, y) end,
  cause = "OpenVINO can fuse a reduction without keep_dims as if it had kept its axis",
  help = "The fix adds the leading axes that broadcasting implies, so that nothing is fused.",
  severity = "unknown",
  fix = function(x, y)
    local slot, lower = x.rank < y.rank and 0 or 1, x.rank < y.rank and x or y
    for _ = 1, math.abs(x.rank - y.rank) do
      lower = ExpandDims(lower, 0)
    end
    this:set_input(slot, lower)
  end,
}

local GELU_CONSTANTS = { math.sqrt(2 / math.pi), 0.044715 }

-- Whether it is near one of them, and not within what rounding explains.
local function is_rounded_constant(factor)
  local values = factor.values or {}
  return #values == 1 and lib.any(GELU_CONSTANTS, function(usual)
    local distance = math.abs(values[1] - usual)
    return distance > 2e-5 and distance < 0.01
  end)
end

form "openvino-gelu-fusion" {
  ops = "Tanh",
  where = function(x)
    local product = lib.producer(x)
    return x.dtype == "float32" and product.op == "Mul" and lib.any(product:inputs(), is_rounded_constant)
  end,
  cause = "OpenVINO takes a GELU with rounded constants for the usual one",
  help = "The fix writes -Tanh(-x), so that nothing is fused.",
  severity = "unknown",
  fix = function(x) return -Tanh(-x) end,
}

-- For slopes * Relu(-x): the slopes and x.
local function prelu_operands(left, right)
  for slopes, part in pairs({ [left] = right, [right] = left }) do
    local relu = lib.producer(part)
    if relu.op == "Relu" and lib.producer(relu:input(0)).op == "Neg" and lib.is_weight(slopes) then
      return slopes, lib.producer(relu:input(0)):input(0)
    end
  end
end

form "openvino-prelu-broadcast" {
  ops = "Mul",
  beside = "Neg",
  where = function(left, right)
    local _, x = prelu_operands(left, right)
    return x and x.shape and not lib.equal(x.shape, this:output(0).shape)
  end,
  cause = "OpenVINO can fuse a PReLU whose slopes have more elements than its input, and then does not broadcast it",
  help = "The fix writes Minimum(x, 0) for the negative part, so that nothing is fused.",
  severity = "unknown",
  fix = function(left, right)
    local slopes, x = prelu_operands(left, right)
    return -(slopes * Minimum(x, 0))
  end,
}

local function is_negation(node)
  return node.op == "Neg"
    or node.op == "Mul" and lib.any(node:inputs(), function(factor) return (factor.values or {})[1] == -1 end)
end

-- Relu(-x), -Relu(-x) or x - Abs(x).
local function is_negative_part(part)
  local node = lib.producer(part)
  node = node.op == "Neg" and lib.producer(node:input(0)) or node
  return node.op == "Relu" and is_negation(lib.producer(node:input(0)))
    or node.op == "Sub" and lib.producer(node:input(1)).op == "Abs"
end

local function fit_axis_one(slopes, part)
  return slopes.rank == 1 and slopes.shape[1] > 1 and part.rank > 2
    and (part.shape[2] == slopes.shape[1] or part.shape[2] < 0) and lib.is_weight(slopes) and is_negative_part(part)
end

form "openvino-prelu-axis" {
  ops = "Mul",
  beside = "Relu",
  where = function(left, right) return fit_axis_one(left, right) or fit_axis_one(right, left) end,
  cause = "OpenVINO can apply the slopes of a PReLU along axis 1, where that may be as long as the last",
  help = "The fix gives the slopes as many axes as the input has.",
  severity = "unknown",
  fix = function(left, right)
    local slot, shape = left.rank == 1 and 0 or 1, { -1 }
    for _ = 2, math.max(left.rank, right.rank) do
      table.insert(shape, 1, 1)
    end
    this:set_input(slot, Reshape(this:input(slot), shape))
  end,
}

form "openvino-number-of-higher-rank" (lib.faults.number_of_higher_rank("OpenVINO"))

local function uses_of_values(x)
  return lib.filter(lib.consumers(x), function(use) return not use.node:is("measure") end)
end

local function is_data(x) return x.depends_on_inputs and not x.is_weight end

-- Searches the tensors that are computed from these and from constants alone.
local function search_noise(starts, test)
  return lib.search(starts, function(x, visit)
    for _, use in ipairs(uses_of_values(x)) do
      if #use.node:outputs() > 0 and #lib.filter(use.node:inputs(), is_data) <= (is_data(x) and 1 or 0) then
        visit(use.node:output(0))
      end
    end
    return test(x)
  end)
end

local function is_subtracted(x)
  return lib.any(uses_of_values(x), function(use) return use.node.op == "Sub" and use.input == 1 end)
end

-- No op between the draw and its uses keeps them together, so there is no fix.
form "openvino-repeated-draw" {
  ops = "RandomUniform RandomUniformInt",
  where = function()
    local shared = {}
    search_noise({ this:output(0) }, function(x) shared[#shared + 1] = #uses_of_values(x) > 1 and x or nil end)
    return search_noise(shared, is_subtracted)
  end,
  cause = "OpenVINO can draw a {op} anew where it is subtracted, so that its other uses see other numbers",
  help = "Have the host draw the noise, and feed it: `extract:inputs=NAME` makes it an input.",
  severity = "unknown",
}
