-- More of `lib`: ways to declare faults that are alike, and the faults that several consumers have.

local host = ...
local lib = host.exports.lib

-- Returns a function that is used as `fault` is. Its rules are of that group, and have those fields unless they set
-- their own.
function lib.fault_group(group, defaults)
  return function(name)
    return function(rule)
      local whole = { group = group }
      for _, fields in ipairs({ defaults or {}, rule }) do
        for key, value in pairs(fields) do
          whole[key] = value
        end
      end
      return fault(name)(whole)
    end
  end
end

-- Declares two faults, whose `where` returns a source of infinity. NAME-if-fed is a mere warning, since only the host
-- can bring that one about.
function lib.fault_at_infinity(declare, name, rule)
  declare(name) {
    ops = rule.ops,
    where = function(...) return rule.where(...) == "computed" end,
    cause = rule.cause,
    help = "The model itself can make the infinity, by a constant, a Log or a division. " .. rule.help,
    severity = "unknown",
    fix = rule.fix,
  }
  declare(name .. "-if-fed") {
    ops = rule.ops,
    where = function(...) return rule.where(...) == "fed" end,
    cause = rule.cause .. ", which matters if the host feeds such a value",
    help = "An input reaches this node with its infinities. " .. rule.help,
    severity = "warning",
    fix = rule.fix,
  }
end

-- The nodes that compute its operands, other than weights and scalars.
function lib.producers_of(node)
  local nodes = {}
  for _, input in ipairs(node:inputs()) do
    for _, origin in ipairs(input.rank ~= 0 and not lib.is_weight(input) and lib.origins(input) or {}) do
      table.insert(nodes, origin.node)
    end
  end
  return nodes
end

function lib.consumers_of(node)
  local nodes = {}
  for _, output in ipairs(node:outputs()) do
    for _, use in ipairs((lib.consumers(output))) do
      table.insert(nodes, use.node)
    end
  end
  return nodes
end

-- Returns a test of a node: whether a wanted one lies among its `neighbours`, or theirs as far as `passes` holds.
function lib.reaches(neighbours, passes, is_wanted)
  local known = {}
  return function(start)
    local came_from = { [start] = false }
    local last = lib.search({ start }, function(node, visit)
      for _, other in ipairs(neighbours(node)) do
        if is_wanted(other) or known[other] and passes(other) then
          return node
        elseif known[other] == nil and came_from[other] == nil and passes(other) then
          came_from[other] = node
          visit(other)
        end
      end
    end)
    -- The answer holds for all that the search has passed, which keeps the work linear.
    for node in pairs(last and {} or came_from) do
      known[node] = false
    end
    while last do
      known[last], last = true, came_from[last]
    end
    return known[start]
  end
end

-- Each takes the consumer's name, and returns the fields of a rule.
lib.faults = {}

function lib.faults.conv3d_stride(consumer)
  return {
    ops = "Conv3D",
    where = function(x, kernel) return lib.least_same_padding(this, x, kernel) < -1 end,
    cause = "TensorFlow and " .. consumer .. " can place the windows of a Conv3D differently where the stride is "
      .. "longer than the kernel",
    help = "SAME then works out a negative padding. Export the layer with padding=VALID.",
    severity = "unknown",
  }
end

function lib.faults.number_of_higher_rank(consumer)
  local function adds_axes(number, x)
    return number.rank > x.rank and x.rank > 0 and lib.product(number.shape) == 1 and lib.is_weight(number)
      and not lib.is_weight(x)
  end
  return {
    ops = "Add AddV2 Maximum Minimum Mul Pow RealDiv",
    beside = "Erf Log Maximum Minimum Relu6 Sigmoid Softplus Tanh",
    where = function(x, y) return adds_axes(x, y) or adds_axes(y, x) end,
    cause = consumer .. " can fuse a {op} into an activation, and lose the axes that its single number adds",
    help = "The fix gives the other operand those axes first.",
    severity = "unknown",
    fix = function(x, y)
      local slot = x.rank < y.rank and 0 or 1
      for _ = 1, math.abs(x.rank - y.rank) do
        this:set_input(slot, ExpandDims(this:input(slot), 0))
      end
    end,
  }
