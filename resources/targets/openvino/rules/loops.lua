-- Loop variables, lists, and loops within branches.

local form = lib.fault_group("openvino-form")

form "openvino-copied-state" (lib.faults.copied_state("OpenVINO"))
form "openvino-growing-list" (lib.faults.growing_list("OpenVINO"))

-- The positions of the arguments that the tensors are computed from.
local function add_arguments_behind(tensors, body, found)
  local positions = {}
  for position, argument in ipairs(body:nodes("_Arg")) do
    positions[argument] = position
  end
  lib.search(tensors, function(tensor, visit)
    if positions[tensor.node] and not lib.contains(found, positions[tensor.node]) then
      table.insert(found, positions[tensor.node])
    end
    for _, input in ipairs(tensor.node:is("measure") and {} or tensor.node:inputs()) do
      visit(input)
    end
  end)
end

-- Whether the values of the model's inputs, other than through `size`, decide when the loop ends.
local function may_end_early(loop, size)
  local test, body = loop.graph:graph(loop:attr("cond").name), loop.graph:graph(loop:attr("body").name)
  local deciding, results = {}, body:nodes("_Retval")
  add_arguments_behind({ test:nodes("_Retval")[1]:input(0) }, test, deciding)
  for _, position in ipairs(deciding) do
    add_arguments_behind({ results[position]:input(0) }, body, deciding)
  end
  return lib.any(deciding, function(position)
    local start = loop:input(position - 1)
    return lib.origin(start) ~= lib.origin(size) and start.depends_on_inputs
  end)
end

form "openvino-partly-written-list" {
  ops = "TensorListReserve",
  where = function(_, size)
    local function leaves_gaps(use) return use.node:is("while") and may_end_early(use.node, size) end
    return not size.depends_on_inputs and lib.any(lib.takers(this:output(0)), leaves_gaps)
  end,
  cause = "OpenVINO fails on a TensorArray that its loop leaves partly unwritten, and this loop ends by the data",
  help = "Export the loop with a fixed number of steps, and mask those that do not count.",
  severity = "unknown",
}

form "openvino-loop-in-branch" {
  ops = "LoopCond",
  where = function()
    return this:loop() and lib.any(this:loop().enters, function(enter)
      local source = enter:producer(0)
      return source and source.is_guarded and not source:loop()
    end)
  end,
  cause = "OpenVINO can refuse a loop of TensorFlow 1 within a tf.cond",
  help = "`unroll-loops` removes the loop, if its number of steps is known.",
  severity = "unknown",
  runtime_message = "Model references undeclared parameters",
  repairs = { "unroll-loops" },
}

form "openvino-entered-axis" {
  ops = "ConcatV2",
  where = function(...)
    local axis = select(-1, ...)
    return lib.producer(axis):is("enter") and axis.values
  end,
  cause = "OpenVINO refuses a ConcatV2 whose axis comes from outside its loop",
  help = "The fix gives it a constant within the loop.",
  runtime_message = "cannot be folded to Constant",
  fix = function(...)
    local axis = select(-1, ...)
    this:set_input(select("#", ...) - 1, Constant(axis.values[1], axis.dtype))
    this.graph:sweep({ axis })
  end,
}

-- Whether the list is an argument of a branch, also by way of calls.
local function enters_branch(list)
  return lib.search({ lib.source(list) }, function(argument, visit)
    if argument.node.op ~= "_Arg" or lib.loop_with_body(argument.node.graph) then
      return nil
    end
    for _, operand in ipairs(lib.handed_from(argument) or {}) do
      if lib.any(operand:uses(), function(use) return use.node:is("if") or use.node:is("case") end) then
        return true
      end
      visit(lib.source(operand))
    end
  end)
end

form "openvino-conditional-write" {
  ops = "TensorListSetItem",
  where = enters_branch,
  cause = "OpenVINO can give a wrong shape for a TensorArray that is written in a branch",
  help = "Export it with a write in every step, of a value that tf.where chooses.",
  severity = "unknown",
}

-- Such a use is right whatever the other sizes are: it flattens the tensor, or asks for its number of rows.
local function ignores_item_shape(use)
  local function takes_first(size) return size.node.op == "GatherV2" and lib.equal(size.node:input(1).values, { 0 }) end
  if use.node.op == "Shape" then
    local sizes, is_public = lib.takers(use.node:output(0))
    return not is_public and #lib.filter(sizes, takes_first) == #sizes
  end
  return use.node.op == "Reshape" and lib.equal(use.node:input(1).values, { -1 })
end

form "openvino-empty-stack" {
  ops = "TensorListStack",
  where = function(list)
    local function may_be_empty(origin)
      return origin.node.op == "TensorListReserve" and lib.may_be_none(origin.node:input(1))
    end
    local uses, is_public = lib.takers(this:output(0))
    return lib.is_static(list.element_shape) and (is_public or #lib.filter(uses, ignores_item_shape) < #uses)
      and lib.any(lib.origins(list), may_be_empty)
  end,
  cause = "OpenVINO gives a wrong shape for a TensorArray without elements, and their number is a count",
  help = "The fix adds one element, gives all their shape, and leaves that one out again.",
  severity = "unknown",
  fix = function(list, sizes)
    local stacked = this:add(this.op, { list, sizes }, lib.attrs(this))
    local extra = Constant(0, this:attr("element_dtype"), { lib.product(list.element_shape) })
    local flat = ConcatV2({ Reshape(stacked, { -1 }), extra }, 0)
    return lib.first_rows(Reshape(flat, { -1, table.unpack(list.element_shape) }), stacked)
  end,
}
