-- Function calls, and the lists and arrays of loops.

local inlining = require "inlining"

fault "open-signature" {
  ops = "StatefulPartitionedCall PartitionedCall",
  where = function(...)
    if this.graph.is_function or not this.graph.has_object_graph then
      return false
    end
    local arguments = this.graph:graph(this:attr("f").name):nodes("_Arg")
    for position, input in ipairs({ ... }) do
      local noted = arguments[position] and (arguments[position]:attr("_output_shapes") or {})[1]
      if input.node.op == "Placeholder" and input.shape and noted
        and (noted == "?" or table.concat(noted, ",") ~= table.concat(input.shape, ",")) then
        return true
      end
    end
  end,
  cause = "from_saved_model takes shapes from the signature's function, and not from the placeholder",
  severity = "warning",
  repairs = { "freeze" },
}

fault "tflite-lists-in-function" {
  group = "open-signature",
  ops = "StatefulPartitionedCall PartitionedCall",
  where = function()
    return not this.graph.has_object_graph and #this.graph:graph(this:attr("f").name):nodes("TensorListReserve") > 0
  end,
  cause = "The converter can fail on a function whose TensorLists know more of its shapes than its results do",
  help = "The function holds a TensorListReserve. `inline-calls` removes the function around the loop.",
  severity = "unknown",
  runtime_message = "type mismatch graph results",
  repairs = { "inline-calls" },
}

fault "tflite-open-function-sizes" {
  group = "open-signature",
  ops = "StatefulPartitionedCall PartitionedCall",
  where = function()
    if this.graph.has_object_graph then
      return false
    end
    for _, argument in ipairs(this.graph:graph(this:attr("f").name):nodes("_Arg")) do
      local noted = (argument:attr("_output_shapes") or {})[1]
      if type(noted) == "table" and not lib.is_static(noted) then
        return true
      end
    end
  end,
  cause = "The converter can fail on folding frozen weights into a function with open sizes",
  help = "An argument of the function is noted with an open size. `inline-calls` removes the function.",
  severity = "unknown",
  runtime_message = "not broadcast compatible with broadcasted operands's shapes",
  repairs = { "inline-calls" },
}

-- Keras 2 calls such a function with the sequence, both states, both kernels and the bias.
fault "fused-lstm" {
  ops = "StatefulPartitionedCall PartitionedCall",
  where = function(_, state, _, kernel, recurrent)
    local sizes = recurrent and recurrent.shape or {}
    if #this:outputs() ~= 5 or #sizes ~= 2 or sizes[2] ~= 4 * sizes[1] or kernel.rank ~= 2 then
      return false
    end
    return lib.is_static(state.shape) and #this.graph:graph(this:attr("f").name):nodes("While", "StatelessWhile") > 0
  end,
  cause = "The converter fuses this LSTM into an op that keeps its state from one run to the next",
  severity = "unknown",
  fix = inlining.inline_call,
}

fault "tensor-array" {
  ops = "TensorArrayV3",
  cause = "TensorFlow Lite has no built-in op for a TensorArray",
  runtime_message = "op is neither a custom op nor a flex op",
  repairs = { "replace-tensor-arrays", "unroll-loops" },
}

-- What is written to the list, as it goes through its loop.
local function written_shape(list)
  local found
  local is_ambiguous = lib.search({ list }, function(tensor, visit)
    for _, use in ipairs(tensor:uses()) do
      local node = use.node
      if node.op == "TensorListSetItem" or node:is("while") then
        local result = node:output(node:is("while") and use.input or 0)
        if not lib.same_sizes(result.element_shape, found or result.element_shape) then
          return true
        end
        found = result.element_shape
        visit(result)
      elseif node:is("switch") then
        visit(node:output(0))
        visit(node:output(1))
      elseif node:is("forwarder") or node:is("merge") then
        visit(node:output(0))
      end
    end
  end)
  return not is_ambiguous and found
end

fault "open-element-shape" {
  ops = "EmptyTensorList TensorListReserve",
  where = function(sizes) return #this:uses() > 0 and not lib.is_static(sizes.values) end,
  cause = "TensorFlow Lite needs the element_shape of a TensorList to be static",
  runtime_message = "requires element_shape to be static during TF Lite transformation pass",
  fix = function(sizes)
    local found = written_shape(this:output(0))
      or decline("the elements of " .. this.name .. " have no known shape; give the shapes of the model's inputs")
    this:set_input(0, Constant(found, sizes.dtype))
    this.graph:sweep({ sizes })
  end,
}

fault "tflite-vague-element-shape" {
  group = "open-element-shape",
  ops = "TensorListStack TensorListGetItem TensorListFromTensor",
  where = function(list, ...)
    local given = select(-1, ...).values
    local found = (this.op == "TensorListFromTensor" and this:output(0) or list).element_shape
    return lib.is_static(found) and not lib.is_static(given)
  end,
  cause = "The converter can fail where the element_shape of {op} is less known than its list",
  help = "The shape of the list's elements is known, and the fix writes it into this node too.",
  severity = "unknown",
  runtime_message = "failed to legalize unresolved materialization",
  fix = function(list, ...)
    local given = select(-1, ...)
    local found = (this.op == "TensorListFromTensor" and this:output(0) or list).element_shape
    this:set_input(select("#", ...), Constant(found, given.dtype))
    this.graph:sweep({ given })
  end,
}

-- Where the batch is larger than 1, the converter works it out from a sum, and then finds the note at odds with that.
local function has_open_note(node, position)
  local noted, known = node:attr("output_shapes")[position], node:output(position - 1).shape
  return type(noted) == "table" and not lib.is_static(noted) and lib.is_static(known) and (known[1] or 1) > 1
end

fault "tflite-open-loop-sizes" {
  group = "open-signature",
  ops = "While StatelessWhile",
  where = function()
    for position in ipairs(this.graph.has_object_graph and {} or this:attr("output_shapes")) do
      if has_open_note(this, position) then
        return true
      end
    end
  end,
  cause = "The converter can fail on a loop whose state is noted with an open size that it can work out",
  help = "The fix writes the sizes into the loop's `output_shapes`, and drops the notes in its body.",
  severity = "unknown",
  runtime_message = "type mismatch graph results",
  fix = function()
    local shapes = this:attr("output_shapes")
    for position in ipairs(shapes) do
      shapes[position] = has_open_note(this, position) and this:output(position - 1).shape or shapes[position]
    end
    this:set_attr("output_shapes", shapes)
    for _, node in ipairs(this.graph:graph(this:attr("body").name):nodes()) do
      if node.op ~= "_Arg" then
        node:set_attr("_output_shapes", nil)
      end
    end
  end,
}