end

function lib.faults.input_of_unknown_rank(consumer)
  return {
    ops = "Placeholder",
    where = function() return #this:uses() > 0 and not this:output(0).shape and this:attr("dtype") ~= "string" end,
    cause = consumer .. " can fail on an input of unknown rank; give its shape",
    help = "Give it with `--input-shape`, or store it with `set-input-shape`.",
    severity = "unknown",
  }
end

-- A softmax takes the maximum from its row, which gives NaN for a row of -inf anyway.
local function only_centres(node, x)
  local difference = lib.only_consumer(node, "^Sub$")
  return difference and lib.source(difference:input(0)) == lib.source(x)
end

-- For fault_at_infinity, in a consumer that starts a maximum from the lowest float.
function lib.faults.infinite_maximum(consumer)
  return {
    ops = "Max Min",
    where = function(x)
      return x.dtype == "float32" and not only_centres(this, x)
        and lib.source_of_infinity(x, this.op == "Max" and -1 or 1)
    end,
    cause = "In " .. consumer .. ", the {op} of nothing but infinities is the last finite float",
    help = "The fix makes such a result infinite again, with a division by zero.",
    fix = function(x, axes)
      local sign, attrs = this.op == "Max" and 1 or -1, { keep_dims = this:attr("keep_dims") }
      local function maximum(of, lowest) return Max(Maximum(of, lowest), axes, attrs) end
      local is_finite = Minimum(x * (sign / 4) + lib.LARGEST_FLOAT / 2, 1)
      return maximum(x * sign, -lib.LARGEST_FLOAT) / Maximum(maximum(is_finite, 0), 0) * sign
    end,
  }
end

function lib.reduces_open_axis(x, axes)
  if x.rank <= 0 or not axes.values then
    return not lib.is_static(x.shape)
  end
  return lib.any(axes.values, function(axis) return x.shape[axis % x.rank + 1] < 0 end)
end

function lib.faults.empty_mean(consumer)
  return {
    ops = "Mean",
    where = function(x, axes) return x.dtype == "float32" and lib.reduces_open_axis(x, axes) and lib.may_be_none(x) end,
    cause = "In " .. consumer .. ", the Mean of an empty selection is 0, and not NaN",
    help = "The fix divides a Sum by the count.",
    fix = function(x, axes)
      local count = Prod(GatherV2(Shape(x), Reshape(axes, { -1 }) % Rank(x), 0), { 0 })
      return Sum(x, axes, { keep_dims = this:attr("keep_dims") }) / Cast(count, "float32")
    end,
  }
end

-- The variable of its own loop that a tensor hands on unchanged.
local function handed_variable(x)
  return lib.search({ x }, function(tensor, visit)
    local node = tensor.node
    if node.graph == x.node.graph and (node.op == "_Arg" or node:is("switch")) then
      return lib.loop_role(tensor) and tensor or false
    elseif not (node:is("while") or node:is("merge") or node:is("enter") or node:is("exit")) then
      for _, source in ipairs(lib.handed_from(tensor) or {}) do
        visit(source)
      end
    end
  end)
end

-- For a consumer that writes the next values of a loop over the present ones, one after the other.
function lib.faults.copied_state(consumer)
  return {
    ops = "_Retval NextIteration",
    where = function(x)
      local is_in_loop = this.op == "NextIteration" or lib.loop_with_body(this.graph)
      if not is_in_loop or x.dtype == "resource" or x.dtype == "variant" then
        return false
      end
      local variable = handed_variable(x)
      if not variable then
        return false
      end
      local role, next_value = lib.loop_role(variable)
      return role ~= "invariant" and next_value ~= x
    end,
    cause = consumer .. " can overwrite a loop variable before it has handed it on to another",
    help = "As in `a, b = b, a`, or a cell that keeps its previous state. The fix hands on a copy.",
    severity = "unknown",
    fix = function(x) this:set_input(0, GatherV2(Pack({ x, x }), 1, 0)) end,
  }
