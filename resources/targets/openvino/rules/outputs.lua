-- Outputs that OpenVINO loses, and inputs that it fails on.

local form = lib.fault_group("openvino-form")

local function outputs_where(test) return lib.filter(lib.model_outputs(this), test) end

local function unused_outputs()
  return outputs_where(function(x) return #x:uses() == 0 end)
end

form "openvino-further-outputs" {
  ops = "*",
  only = "ends",
  where = function()
    return this.is_public and not this.graph.has_object_graph and #this:outputs() > 1 and #unused_outputs() > 1
  end,
  cause = "Of a last node with several outputs, OpenVINO may give only the first",
  help = "The fix ends each output in an Identity of its own.",
  severity = "unknown",
  fix = function()
    for _, tensor in ipairs(unused_outputs()) do
      this:add("Identity", { tensor })
    end
  end,
}

-- The reader makes no layer for these ops.
local FORWARDERS = "CheckNumerics EnsureShape Identity IdentityN PreventGradient Snapshot StopGradient"
local forwards = lib.set(FORWARDERS)

local function forwarded_op(x)
  local seen = {}
  while forwards[x.node.op] and x.node:input(x.index) and not seen[x] do
    seen[x], x = true, x.node:input(x.index)
  end
  return x.node.op
end

local function lost_outputs()
  if this.is_public then
    return outputs_where(function(x) return forwarded_op(x) == "Const" or forwarded_op(x) == "Placeholder" end)
  end
  -- A GraphDef does not name its outputs, and those that are guessed leave out constants.
  if #this:uses() == 0 and not this.graph.is_function and forwarded_op(this:output(0)) == "Const" then
    return { this:output(0) }
  end
  return {}
end

form "openvino-forwarded-output" {
  ops = FORWARDERS,
  only = "ends",
  where = function() return #lost_outputs() > 0 end,
  cause = "OpenVINO can drop an output that only passes on a constant, and renames one that passes on an input",
  help = "The reader makes no layer for an Identity or its like. The fix puts a Reshape before it.",
  severity = "unknown",
  fix = function()
    for _, tensor in ipairs(lost_outputs()) do
      local x = this:input(tensor.index)
      this:set_input(tensor.index, Reshape(x, Shape(x)))
    end
  end,
}

local constant_output = lib.fault_group("openvino-form", {
  only = "ends",
  where = function() return #outputs_where(function(x) return x.stored end) > 0 end,
  cause = "OpenVINO drops an output that is a constant",
  severity = "unknown",
})

constant_output "openvino-constant-output" {
  ops = "Const",
  help = "The fix computes the output as a Reshape of the constant.",
  fix = function()
    local copy = this.graph:reshaped(this, this:output(0).shape)
    return Reshape(copy, Shape(copy))
  end,
}

constant_output "openvino-constant-call-output" {
  ops = "PartitionedCall StatefulPartitionedCall",
  help = "A function returns the constant. `inline-calls` brings it into the main graph, where other rules have a fix "
    .. "for it.",
  repairs = { "inline-calls" },
}

form "openvino-input-rank" (lib.faults.input_of_unknown_rank("OpenVINO"))
