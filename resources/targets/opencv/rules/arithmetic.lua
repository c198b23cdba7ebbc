-- Elementwise ops, and their broadcasting.

local dims, images, importer, matrices = require "dims", require "images", require "importer", require "matrices"
local form, float_form, has_one_consumer = importer.form, importer.float_form, importer.has_one_consumer
local as_result, broadcast, flatten, count = matrices.as_result, matrices.broadcast, matrices.flatten, dims.count
local is_constant, producer, slope_of = lib.is_constant, lib.producer, require("fusions").slope_of

local operators = { Add = Add, AddV2 = Add, BiasAdd = Add, Sub = Sub, Mul = Mul, RealDiv = RealDiv }

local function is_per_channel(c, x)
  local sizes = c.shape
  return is_constant(c) and c.rank > 0 and c.rank <= x.rank and sizes[#sizes] == x.shape[x.rank]
    and count(sizes) == sizes[#sizes]
end

local function is_scalar(c, x)
  return is_constant(c) and count(c.shape) == 1 and c.rank <= x.rank
end

local function constant_last(x, y)
  if is_constant(x) then
    return y, x
  end
  return x, y
end

fault "reversed-subtraction" {
  match = function(c, x) return Constant(c) - x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV computes x - c for c - x",
  fix = function(c, x) return x * -1 + c end,
}

form "opencv-reversed-division" {
  match = function(c, x) return Constant(c) / x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV does not divide a constant by a tensor",
  help = "The fix multiplies the constant by the Reciprocal.",
  runtime_message = "Division of constant over variable",
  fix = function(c, x) return Reciprocal(x) * c end,
}

-- As in squeeze-and-excite.
local function has_gain_per_channel(image, gains)
  return image.rank == 4 and lib.equal(gains.shape, { image.shape[1], 1, 1, image.shape[4] })
end

local function is_broadcast_as_image(x) return images.can_broadcast(x.shape, this:output(0).shape) end

local function on_tensors(operator, x, y)
  if is_broadcast_as_image(x) and is_broadcast_as_image(y) then
    local wanted = this:output(0).shape
    return operator(images.broadcast(x, x.shape, wanted), images.broadcast(y, y.shape, wanted))
  end
  local wanted = dims.of_result()
  return as_result(operator(broadcast(x, wanted, wanted[1]), broadcast(y, wanted, wanted[1])))
end

local function with_constant(operator, x, constant)
  local wanted = this:output(0).shape
  local c, sizes = matrices.compacted(constant, wanted)
  local first = 1
  while first < #wanted and sizes[first] == 1 do
    first = first + 1
  end
  if first == 4 and is_broadcast_as_image(x) then
    return operator(images.broadcast(x, x.shape, wanted), Reshape(c, { sizes[4] }))
  end
  wanted = dims.of_result()
  local row = { table.unpack(wanted, first) }
  if not matrices.is_worth_computing(sizes, count(row)) then
    -- The constant becomes one row, and all axes in front of its own become the batch.
    c = Reshape(BroadcastTo(Reshape(c, { table.unpack(sizes, first) }), row), { dims.require_static(count(row)) })
    return as_result(operator(flatten(broadcast(x, wanted, wanted[1]), wanted, first), c))
  elseif is_broadcast_as_image(x) and images.can_hold_constant(sizes, wanted) then
    return operator(images.broadcast(x, x.shape, wanted), images.of_constant(c, sizes, wanted))
  end
  c, sizes = matrices.computed(c, sizes, wanted)
  return as_result(operator(broadcast(x, wanted, wanted[1]), broadcast(c, wanted, wanted[1], sizes)))
end

float_form "opencv-broadcasting" {
  ops = "Add AddV2 BiasAdd Sub Mul RealDiv",
  where = function(...)
    local x, y = constant_last(...)
    if is_constant(x) or this:attr("data_format") == "NCHW" or x.rank < 0 or y.rank < 0
      or (this.op == "Sub" or this.op == "RealDiv") and is_constant(this:input(0)) then
      return false
    elseif this:output(0).rank > 4 then
      return true
    elseif is_constant(y) then
      return not is_scalar(y, x) and not (is_per_channel(y, x) and x.rank ~= 3)
    end
    -- What is computed from constants is folded first.
    return not lib.equal(x.shape, y.shape) and not x.is_weight and not y.is_weight
      and not (this.op == "Mul" and (has_gain_per_channel(x, y) or has_gain_per_channel(y, x)))
  end,
  help = "OpenCV broadcasts only a scalar, or one value for each channel. The fix computes on images or matrices of "
    .. "equal shape.",
  fix = function(...)
    local x, y = constant_last(...)
    return (is_constant(y) and with_constant or on_tensors)(operators[this.op], x, y)
  end,
}

local function are_computed(x, y) return not is_constant(x) and not is_constant(y) end

float_form "opencv-product-of-input" {
  ops = "Mul RealDiv",
  where = function(x, y)
    return are_computed(x, y) and (producer(x).op == "Placeholder" or producer(y).op == "Placeholder")
  end,
  cause = "OpenCV can fail on a {op} that takes an input of the model",
  help = "For a product of two tensors the importer infers shapes, which fails while no layer follows an input. "
    .. "The fix multiplies each operand by 1 first.",
  fix = function(x, y) this:set_inputs({ x * 1, y * 1 }) end,
}

-- By input: the set of nodes that depend on it.
local downstream = {}

local function follows_every_input()
  for _, input in ipairs(this.graph:inputs()) do
    if not downstream[input] then
      downstream[input] = {}
      lib.search({ input }, function(node, visit)
        for _, use in ipairs(node:uses()) do
          downstream[input][use.node] = true
          visit(use.node)
        end
      end)
    end
    if not downstream[input][this] then
      return false
    end
  end
  return true
end

float_form "opencv-product-before-input" {
  ops = "Mul RealDiv",
  where = function(x, y) return are_computed(x, y) and #this.graph:inputs() > 1 and not follows_every_input() end,
  cause = "OpenCV can fail on a {op} of two tensors that comes before another input of the model",
  help = "The fix leads all inputs through one ConcatV2 and slices them apart again, so that they come first.",
  fix = function()
    -- Once they are joined, no signature could be run or chosen without the inputs of the others.
    this.graph:require_common_inputs()
    local inputs, rows, uses, first = this.graph:inputs(), {}, {}, 0
    for position, input in ipairs(inputs) do
      local x = input:output(0)
      if x.dtype ~= "float32" or importer.format_downstream(input) == "NCHW" then
        decline(input.name .. " is NCHW, or no float32")
      end
      uses[position] = x:uses()
      rows[position] = Reshape(x.rank == 4 and importer.with_layout_hint(x) or x, { 1, count(lib.sizes(x)) })
    end
    local all = ConcatV2(rows, -1)
    for position, input in ipairs(inputs) do
      local sizes = input:output(0).shape
      local own = Reshape(Slice(all, { 0, first }, { 1, count(sizes) }), sizes)
      for _, use in ipairs(uses[position]) do
        use.node:set_input(use.input, own)
      end
      first = first + count(sizes)
    end
    downstream = {}
  end,
}

-- The importer notes the shapes of only those inputs that have all their sizes, or all but the batch of an image.
local function has_noted_shape(input)
  local sizes = input:output(0).shape or {}
  return #sizes > 0 and math.min(table.unpack(sizes, #sizes == 4 and 2 or 1)) >= 0
end

local has_mixed_inputs

float_form "opencv-product-of-mixed-inputs" {
  ops = "Mul RealDiv",
  where = function(x, y)
    if has_mixed_inputs == nil then
      local inputs = this.graph:inputs()
      local noted = #lib.filter(inputs, has_noted_shape)
      has_mixed_inputs = noted > 0 and noted < #inputs
    end
    return has_mixed_inputs and are_computed(x, y)
  end,
  cause = "OpenCV fails on a {op} of two tensors where some inputs of the model have open sizes, and others have none",
  help = "Its importer works out shapes at such a product, from too few inputs. Give all shapes with `--input-shape`.",
  runtime_message = "inputs.size() == requiredOutputs",
}

local batch_sources, input_count = {}, nil

-- The input whose open batch the tensor has, as far as first operands tell.
local function batch_source(x)
  local path = {}
  local source = lib.search({ x }, function(tensor, visit)
    table.insert(path, tensor)
    if batch_sources[tensor] or tensor.node.op == "Placeholder" then
      return batch_sources[tensor] or tensor
    end
    local open = lib.filter(tensor.node:inputs(), function(input) return (input.shape or {})[1] == -1 end)[1]
    if open then
      visit(open)
    end
  end)
  for _, tensor in ipairs(path) do
    batch_sources[tensor] = source
  end
  return source
end

form "opencv-unequal-batches" {
  ops = "Add AddV2 Sub Mul RealDiv",
  where = function(x, y)
    input_count = input_count or #this.graph:inputs()
    return input_count > 1 and (x.shape or {})[1] == -1 and (y.shape or {})[1] == -1
      and batch_source(x) ~= batch_source(y)
  end,
  cause = "OpenCV does not broadcast a batch of 1, so feed the inputs of this {op} with the same batch size",
  help = "It refuses other feeds, which TensorFlow takes. For an input that always has a batch of 1, give the shapes "
    .. "of all inputs with `--input-shape`: the repair then repeats it.",
  runtime_message = "inputs[0][0] == inputs[i][0]",
  severity = "warning",
}

local has_bias = lib.set("Conv2D DepthwiseConv2dNative Conv2DBackpropInput MatMul")

float_form "opencv-bias-add" {
  ops = "BiasAdd",
  where = function(x, bias)
    if not is_constant(bias) then
      return true
    elseif has_bias[producer(x).op] then
      return not has_one_consumer(x)
    end
    return x.rank == 2
  end,
  help = "The importer merges a BiasAdd into the layer before it, which needs a constant bias and no other consumer. "
    .. "The fix writes an Add.",
  fix = function(x, bias) return x + bias end,
}

local function is_vector_constant(c) return is_constant(c) and count(c.shape) > 1 end

local function absorbs_sum(x)
  local node = producer(x)
  if node.op == "Mul" or node.op == "RealDiv" then
    return lib.any(node:inputs(), is_vector_constant)
  end
  return node.op == "MatMul"
end

local function is_fused_badly(x, other)
  return absorbs_sum(x) and not (is_per_channel(other, x) and has_one_consumer(x))
end

float_form "opencv-vector-add" {
  ops = "Add AddV2 BiasAdd Sub",
  where = function(x, c)
    if this.op ~= "Sub" then
      x, c = constant_last(x, c)
    end
    if this.op == "BiasAdd" and has_bias[producer(x).op] or this.op:find("^Add") and absorbs_sum(x) then
      return false
    end
    return not is_constant(x) and is_per_channel(c, x) and count(c.shape) > 1 and x.rank ~= 3 and x.shape[1] ~= 1
      and this:attr("data_format") ~= "NCHW"
  end,
  cause = "OpenCV adds a vector that stands alone rightly only to a batch of one",
  help = "The fix multiplies by a vector of ones first, so that the two become one Scale layer.",
  fix = function(...)
    local x, c = constant_last(...)
    return x * Constant(1, "float32", c.shape) + (this.op == "Sub" and c * -1 or c)
  end,
}

fault "fused-sum" {
  ops = "Add AddV2",
  where = function(x, y) return is_fused_badly(x, y) or absorbs_sum(y) end,
  cause = "OpenCV may take an Add behind a MatMul or a Mul for its bias",
  severity = "unknown",
  fix = function(x, y)
    if are_computed(x, y) and lib.equal(x.shape, y.shape) and x.shape[1] ~= -1 then
      return AddN({ x, y })
    end
    local first, second = is_fused_badly(x, y), is_fused_badly(y, x)
    -- In place of the sum, the importer hands on its first operand.
    if not first and not second then
      return this:set_inputs({ y, x })
    end
    this:set_inputs({ first and x * 1 or x, second and y * 1 or y })
  end,
}

float_form "opencv-add-n-constant" {
  ops = "AddN",
  where = function(...) return lib.any({ ... }, is_constant) end,
  help = "A term is a constant. The fix adds the terms one by one.",
  fix = function(sum, ...)
    for _, term in ipairs({ ... }) do
      sum = sum + term
    end
    return sum
  end,
}

float_form "opencv-clip-bounds" {
  ops = "ClipByValue",
  where = function(x, lowest, highest)
    return not (is_scalar(lowest, x) and is_scalar(highest, x) and lib.values(lowest)[1] <= lib.values(highest)[1])
  end,
  help = "The bounds have to be constant scalars, the lower one first. The fix writes a Minimum and a Maximum.",
  fix = lib.clip,
}

form "opencv-softplus-overflow" {
  ops = "Softplus",
  where = function() return not lib.is_in_mish(this) end,
  cause = "OpenCV's Softplus is infinite above 88",
  help = "It is rewritten as max(x, 0) + log1p(exp(-|x|)). In a Mish the overflow does no harm, and it stays.",
  unsupported = true,
}

lib.fault_at_infinity(form, "opencv-relu-infinity", {
  ops = "Relu",
  where = function(x) return lib.source_of_infinity(x, -1) end,
  cause = "OpenCV's Relu makes NaN of -inf",
  help = "The fix writes Maximum(x, 0).",
  fix = function(x) return Maximum(x, 0) end,
})

rewrite "Maximum Minimum" { dtypes = floats, function(x, y)
  local is_upper = this.op == "Maximum"
  if is_constant(x) or slope_of(x, y) then
    x, y = y, x
  end
  if is_scalar(y, x) then
    return is_upper and ClipByValue(x, y, math.huge) or ClipByValue(x, -math.huge, y)
  elseif is_upper and slope_of(y, x) then
    return LeakyRelu(x, { alpha = slope_of(y, x) })
  end
  local wanted = dims.of_result()
  local function column(side)
    if #wanted == 0 or wanted[1] > 0 then
      return broadcast(side, wanted, count(wanted))
    end
    return Reshape(broadcast(side, wanted, -1), { -1, 1 })
  end
  local columns, kept = ConcatV2({ column(x), column(y) }, -1), { keep_dims = true }
  return as_result(is_upper and Max(columns, { 1 }, kept) or Max(columns * -1, { 1 }, kept) * -1)
end }
