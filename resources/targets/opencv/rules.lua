-- OpenCV holds a tensor of four axes as NCHW, and others as they are. Its importer guesses which is which from the
-- data_format of nearby nodes. These rules vouch for a few forms, and spell all else in them, mostly through matrices.

pass = {
  title = "Rewrite forms for OpenCV",
  summary = "Rewrite the forms that OpenCV refuses or computes wrongly, or that it is not known to take.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
}

local MOST_PIECES, MOST_PRODUCTS = 1024, 1 << 25
local TO_LAST, TO_FIRST = { 0, 2, 3, 1 }, { 0, 3, 1, 2 }

local function producer(x) return lib.source(x).node end
local function is_constant(x) return producer(x).op == "Const" end
local function rank(x) return x.shape and #x.shape or -1 end
local function equal(left, right) return left and right and table.concat(left, ",") == table.concat(right, ",") end
local function count(sizes, first, last) return sizes and math.max(lib.product(sizes, first, last), -1) or -1 end
local function ints(values) return Constant(values, "int32") end

local function with(sizes, axis, size)
  local changed = { table.unpack(sizes) }
  changed[axis] = size
  return changed
end

-- The batch may stay open, since a Reshape works out one size.
local function sizes_of(x)
  local sizes = x.shape
  return sizes and (sizes[1] or 1) ~= 0 and math.min(1, table.unpack(sizes, 2)) == 1 and sizes or lib.sizes(x, 1)
end

local function known(size)
  return size > 0 and size or decline(this.name .. " needs the batch size; give the shapes of the model's inputs")
end

local function result_sizes() return sizes_of(this:output(0)) end
local function as_result(x) return Reshape(x, ints(result_sizes())) end
local function axis_of(given, sizes) return given % #sizes + 1 end

local function around(x, sizes, axis)
  return Reshape(x, { count(sizes, 1, axis - 1), count(sizes, axis) })
end

