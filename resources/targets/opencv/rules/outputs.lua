-- A host takes a single output from the last layer. Several it can tell apart only by their names.

local importer = require "importer"
local producer = lib.producer

local function is_one_of_several_outputs(node)
  local own, count = lib.model_outputs(node)
  return #own > 0 and count > 1
end

-- The importer drops an Identity, and gives a bias or the Maximum of a leaky ReLU to the layer before it.
local function loses_its_name(x, y)
  if this.op == "Identity" then
    return not lib.is_constant(x) and producer(x).op ~= "Placeholder"
  elseif this.op == "Maximum" then
    return producer(x).op == "Mul" or producer(y).op == "Mul"
  end
  return this.op == "BiasAdd" or producer(x).op == "MatMul" or producer(y).op == "MatMul"
end

fault "output-name" {
  ops = "Identity BiasAdd Add AddV2 Maximum",
  only = "ends",
  where = function(x, y)
    return is_one_of_several_outputs(this) and importer.has_float_data() and loses_its_name(x, y)
  end,
  cause = "OpenCV keeps no layer under the name of such an output, so a host cannot ask for it",
  runtime_message = "Layer with requested id=-1 not found",
  severity = "warning",
  fix = function(x)
    if importer.gives_nchw(this:output(0)) then
      return Transpose(producer(x):input(0), importer.TO_FIRST)
    elseif this.op ~= "Identity" then
      x = this.graph:add(this.name .. "/value", this.op, this:inputs(), lib.attrs(this))
    end
    return Mul(x, 1)
  end,
}

local function gives_several_outputs() return is_one_of_several_outputs(this) and #this:outputs() > 1 end

local further_output = lib.fault_group("output-name", {
  only = "ends",
  where = gives_several_outputs,
  cause = "OpenCV gives only the first output of a node by name; --pass separate-outputs gives each a name of its own",
  help = "A host cannot ask OpenCV for `NAME:1`, as a signature of TensorFlow 2 calls its second output. The pass "
    .. "changes the names that the host uses, so you ask for it.",
})

further_output "opencv-split-output" { ops = "Split", severity = "warning" }
further_output "opencv-grouped-outputs" { ops = "IdentityN", runtime_message = "Can't create layer" }

importer.form "opencv-group" {
  ops = "IdentityN",
  where = function() return not gives_several_outputs() end,
  cause = "OpenCV makes no layer of an IdentityN",
  help = "TensorFlow 2 groups results with it. Its consumers can take its inputs.",
  runtime_message = "Can't create layer",
  unsupported = true,
}