end

function lib.faults.growing_list(consumer)
  return {
    ops = "TensorListSetItem",
    where = function() return this:attr("resize_if_index_out_of_bounds") end,
    cause = "A TensorArray with dynamic_size=True does not grow in " .. consumer,
    help = "Export it with a fixed size, and slice the result to the number of steps.",
    severity = "unknown",
    repairs = { "unroll-loops" },
  }
end

-- TensorFlow pools over channels only in whole windows side by side, and then over nothing else.
function lib.faults.channel_pooling(cause)
  return {
    ops = "MaxPool AvgPool",
    where = function() return lib.pools_channels(this) end,
    cause = cause,
    help = "The fix splits the channels by a Reshape, and takes their Max.",
    fix = function(x)
      local window = this:attr("ksize")
      if this.op ~= "MaxPool" or lib.product(window) ~= window[4] or not lib.equal(window, this:attr("strides")) then
        decline("TensorFlow itself has no kernel for the window of " .. this.name)
      end
      local shape = Pack({ lib.size_along(x, 0), lib.size_along(x, 1), lib.size_along(x, 2),
        lib.size_along(x, 3) // window[4], window[4] })
      return Max(Reshape(x, shape), { 4 })
    end,
  }
end

function lib.faults.short_sparse_to_dense(consumer)
  return {
    ops = "SparseToDense",
    where = function(indices, _, values)
      local rank = this:output(0).rank
      return indices.rank ~= 2 or values.rank ~= 1 or rank < 0 or rank > 4
    end,
    cause = consumer .. " can fail on a SparseToDense of one value, of plain indices, or of more than four axes",
    help = "It is rewritten as a gather.",
    severity = "unknown",
    unsupported = true,
  }
end

function lib.faults.list_resized_in_loop(consumer)
  return {
    ops = "TensorListPushBack TensorListResize",
    where = function() return this.is_guarded or this.graph.is_function end,
    cause = consumer .. " can fail on a TensorList that changes its length in a loop, a branch or a function",
    help = "Export it as a TensorArray of a fixed size.",
    severity = "unknown",
    repairs = { "inline-calls", "unroll-loops" },
  }
end

function lib.nodes_of_model(model, ...)
  local nodes = {}
  for _, graph in ipairs(model:graphs()) do
    lib.append(nodes, graph:nodes(...))
  end
  return nodes
end

local function is_import(node) return node.op == "LookupTableImportV2" end

local function imports_only_constants(model)
  local function is_computed(import) return not (lib.is_weight(import:input(1)) and lib.is_weight(import:input(2))) end
  local imports = lib.nodes_of_model(model, "LookupTableImportV2")
  return #imports > 0 and not lib.any(imports, is_computed)
    and #lib.nodes_of_model(model, "InitializeTableV2", "InitializeTableFromTextFileV2") == 0
end

function lib.predecessors_of(node)
  local nodes = node:controls()
  for _, input in ipairs(node:inputs()) do
    table.insert(nodes, input.node)
  end
  return nodes
end

-- Of a SavedModel, the consumers find the constants that its initializer imports. Of a graph they run no initializer.
function lib.faults.unfilled_table(consumer)
  local follows_import = lib.reaches(lib.predecessors_of, function() return true end, is_import)
  local function is_too_early(use) return not is_import(use.node) and not follows_import(use.node) end
  local is_from_constants
  return {
    ops = "HashTableV2 MutableHashTableV2",
    where = function()
      if is_from_constants == nil then
        is_from_constants = imports_only_constants(this.graph)
      end
      return not is_from_constants or not this.graph.has_object_graph and lib.any(this:uses(), is_too_early)
    end,
    cause = consumer .. " fills a table only from constants, with the initializer of a SavedModel of TensorFlow 2",
    help = "A table from a file, or one whose initializer the host has to run, stays empty. Look the keys up in the "
      .. "host.",
    severity = "unknown",
  }
end