-- The elements at these indices of one axis, as a matrix.
local function pick(x, sizes, axis, indices)
  local rows, inner, pieces, first = around(x, sizes, axis), count(sizes, axis + 1), {}, 1
  for at, index in ipairs(indices) do
    if indices[at + 1] ~= index + 1 then
      pieces[#pieces + 1] = Slice(rows, { 0, indices[first] * inner }, { -1, (at - first + 1) * inner })
      first = at + 1
    end
  end
  if #pieces > MOST_PIECES or #pieces == 0 then
    decline(("%s would take %d slices"):format(this.name, #pieces))
  end
  return #pieces == 1 and pieces[1] or ConcatV2(pieces, -1), with(sizes, axis, #indices)
end

local function range(first, length, step)
  local indices = {}
  for at = 1, length do
    indices[at] = first + (at - 1) * (step or 1)
  end
  return indices
end

local function repeated(x, sizes, axis, times)
  local rows = around(x, sizes, axis)
  if count(sizes, axis) == 1 then
    return MatMul(rows, Constant(1, "float32", { 1, times }))
  end
  local pieces = {}
  while times > 0 do
    pieces[#pieces + 1] = times % 2 == 1 and rows or nil
    times = times // 2
    rows = times > 0 and ConcatV2({ rows, rows }, -1)
  end
  return #pieces == 1 and pieces[1] or ConcatV2(pieces, -1)
end

local function aligned(sizes, wanted)
  return table.move(sizes, 1, #sizes, #wanted - #sizes + 1, range(1, #wanted, 0))
end

-- Broadcasts to a matrix with that many rows.
local function spread(x, wanted, rows)
  local sizes = aligned(sizes_of(x), wanted)
  if is_constant(x) then
    return Reshape(BroadcastTo(x, with(wanted, 1, known(wanted[1]))), { rows, count(wanted) // rows })
  end
  for axis = #wanted, 1, -1 do
    if sizes[axis] ~= wanted[axis] then
      x, sizes = repeated(x, sizes, axis, known(wanted[axis])), with(sizes, axis, wanted[axis])
    end
  end
  return Reshape(x, rows == 1 and { 1, count(wanted) } or { rows, rows == wanted[1] and count(wanted, 2) or 1 })
end

-- Other dtypes are the finding of unsupported-op.
local function on_floats(where)
  return function(...) return (this:attr("T") or "float32") == "float32" and where(...) end
end

local function form(ops, where, fix, cause)
  fault "opencv-form" { ops = ops, where = on_floats(where), fix = fix, severity = "unknown",
    cause = cause or "OpenCV takes only some forms of {op}, and this is not known to be one" }
end

local function layout(ops, what, where, fix)
  fault "opencv-layout" { ops = ops, where = on_floats(where), fix = fix, severity = "unknown",
    cause = "OpenCV may mistake NHWC for NCHW at " .. what }
end

-- The graph as a whole

fault "computed-shape" { ops = "Shape", cause = "OpenCV does not compute shapes", repairs = { "fold-weights" } }

-- Freezing in TensorFlow 2 has the outputs wait for a NoOp, and that for the weights.
local function waits_for_weights(node)
  for _, control in ipairs(node:controls()) do
    local is_weight = #control:outputs() > 0 and is_constant(control:output(0))
    if not is_weight and not (control.op == "NoOp" and waits_for_weights(control)) then
      return false
    end
  end
  return #node:controls() > 0 and (node.op == "NoOp" or node.op == "Identity" and node.is_public)
end

fault "opencv-form" {
  ops = "NoOp",
  where = function() return #this:controls() == 0 end,
  cause = "OpenCV refuses a NoOp without inputs",
  runtime_message = "node.input_size() > 0 in function 'removePhaseSwitches'",
  condition = "the host runs no NoOp by its name",
  fix = function()
    for _, use in ipairs(this:uses()) do
      use.node:remove_control(this)
    end
    this.graph:remove(this)
  end,
}

fault "control-input" {
  ops = "*",
  where = function() return #this:controls() > 0 and not waits_for_weights(this) end,
  cause = "OpenCV takes a control input for data",
  severity = "unknown",
  fix = function()
    local controls = this:controls()
    if this.is_guarded or this.follows_effect then
      decline(this.name .. " has to wait for an effect, a branch or a loop")
    end
    for _, control in ipairs(controls) do
      this:remove_control(control)
    end
    this.graph:sweep(controls)
  end,
}

fault "opencv-form" {
  ops = "Placeholder",
  where = function() return #this:uses() == 0 end,
  cause = "OpenCV may want a blob for a placeholder that nothing takes",
  severity = "unknown",
  repairs = { "drop-unused-inputs" },
}

fault "opencv-form" {
  ops = "Placeholder",
  where = function()
    local uses = lib.takers(this:output(0))
    for _, use in ipairs(uses) do
      if use.node.op ~= "Cast" or use.node:attr("DstT") ~= "float32" then
        return false
      end
    end
    return #uses > 0 and this:attr("dtype") ~= "float32"
  end,
  cause = "OpenCV takes its inputs as float32, and has no Cast",
  condition = "the host feeds float32, as every blob of OpenCV is",
  fix = function()
    for _, use in ipairs((lib.takers(this:output(0)))) do
      use.node:become("Identity", { this }, { T = "float32" })
    end
    this.graph:sweep(this.graph:nodes("Identity"))
    this:set_attr("dtype", "float32")
  end,
}

form("*", function()
  local result = #this:outputs() > 0 and this:output(0)
  return result and result.dtype == "float32" and not is_constant(result) and this.op ~= "Identity"
    and (rank(result) < 2 or rank(result) > 4)
end, nil, "OpenCV is known to take only tensors of two, three or four axes")

form("Const Identity", function(x)
  return (this.is_public or x and #this:uses() == 0) and is_constant(this:output(0))
end, nil, "OpenCV makes no layer for an output that is a constant")

form("Const", function()
  local value = this:output(0)
  return value.stored and value.stored < lib.product(value.shape) and value.dtype ~= "string"
end, function()
  -- The first writes a zero for none, and the second repeats it.
  this.graph:spell_out(this)
  this.graph:spell_out(this)
end, "OpenCV does not repeat the last value of a Const")

form("Reshape Transpose Pad MirrorPad", function(_, given) return given.dtype == "int64" end, function(_, given)
  this:become(this.op, { this:input(0), Constant(lib.values(given), "int32", given.shape) })
  for _, name in ipairs({ "Tshape", "Tperm", "Tpaddings" }) do
    this:set_attr(name, nil)
  end
  this.graph:sweep({ given })
end, "OpenCV reads sizes and axes only as int32")

local expected_attributes = { "data_format", "alpha", "beta", "bias", "depth_radius", "epsilon", "is_training" }

local function absent_default()
  local written = lib.attrs(this)
  for _, name in ipairs(expected_attributes) do
    if written[name] == nil and this:attr(name) ~= nil then
      return name
    end
  end
end

form("AvgPool BiasAdd Conv2D Conv2DBackpropInput DepthwiseConv2dNative FusedBatchNorm FusedBatchNormV3 LRN LeakyRelu "
  .. "MaxPool", absent_default, function()
  for name in absent_default do
    this:set_attr(name, this:attr(name))
  end
end, "OpenCV does not know the defaults of attributes")

-- Layout

local function marked(image)
  return MaxPool(image, { ksize = { 1, 1, 1, 1 }, strides = { 1, 1, 1, 1 }, padding = "VALID", data_format = "NHWC" })
end

local function transposes_by(node, order)
  return node.op == "Transpose" and equal(node:input(1).values, order)
end

-- Only a data_format tells the importer of an NCHW input.
local function marked_channels_first(image)
  local function all(value) return Constant(value, "float32", { known(image.shape[2]) }) end
  local attrs = { data_format = "NCHW", is_training = false, epsilon = 0 }
  return (FusedBatchNorm(image, all(1), all(0), all(0), all(1), attrs))
end

local function marks_channels_first(node)
  return node.op == "FusedBatchNorm" and node:attr("epsilon") == 0 and node:attr("data_format") == "NCHW"
    and producer(node:input(0)).op == "Placeholder"
end

local function format_behind(input)
  local open, seen, sizes = { input }, {}, input:output(0).shape or {}
  for _, node in ipairs(open) do
    local may_be_planes = #sizes == 4 and sizes[2] < math.min(sizes[3], sizes[4])
    if node:attr("data_format") or may_be_planes and transposes_by(node, TO_LAST) then
      return node:attr("data_format") or "NCHW"
    end
    for _, use in ipairs(node:uses()) do
      if not seen[use.node] and (rank(input:output(0)) ~= 4 or use.input and rank(use.node:input(use.input)) == 4) then
        seen[use.node], open[#open + 1] = true, use.node
      end
    end
  end
end

fault "opencv-layout" {
  ops = "*",
  where = function() return this:attr("data_format") == "NCHW" and not marks_channels_first(this) end,
  cause = "OpenCV follows only some ops on NCHW tensors",
  severity = "unknown",
  repairs = { "channels-last" },
}

layout("Placeholder", "an input whose data_format it cannot tell", function()
  local uses, format = lib.takers(this:output(0)), format_behind(this)
  return rank(this:output(0)) == 4 and #uses > 0 and format ~= "NHWC"
    and not (#uses == 1 and marks_channels_first(uses[1].node))
end, function()
  local input, uses, is_first = this:output(0), this:uses(), format_behind(this)
  local image = is_first and Transpose(Transpose(marked_channels_first(input), TO_LAST), TO_FIRST) or marked(input)
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, image)
  end
end)

-- Whether the importer is sure to take the tensor as it lies.
local function is_plain(x, may_be_unmarked)
  local node = producer(x)
  if node.op == "Placeholder" then
    return not format_behind(node)
  elseif node.op == "Transpose" or node.op == "Reshape" and rank(x) ~= 2 then
    return may_be_unmarked and rank(node:input(0)) ~= 4
  end
  return rank(x) == 2 and lib.set("MatMul Reshape Squeeze Mean Sum Max")[node.op]
    or lib.set("BiasAdd Add AddV2")[node.op] and producer(node:input(0)).op == "MatMul"
    or #node:inputs() == 1 and is_plain(node:input(0))
end

local function takes_only(ops)
  local uses, is_public = lib.takers(this:output(0))
  for _, use in ipairs(uses) do
    if not ops(use.node) then
      return false
    end
  end
  return not is_public
end

layout("Reshape", "a Reshape of a Reshape", function(x)
  return producer(x).op == "Reshape" and not is_constant(producer(x):input(0))
end, function(x) return as_result(producer(x):input(0)) end)

local function reshapes(node) return node.op == "Reshape" end

local function is_last_reshape(x)
  return producer(x).op ~= "Reshape" and not is_constant(x) and not takes_only(reshapes)
end

layout("Reshape", "a Reshape of a tensor that is no image", function(x)
  return is_last_reshape(x) and rank(x) < 4 and not is_plain(x, true)
end, function(x) this:set_input(0, Transpose(x, range(0, #sizes_of(x)))) end)

-- It takes a shape that starts with two ones for NCHW, and moves nothing.
layout("Reshape", "a Reshape to an image of one row", function(x, given)
  local wanted, sizes = given.values or {}, this:output(0).shape or {}
  return is_last_reshape(x) and #wanted == 4 and math.abs(wanted[1] * wanted[2]) == 1
    and not (sizes[2] == 1 and (sizes[3] == 1 or sizes[4] == 1))
end, function(x)
  local sizes = result_sizes()
  if sizes[2] > 1 then
    return as_result(x)
  end
  return Slice(Reshape(repeated(x, sizes, 2, 2), with(sizes, 2, 2)), { 0, 0, 0, 0 }, { -1, 1, -1, -1 })
end)

-- It makes an image only of another image, or with a single pixel.
layout("Reshape", "a Reshape that makes an image", function(x, given)
  local wanted = given.values or {}
  return is_last_reshape(x) and #wanted == 4 and rank(x) ~= 4 and math.abs(wanted[1] * wanted[2]) ~= 1
end, function(x) return as_result(marked(Reshape(x, { -1, 1, 1, count(result_sizes(), 2) }))) end)

layout("Reshape", "the ops behind a Reshape", function(x)
  return is_last_reshape(x) and rank(this:output(0)) == 4
    and not takes_only(function(node) return reshapes(node) or node:attr("data_format") end)
end, function(x, sizes) return marked(Reshape(x, sizes)) end)

layout("Transpose", "two Transpose nodes that cancel", function(x, order)
  return transposes_by(this, TO_LAST) and transposes_by(producer(x), TO_FIRST) and order
end, function(x) return producer(x):input(0) end)

-- Each round turns the axes behind the finished ones until the next is in front.
layout("Transpose", "a Transpose of four or more axes", function(x, order)
  local uses = lib.takers(this:output(0))
  if rank(x) < 4 or is_constant(x) or transposes_by(this, TO_LAST) and (marks_channels_first(producer(x))
    or transposes_by(producer(x), TO_FIRST)) then
    return false
  end
  for _, use in ipairs(transposes_by(this, TO_FIRST) and uses or {}) do
    if not transposes_by(use.node, TO_LAST) then
      return true
    end
  end
  return not transposes_by(this, TO_FIRST) and order
end, function(x, order)
  local sizes, axes = sizes_of(x), range(0, rank(x))
  for place, wanted in ipairs(lib.values(order)) do
    local found = place
    while axes[found] ~= wanted % #axes do
      found = found + 1
    end
    if count(sizes, place, found - 1) ~= 1 and count(sizes, found) ~= 1 then
      x = Transpose(Reshape(x, { count(sizes, 1, place - 1), count(sizes, place, found - 1), count(sizes, found) }),
        { 0, 2, 1 })
    end
    for _ = place, found - 1 do
      table.insert(axes, table.remove(axes, place))
      table.insert(sizes, table.remove(sizes, place))
    end
  end
  return as_result(x)
end)

-- Arithmetic

local operators = { Add = Add, AddV2 = Add, BiasAdd = Add, Sub = Sub, Mul = Mul, RealDiv = RealDiv }
local ARITHMETIC = "Add AddV2 BiasAdd Sub Mul RealDiv"

local function is_per_channel(c, x)
  local sizes = c.shape
  return is_constant(c) and rank(c) > 0 and rank(c) <= rank(x) and sizes[#sizes] == x.shape[rank(x)]
    and count(sizes) == sizes[#sizes]
end

local function is_scalar(c, x)
  return is_constant(c) and count(c.shape) == 1 and rank(c) <= rank(x)
end

fault "reversed-subtraction" {
  match = function(c, x) return Constant(c) - x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV computes x - c for c - x",
  fix = function(c, x) return x * -1 + c end,
}

fault "opencv-form" {
  match = function(c, x) return Constant(c) / x end,
  where = function(_, x) return not is_constant(x) end,
  cause = "OpenCV does not divide a constant by a tensor",
  runtime_message = "Division of constant over variable",
  fix = function(c, x) return Reciprocal(x) * c end,
}

local function needs_broadcast(x, y)
  if is_constant(x) then
    x, y = y, x
  end
  if is_constant(x) or this:attr("data_format") == "NCHW" or rank(x) < 0 or rank(y) < 0
    or (this.op == "Sub" or this.op == "RealDiv") and is_constant(this:input(0)) then
    return false
  elseif rank(this:output(0)) > 4 then
    return true
  elseif is_constant(y) then
    return not is_scalar(y, x) and not (is_per_channel(y, x) and rank(x) ~= 3)
  end
  local function excites(image, gains)
    return rank(image) == 4 and equal(gains.shape, { image.shape[1], 1, 1, image.shape[4] })
  end
  return not equal(x.shape, y.shape) and not (this.op == "Mul" and (excites(x, y) or excites(y, x)))
end

form(ARITHMETIC, needs_broadcast, function(x, y)
  local wanted, operator = result_sizes(), operators[this.op]
  if is_constant(x) then
    x, y = y, x
  end
  if not is_constant(y) then
    return as_result(operator(spread(x, wanted, wanted[1]), spread(y, wanted, wanted[1])))
  end
  -- The constant becomes one row, and all axes in front of its own become the batch.
  local sizes, first = aligned(y.shape, wanted), 1
  while first < #wanted and sizes[first] == 1 do
    first = first + 1
  end
  local row = { table.unpack(wanted, first) }
  y = Reshape(BroadcastTo(Reshape(y, { table.unpack(sizes, first) }), row), { known(count(row)) })
  return as_result(operator(around(spread(x, wanted, wanted[1]), wanted, first), y))
end)

local function multiplies_tensors(x, y) return not is_constant(x) and not is_constant(y) end

-- For such a product the importer infers shapes, which fails while an input has no layer behind it.
form("Mul RealDiv", function(x, y)
  return multiplies_tensors(x, y) and (producer(x).op == "Placeholder" or producer(y).op == "Placeholder")
end, function(x, y) this:set_inputs({ x * 1, y * 1 }) end, "OpenCV can fail on a {op} that takes an input of the model")

local behind_input = {}

local function follows_every_input()
  for _, input in ipairs(this.graph:inputs()) do
    if not behind_input[input] then
      local open = { input }
      behind_input[input] = {}
      for _, node in ipairs(open) do
        for _, use in ipairs(node:uses()) do
          open[#open + 1] = not behind_input[input][use.node] and use.node or nil
          behind_input[input][use.node] = true
        end
      end
    end
    if not behind_input[input][this] then
      return false
    end
  end
  return true
end

form("Mul RealDiv", function(x, y)
  return multiplies_tensors(x, y) and #this.graph:inputs() > 1 and not follows_every_input()
end, function()
  -- All inputs go through one Concat, and so come first.
  local inputs, rows, uses, first = this.graph:inputs(), {}, {}, 0
  for position, input in ipairs(inputs) do
    local x = input:output(0)
    if x.dtype ~= "float32" or format_behind(input) == "NCHW" then
      decline(input.name .. " is NCHW, or no float32")
    end
    uses[position] = x:uses()
    rows[position] = Reshape(rank(x) == 4 and marked(x) or x, { 1, count(lib.sizes(x)) })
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
  behind_input = {}
end, "OpenCV can fail on a {op} of two tensors that comes before another input of the model")

local function is_alone_behind(x)
  local uses, is_public = lib.takers(lib.source(x))
  return #uses == 1 and not is_public
end

local convolutions = lib.set("Conv2D DepthwiseConv2dNative Conv2DBackpropInput")

form("BiasAdd", function(x, bias)
  local op = producer(x).op
  if not is_constant(bias) or convolutions[op] or op == "MatMul" then
    return not (is_constant(bias) and is_alone_behind(x))
  end
  return rank(x) == 2
end, function(x, bias) return x + bias end)

local function takes_bias(x)
  local node = producer(x)
  for _, factor in ipairs((node.op == "Mul" or node.op == "RealDiv") and node:inputs() or {}) do
    if is_constant(factor) and count(factor.shape) > 1 then
      return true
    end
  end
  return node.op == "MatMul"
end

local function is_fused_badly(x, other)
  return takes_bias(x) and not (is_per_channel(other, x) and is_alone_behind(x))
end

form("Add AddV2 BiasAdd Sub", function(x, c)
  if is_constant(x) and this.op ~= "Sub" then
    x, c = c, x
  end
  local op = producer(x).op
  local is_fused = this.op == "BiasAdd" and (convolutions[op] or op == "MatMul")
    or this.op:find("^Add") and takes_bias(x)
  return not is_fused and not is_constant(x) and is_per_channel(c, x) and count(c.shape) > 1 and rank(x) ~= 3
    and x.shape[1] ~= 1 and this:attr("data_format") ~= "NCHW"
end, function(x, c)
  if is_constant(x) then
    x, c = c, x
  end
  return x * Constant(1, "float32", c.shape) + (this.op == "Sub" and c * -1 or c)
end, "OpenCV adds a vector that stands alone rightly only to a batch of one")

fault "fused-sum" {
  ops = "Add AddV2",
  where = function(x, y) return is_fused_badly(x, y) or is_fused_badly(y, x) end,
  cause = "OpenCV may take an Add behind a MatMul or a Mul for its bias",
  severity = "unknown",
  fix = function(x, y)
    local first, second = is_fused_badly(x, y), is_fused_badly(y, x)
    this:set_inputs({ first and x * 1 or x, second and y * 1 or y })
  end,
}

form("AddN", function(...)
  for _, term in ipairs({ ... }) do
    if is_constant(term) then
      return true
    end
  end
end, function(sum, ...)
  for _, term in ipairs({ ... }) do
    sum = sum + term
  end
  return sum
end)

form("ClipByValue", function(x, lowest, highest) return not (is_scalar(lowest, x) and is_scalar(highest, x)) end,
  function(x, lowest, highest) return -Maximum(-Maximum(x, lowest), -highest) end)

form("Abs Elu Erf Exp LeakyRelu Log Reciprocal Relu Relu6 Selu Sigmoid Softplus Sqrt Square Tanh",
  function(x) return rank(x) > 4 and not is_constant(x) end,
  function(x) return as_result(this:add(this.op, { around(x, sizes_of(x), 2) }, lib.attrs(this))) end)

rewrite "Select SelectV2" { condition = "neither choice holds NaN or infinity", function(conditions, x, y)
  if not is_constant(conditions) or this.op == "Select" and rank(conditions) ~= rank(x) then
    decline(this.name .. " chooses by the data, and OpenCV has no booleans")
  end
  local mask = Cast(conditions, "float32")
  return x * mask + y * (mask * -1 + 1)
end }

rewrite "Neg" { function(x) return x * -1 end }
rewrite "ZerosLike OnesLike" { function(x)
  return Constant(this.op == "OnesLike" and 1 or 0, x.dtype, lib.sizes(x))
end }
rewrite "DivNoNan" { function(x, y)
  for _, divisor in ipairs(is_constant(y) and producer(y):attr("value").values or { 0 }) do
    if divisor == 0 then
      decline(this.name .. " may divide by zero, and OpenCV has no booleans")
    end
  end
  return x / y
end }
rewrite "Rsqrt" { function(x) return Reciprocal(Sqrt(x)) end }
rewrite "SquaredDifference" { function(x, y) return Square(x - y) end }
rewrite "Log1p" { function(x) return Log(x + 1) end }
rewrite "Erfc" { function(x) return Erf(x) * -1 + 1 end }
rewrite "Div" { dtypes = floats, becomes = "RealDiv" }
rewrite "FusedBatchNormV2" { becomes = "FusedBatchNormV3" }
rewrite "StopGradient" { function(x) return x end }

rewrite "Pow" { function(x, exponent)
  local power = is_scalar(exponent, x) and lib.values(exponent)[1]
  if power == 0.5 or power == -0.5 then
    return power > 0 and Sqrt(x) or Reciprocal(Sqrt(x))
  elseif not power or power < 1 or power > 8 or power % 1 ~= 0 then
    decline(this.name .. " has no small, whole and constant exponent")
  end
  local product = x
  for _ = 2, power do
    product = product * x
  end
  return product
end }

local function slope_of(scaled, x)
  local product = producer(scaled)
  for side = 0, product.op == "Mul" and 1 or -1 do
    local slope = is_scalar(product:input(side), x) and lib.values(product:input(side))[1]
    if slope and slope >= 0 and slope <= 1 and lib.source(product:input(1 - side)) == lib.source(x) then
      return slope
    end
  end
end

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
  local wanted = result_sizes()
  local kept = { keep_dims = true }
  local columns = ConcatV2({ spread(x, wanted, count(wanted)), spread(y, wanted, count(wanted)) }, -1)
  return as_result(is_upper and Max(columns, { 1 }, kept) or Max(columns * -1, { 1 }, kept) * -1)
end }

-- Layers

local function products_of(a, b, turns_a, turns_b)
  local left, right, wanted = sizes_of(a), sizes_of(b), result_sizes()
  local function turned(x, sizes)
    local order = with(with(range(0, #sizes), #sizes - 1, #sizes - 1), #sizes, #sizes - 2)
    return Transpose(x, order), with(with(sizes, #sizes - 1, sizes[#sizes]), #sizes, sizes[#sizes - 1])
  end
  if turns_a then
    a, left = turned(a, left)
  end
  local is_kernel = is_constant(b) and count(right, 1, #right - 2) == 1
  if turns_b == is_kernel then
    b, right = turned(b, right)
  end
  if is_kernel then
    return as_result(MatMul(around(a, left, #left), around(b, right, #right)))
  elseif known(count(wanted)) * left[#left] > MOST_PRODUCTS then
    decline(this.name .. " multiplies two computed matrices, and is too large to be written as Mul and Sum")
  end
  table.insert(left, #left, 1)
  table.insert(right, #right - 1, 1)
  return as_result(Sum(Reshape(a, left) * Reshape(b, right), { -1 }))
end

form("MatMul", function(a, b)
  return not is_constant(b) or not is_constant(a) and (this:attr("transpose_a") or this:attr("transpose_b"))
end, function(a, b) return products_of(a, b, this:attr("transpose_a"), this:attr("transpose_b")) end)

rewrite "BatchMatMul BatchMatMulV2 BatchMatMulV3" { dtypes = floats, function(a, b)
  return products_of(a, b, this:attr("adj_x"), this:attr("adj_y"))
end }

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput", function(_, kernel) return not is_constant(kernel) end)

-- By kernel, since all steps of an unrolled loop take the same one.
local serves_several_ops = {}

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput MatMul", function(_, kernel)
  local source = producer(kernel)
  if serves_several_ops[source] == nil then
    serves_several_ops[source] = false
    for _, use in ipairs(is_constant(kernel) and lib.takers(source:output(0)) or {}) do
      serves_several_ops[source] = serves_several_ops[source] or use.node.op ~= this.op
    end
  end
  return serves_several_ops[source]
end, function(_, kernel) this:set_input(1, this.graph:reshaped(producer(kernel), kernel.shape)) end,
"OpenCV frees a kernel that another op still needs")

-- A kernel with zeros between its taps.
local function dilated(kernel, rates)
  local sizes = lib.sizes(kernel)
  for axis = 1, 2 do
    local rows = { count(sizes, 1, axis - 1), sizes[axis], count(sizes, axis + 1) }
    local gaps = Constant(0, "float32", { rows[1], rows[2], rows[3] * (rates[axis] - 1) })
    sizes[axis] = sizes[axis] * rates[axis]
    kernel = Reshape(rates[axis] > 1 and ConcatV2({ Reshape(kernel, rows), gaps }, 2) or kernel, sizes)
    sizes[axis] = sizes[axis] - rates[axis] + 1
    kernel = Slice(kernel, { 0, 0, 0, 0 }, sizes)
  end
  return kernel
end

form("Conv2D DepthwiseConv2dNative Conv2DBackpropInput", function(_, kernel)
  return is_constant(kernel) and not this:holds_default("dilations") and this:attr("data_format") == "NHWC"
end, function(_, kernel)
  this:set_input(1, dilated(kernel, { table.unpack(this:attr("dilations"), 2, 3) }))
  this:set_attr("dilations", nil)
end, "OpenCV ignores the dilations of {op}")

local function is_thin(image) return rank(image) == 4 and (image.shape[2] == 1 or image.shape[3] == 1) end

fault "thin-depthwise" {
  ops = "Conv2D DepthwiseConv2dNative",
  where = function(x, kernel)
    local sizes = kernel.shape or {}
    local is_depthwise = sizes[4] == (this.op == "Conv2D" and sizes[3] == 1 and (x.shape or {})[4] or 1)
    return is_thin(x) and sizes[1] == 3 and sizes[2] == 3 and is_depthwise and this:attr("padding") == "SAME"
      and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
  end,
  cause = "OpenCV reads outside an image of one row or column in a 3×3 depthwise convolution",
  fix = function(x)
    local sizes, wanted, margins = sizes_of(x), result_sizes(), { { 0, 0 }, nil, nil, { 0, 0 } }
    for axis = 2, 3 do
      local total = math.max((wanted[axis] - 1) * this:attr("strides")[axis] + 3 - sizes[axis], 0)
      margins[axis] = { total // 2, total - total // 2 }
    end
    this:set_input(0, Pad(x, margins) * 1)
    this:set_attr("padding", "VALID")
  end,
}

local function start_of_dilation(crop)
  local middle = producer(crop:input(0))
  local start = (middle.op == "Conv2D" or middle.op == "DepthwiseConv2dNative") and producer(middle:input(0))
  return start and start.op == "SpaceToBatchND" and middle:attr("padding") == "VALID"
    and equal(middle:attr("strides"), { 1, 1, 1, 1 }) and middle:attr("data_format") == "NHWC"
    and #(start:input(1).values or {}) == 2 and equal(start:input(1).values, crop:input(1).values) and start, middle
end

local function is_native_dilation(crop)
  local start, middle = start_of_dilation(crop)
  local pads = start and start:input(2).values
  return pads and pads[1] == pads[2] and pads[3] == pads[4] and equal(crop:input(2).values, { 0, 0, 0, 0 })
    and is_alone_behind(start:output(0)) and is_alone_behind(middle:output(0))
end

form("BatchToSpaceND", function() return start_of_dilation(this) and not is_native_dilation(this) end,
function(_, rates, crops)
  local start, middle = start_of_dilation(this)
  local pads, cuts, sizes = lib.values(start:input(2)), lib.values(crops), result_sizes()
  local padded = Pad(start:input(0), { { 0, 0 }, { pads[1], pads[2] }, { pads[3], pads[4] }, { 0, 0 } })
  local whole = this:add(middle.op, { padded, dilated(middle:input(1), lib.values(rates)) }, lib.attrs(middle))
  return Slice(whole, { 0, cuts[1], cuts[3], 0 }, { -1, sizes[2], sizes[3], -1 })
end)

fault "opencv-form" {
  ops = "SpaceToBatchND BatchToSpaceND",
  where = function()
    local crop = this
    for _ = 1, this.op == "SpaceToBatchND" and 2 or 0 do
      local uses = crop and lib.takers(crop:output(0)) or {}
      crop = #uses == 1 and uses[1].node
    end
    return not (crop and crop.op == "BatchToSpaceND" and start_of_dilation(crop))
  end,
  cause = "OpenCV takes {op} only right beside a dilated Conv2D",
  severity = "unknown",
  unsupported = true,
}

local function full_sizes(kernel, x)
  local strides, sizes = this:attr("strides"), with(sizes_of(x), 4, kernel.shape[3])
  for axis = 2, 3 do
    sizes[axis] = (sizes[axis] - 1) * strides[axis] + kernel.shape[axis - 1]
  end
  return sizes
end

form("Conv2DBackpropInput", function(given, kernel, x)
  return is_constant(kernel) and this:holds_default("dilations") and this:attr("data_format") == "NHWC"
    and not (is_constant(given) and this:attr("padding") == "VALID" and equal(given.values, full_sizes(kernel, x)))
end, function(_, kernel, x)
  local full, wanted, starts, pads = full_sizes(kernel, x), result_sizes(), { 0, 0, 0, 0 }, { { 0, 0 } }
  local attrs, explicit = lib.attrs(this), this:attr("explicit_paddings")
  for axis = 2, 4 do
    starts[axis] = explicit[2 * axis - 1]
      or attrs.padding == "SAME" and math.max(full[axis] - wanted[axis], 0) // 2 or 0
    pads[axis] = { 0, math.max(starts[axis] + wanted[axis] - full[axis], 0) }
  end
  attrs.padding, attrs.explicit_paddings = "VALID", nil
  local whole = Conv2DBackpropInput(with(full, 1, known(full[1])), kernel, x, attrs)
  whole = pads[2][2] + pads[3][2] > 0 and Pad(whole, pads) or whole
  return equal(full, wanted) and whole or Slice(whole, starts, with(wanted, 1, -1))
end)

form("MaxPool AvgPool", function()
  local window, strides = this:attr("ksize"), this:attr("strides")
  return this:attr("data_format") == "NHWC" and window[1] * window[4] * strides[1] * strides[4] > 1
end)

fault "opencv-form" {
  ops = "FusedBatchNorm FusedBatchNormV3",
  where = function() return this:attr("is_training") end,
  cause = "OpenCV normalizes each image by itself in a FusedBatchNorm with is_training=true",
  severity = "unknown",
  repairs = { "spell-out-batch-norms" },
}

form("FusedBatchNorm FusedBatchNormV3", function(_, scale, offset, mean, variance)
  return not this:attr("is_training") and this:attr("data_format") == "NHWC"
    and not (is_constant(scale) and is_constant(offset) and is_constant(mean) and is_constant(variance)
      and count(scale.shape) > 1)
end, function(x, scale, offset, mean, variance)
  local factor = scale * Rsqrt(variance + this:attr("epsilon"))
  return x * factor + (offset - mean * factor)
end)

fault "softmax-axis" {
  ops = "Softmax",
  where = function(x) return rank(x) == 4 end,
  cause = "OpenCV computes a Softmax on images along the width, and not along the channels",
  fix = function(x) return as_result(Softmax(around(x, sizes_of(x), 4))) end,
}

form("Softmax", function(x) return rank(x) > 4 end,
  function(x) return as_result(Softmax(around(x, sizes_of(x), rank(x)))) end)

rewrite "LogSoftmax" { function(x)
  local shifted = x - Max(x, { -1 }, { keep_dims = true })
  return shifted - Log(Sum(Exp(shifted), { -1 }, { keep_dims = true }))
end }

form("Mean Sum Max", function(x, axes)
  return not is_constant(x) and not (rank(x) == 4 and equal(axes.values, { 1, 2 }) and axes.dtype == "int32")
end, function(x, axes)
  local sizes, is_reduced = sizes_of(x), {}
  for _, axis in ipairs(lib.values(axes)) do
    is_reduced[axis_of(axis, sizes)] = true
  end
  for axis = #sizes, 1, -1 do
    if is_reduced[axis] and is_reduced[axis - 1] then
      sizes[axis - 1], sizes[axis] = count(sizes, axis - 1, axis), 1
    elseif is_reduced[axis] and known(sizes[axis]) > 1 then
      local image = Reshape(x, { count(sizes, 1, axis - 1), sizes[axis], 1, count(sizes, axis + 1) })
      x, sizes[axis] = this:add(this.op, { image, ints({ 1, 2 }) }), 1
    end
  end
  return as_result(x)
end)

-- The rows that TensorFlow picks.
local function nearest_indices(size, wanted)
  local corners, indices = this:attr("align_corners"), {}
  local scale = corners and wanted > 1 and (size - 1) / (wanted - 1) or size / wanted
  scale = string.unpack("f", string.pack("f", scale))
  for at = 0, wanted - 1 do
    local place = string.unpack("f", string.pack("f", (this:attr("half_pixel_centers") and at + 0.5 or at) * scale))
    indices[at + 1] = math.min(math.floor(corners and place + 0.5 or place), size - 1)
  end
  return indices
end

form("ResizeNearestNeighbor", function(x)
  local sizes, wanted = x.shape or {}, this:output(0).shape or {}
  local is_known = #sizes == 4 and #wanted == 4 and math.min(sizes[2], sizes[3], wanted[2], wanted[3]) > 0
  return not is_known or wanted[2] % sizes[2] > 0 or wanted[3] % sizes[3] > 0 or this:attr("align_corners")
end, function(x)
  local sizes, wanted = sizes_of(x), result_sizes()
  for axis = 2, 3 do
    x, sizes = pick(x, sizes, axis, nearest_indices(sizes[axis], wanted[axis]))
  end
  return as_result(x)
end)

-- Moving elements

form("ExpandDims Squeeze", function(x)
  return not is_constant(x) and not (rank(x) == 4 and equal(this:attr("squeeze_dims"), { 1, 2 }))
end, as_result)

-- A constant does not reach a Concat reliably, so it is added to a gap that is padded in.
local function joined(parts, axis)
  local computed, offsets, gap, rows = {}, {}, 0, count(result_sizes(), 1, axis - 1)
  local has_constant = false
  for _, part in ipairs(parts) do
    has_constant = has_constant or is_constant(part)
  end
  for position, part in ipairs(parts) do
    local matrix, width = around(part, sizes_of(part), axis), count(sizes_of(part), axis)
    offsets[position] = has_constant
      and (is_constant(part) and matrix or Constant(0, "float32", { known(rows), width }))
    if is_constant(part) then
      gap = gap + width
    else
      computed[#computed + 1], gap = gap > 0 and Pad(matrix, { { 0, 0 }, { gap, 0 } }) or matrix, 0
    end
  end
  local whole = #computed > 1 and ConcatV2(computed, -1) or computed[1] or decline(this.name .. " takes only constants")
  whole = gap > 0 and Pad(whole, { { 0, 0 }, { 0, gap } }) or whole
  return as_result(has_constant and whole + ConcatV2(offsets, -1) or whole)
end

form("Pack", function() return true end, function(...)
  return joined({ ... }, axis_of(this:attr("axis"), result_sizes()))
end)

form("ConcatV2", function(...)
  local parts, constants = { ... }, 0
  local x, given = parts[1], (table.remove(parts).values or {})[1]
  for _, part in ipairs(parts) do
    constants = constants + (is_constant(part) and 1 or 0)
  end
  local joins_matrices = rank(x) == 2 and (given == -1 or given == 0 or given == 1 and is_plain(x))
  return constants < #parts and (constants > 0 or rank(x) ~= 4 and not joins_matrices)
end, function(...)
  local parts = { ... }
  return joined(parts, axis_of(lib.values(table.remove(parts))[1], result_sizes()))
end)

local function sliced(x, sizes, starts, lengths)
  if #sizes <= 4 then
    return Slice(x, starts, lengths)
  end
  for axis = #sizes, 1, -1 do
    if lengths[axis] ~= sizes[axis] then
      x, sizes = pick(x, sizes, axis, range(starts[axis], lengths[axis]))
    end
  end
  return Reshape(x, sizes)
end

form("Slice", function(x, starts, lengths)
  return not is_constant(x)
    and not (is_constant(starts) and is_constant(lengths) and starts.dtype == "int32" and rank(x) <= 4)
end, function(x, starts) return sliced(x, sizes_of(x), lib.values(starts), result_sizes()) end)

local function parts_of(x, given)
  local sizes, parts, first = sizes_of(x), {}, 0
  local axis = axis_of(given, sizes)
  for position, part in ipairs(this:outputs()) do
    local length = this.op == "Unpack" and 1 or known(part.shape[axis])
    parts[position] = sliced(x, sizes, with(range(0, #sizes, 0), axis, first), with(sizes, axis, length))
    parts[position] = this.op == "Unpack" and Reshape(parts[position], sizes_of(part)) or parts[position]
    first = first + length
  end
  return table.unpack(parts)
end

form("Split", function(_, x)
  local is_fetched = false
  for _, part in ipairs(this:outputs()) do
    is_fetched = is_fetched or select(2, lib.takers(part))
  end
  return not is_constant(x) and (rank(x) ~= 4 or this:attr("num_split") == 1 or is_fetched)
end, function(axis, x) return parts_of(x, lib.values(axis)[1]) end)

rewrite "Concat" { function(axis, ...) return ConcatV2({ ... }, axis) end }
rewrite "SplitV" { function(x, _, axis) return parts_of(x, lib.values(axis)[1]) end }
rewrite "Unpack" { function(x) return parts_of(x, this:attr("axis")) end }

-- For each axis of the input: the first index, how many, and the step.
local function ranges_of(sizes, starts, ends, steps)
  local function has(mask, entry) return this:attr(mask .. "_mask") >> (entry - 1) & 1 == 1 end
  local ranges, named = {}, 0
  for entry in ipairs(starts) do
    named = named + ((has("ellipsis", entry) or has("new_axis", entry)) and 0 or 1)
  end
  for entry, step in ipairs(steps) do
    for _ = 1, has("ellipsis", entry) and #sizes - named or 0 do
      ranges[#ranges + 1] = { 0, sizes[#ranges + 1], 1 }
    end
    if not has("ellipsis", entry) and not has("new_axis", entry) then
      local size, is_whole = sizes[#ranges + 1], has("begin", entry) and has("end", entry) and step == 1
      local function bound(index, is_open, at_far_end)
        index = is_open and (at_far_end == (step > 0) and size or -1) or index < 0 and index + known(size) or index
        return step > 0 and math.max(math.min(index, known(size)), 0) or math.max(math.min(index, known(size) - 1), -1)
      end
      local first = has("shrink_axis", entry) and starts[entry] % known(size)
      ranges[#ranges + 1] = first and { first, 1, 1 } or is_whole and { 0, size, 1 }
      if not ranges[#ranges] then
        first = bound(starts[entry], has("begin", entry), false)
        ranges[#ranges] = { first, -((first - bound(ends[entry], has("end", entry), true)) // step), step }
      end
    end
  end
  return ranges
end

form("StridedSlice", function(x) return not is_constant(x) end, function(x, starts, ends, steps)
  local sizes = sizes_of(x)
  local ranges, firsts, lengths = ranges_of(sizes, lib.values(starts), lib.values(ends), lib.values(steps)), {}, {}
  for axis = #sizes, 1, -1 do
    local first, length, step = table.unpack(ranges[axis] or { 0, sizes[axis], 1 })
    if step ~= 1 then
      x, sizes = pick(x, sizes, axis, range(first, length, step))
      x, first = Reshape(x, sizes), 0
    end
    firsts[axis], lengths[axis] = first, length
  end
  x = equal(lengths, sizes) and x or sliced(x, sizes, firsts, lengths)
  return equal(lengths, result_sizes()) and x or as_result(x)
end)

rewrite "Gather GatherV2" { dtypes = floats, function(x, indices, axis)
  if (this:attr("batch_dims") or 0) ~= 0 then
    decline(this.name .. " has batch_dims")
  end
  local places = is_constant(indices) and producer(indices):attr("value").values or lib.values(indices)
  return as_result((pick(x, sizes_of(x), axis_of(axis and lib.values(axis)[1] or 0, sizes_of(x)), places)))
end }

rewrite "ReverseV2" { dtypes = floats, function(x, axes)
  local sizes = sizes_of(x)
  for _, given in ipairs(lib.values(axes)) do
    local axis = axis_of(given, sizes)
    x = pick(x, sizes, axis, range(known(sizes[axis]) - 1, sizes[axis], -1))
  end
  return as_result(x)
end }

rewrite "Tile" { dtypes = floats, function(x, multiples)
  local sizes, times = sizes_of(x), lib.values(multiples)
  -- Keras 3 repeats the rows or the columns of an image like this.
  for axis = 3, #sizes == 5 and 4 or 0 do
    if sizes[axis] == 1 and times[axis] == lib.product(times) then
      table.remove(sizes, axis)
      local wanted = with(sizes, axis - 1, sizes[axis - 1] * times[axis])
      return as_result(ResizeNearestNeighbor(Reshape(x, sizes), { wanted[2], wanted[3] }))
    end
  end
  for axis = #sizes, 1, -1 do
    if times[axis] > 1 then
      x, sizes = repeated(x, sizes, axis, times[axis]), with(sizes, axis, known(sizes[axis]) * times[axis])
    end
  end
  return as_result(x)
end }

rewrite "BroadcastTo" { dtypes = floats, function(x)
  return as_result(spread(x, result_sizes(), result_sizes()[1]))
end }

rewrite "SpaceToDepth DepthToSpace" { dtypes = floats, function(x)
  local sizes, wanted, block = sizes_of(x), result_sizes(), this:attr("block_size")
  local parts = this.op == "SpaceToDepth" and { sizes[1], wanted[2], block, wanted[3], block, sizes[4] }
    or { sizes[1], sizes[2], sizes[3], block, block, wanted[4] }
  return this:attr("data_format") == "NHWC" and as_result(Transpose(Reshape(x, parts), { 0, 1, 3, 2, 4, 5 }))
    or decline(this.name .. " is not NHWC")
end }

form("MirrorPad", function(x, paddings)
  local margins = paddings.values or {}
  return not (rank(x) == 4 and #margins == 8 and this:attr("mode") == "REFLECT"
    and margins[1] + margins[2] + margins[7] + margins[8] == 0)
end, function(x, paddings)
  local sizes, margins, edge = sizes_of(x), lib.values(paddings), this:attr("mode") == "REFLECT" and 0 or 1
  for axis, size in ipairs(sizes) do
    local before, after = margins[2 * axis - 1], margins[2 * axis]
    if before + after > 0 then
      local indices = range(before - edge, before, -1)
      table.move(range(0, known(size)), 1, size, #indices + 1, indices)
      table.move(range(size - 2 + edge, after, -1), 1, after, #indices + 1, indices)
      x, sizes = pick(x, sizes, axis, indices)
    end
  end
  return as_result(x)
end)

-- The importer hands an even padding to the convolution behind it, whatever else there is.
form("Pad", function(x, paddings)
  local uses, is_public = lib.takers(this:output(0))
  local margins = paddings.values or {}
  for _, use in ipairs(uses) do
    if use.node.op == "Conv2D" or use.node.op == "DepthwiseConv2dNative" then
      return #margins == 8 and margins[3] == margins[4] and margins[5] == margins[6] and (is_public or #uses > 1
        or is_thin(x) or use.node:attr("padding") ~= "VALID" or margins[1] + margins[2] + margins[7] + margins[8] > 0)
    end
  end
end, function(x, paddings) return Pad(x, paddings) * 1 end)
