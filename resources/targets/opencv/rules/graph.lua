-- Inputs, outputs, constants, attributes and control inputs.

local fusions, importer, matrices = require "fusions", require "importer", require "matrices"
local form, float_form = importer.form, importer.float_form

-- Freezing in TensorFlow 2 has the outputs wait for a NoOp, and that for the weights.
local function waits_for_weights(node)
  for _, control in ipairs(node:controls()) do
    local is_weight = #control:outputs() > 0 and lib.is_constant(control:output(0))
    if not is_weight and not (control.op == "NoOp" and waits_for_weights(control)) then
      return false
    end
  end
  return #node:controls() > 0 and (node.op == "NoOp" or node.op == "Identity" and node.is_public)
end

form "opencv-empty-no-op" {
  ops = "NoOp",
  where = function() return #this:controls() == 0 end,
  cause = "OpenCV refuses a NoOp without inputs",
  help = "Such a node, often an `init` that freezing has left, does nothing. The fix removes it, so do not call it.",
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
  only = "controlled",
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

form "opencv-branch" {
  ops = "If StatelessIf Switch",
  where = function(first, second)
    local condition = this.op == "Switch" and second or first
    return not this:loop() and lib.producer(condition).op ~= "LoopCond" and condition.depends_on_inputs
      and lib.producer(condition).op:find("^Placeholder") == nil
  end,
  cause = "OpenCV has no branches, and this one depends on the data",
  help = "`compute-both-branches` computes both, and selects the result.",
  repairs = { "compute-both-branches" },
}

form "opencv-unused-input" {
  ops = "Placeholder",
  where = function() return #this:uses() == 0 end,
  cause = "OpenCV may want a blob for a placeholder that nothing takes",
  help = "`drop-unused-inputs` removes it, and the host then no longer feeds it.",
  severity = "unknown",
  repairs = { "drop-unused-inputs" },
}

form "opencv-default-input" {
  ops = "PlaceholderWithDefault",
  cause = "OpenCV always takes the default of a PlaceholderWithDefault, so a host cannot feed it",
  help = "The fix makes it an Identity. To feed it, make it an input with `extract:inputs=NAME`.",
  severity = "unknown",
  condition = "the host leaves each PlaceholderWithDefault at its default",
  fix = function(x) this:become("Identity", { x }, { T = this:attr("dtype") }) end,
}

form "opencv-input-cast" {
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
  help = "The input is only cast to float32. The fix gives it that dtype, and removes the Cast.",
  condition = "the host feeds float32, as every blob of OpenCV is",
  fix = function()
    for _, use in ipairs((lib.takers(this:output(0)))) do
      use.node:become("Identity", { this }, { T = "float32" })
    end
    this.graph:sweep(this.graph:nodes("Identity"))
    this:set_attr("dtype", "float32")
  end,
}

form "opencv-output-cast" {
  ops = "Cast",
  only = "ends",
  where = function(x) return x.dtype == "float32" and this:attr("DstT") == "float64" and #this:uses() == 0 end,
  cause = "OpenCV gives its outputs as float32, and has no Cast",
  help = "The output is only cast to float64. The fix removes the Cast, which changes no value.",
  condition = "the host gets float32, as every blob of OpenCV is",
  fix = function(x) this:become("Identity", { x }, { T = "float32" }) end,
}

local function is_constant_output(x)
  return (this.is_public or x and #this:uses() == 0) and lib.is_constant(this:output(0))
end

local function has_other_outputs()
  local own, count = lib.model_outputs(this)
  return count > #own
end

local constant_output = lib.fault_group("opencv-form", {
  ops = "Const Identity",
  only = "ends",
  cause = "OpenCV makes no layer for an output that is a constant",
})

-- The host may never ask for it.
constant_output "opencv-constant-output" {
  where = function(x) return is_constant_output(x) and has_other_outputs() end,
  help = "Keep the value in the host, and leave the output out with `extract`.",
  severity = "unknown",
}

constant_output "opencv-constant-model" {
  where = function(x) return is_constant_output(x) and not has_other_outputs() end,
  help = "The model has no other output, so keep the value in the host.",
}

form "opencv-input-as-output" {
  ops = "Identity",
  only = "ends",
  where = function(x) return this.is_public and importer.has_float_data() and lib.producer(x).op == "Placeholder" end,
  cause = "OpenCV makes no layer for an output that only passes an input on",
  help = "The fix puts a Reshape to the same shape between them.",
  severity = "unknown",
  fix = matrices.as_result,
}

form "opencv-quantized-weights" {
  ops = "Dequantize",
  where = function() return this:output(0).is_weight end,
  cause = "OpenCV takes a Dequantize of weights only in some modes and places",
  help = "`fold-weights` stores them as float32, as OpenCV does when it loads them.",
  severity = "unknown",
  repairs = { "fold-weights" },
}

form "opencv-short-constant" {
  ops = "Const",
  only = "short",
  where = function()
    local value = this:output(0)
    local stored = value.stored
    return stored and stored < lib.product(value.shape) and value.dtype ~= "string"
      and not fusions.is_in_keras_reshape(lib.only_consumer(this, "^StridedSlice$"))
  end,
  cause = "OpenCV does not repeat the last value of a Const",
  help = "TensorFlow stores equal elements at the end of a tensor only once. The fix stores every element.",
  severity = "unknown",
  fix = function()
    -- The first writes a zero for none, and the second repeats it.
    this.graph:spell_out(this)
    this.graph:spell_out(this)
  end,
}

float_form "opencv-int64-sizes" {
  ops = "Reshape Transpose Pad MirrorPad",
  where = function(_, given) return given.dtype == "int64" end,
  cause = "OpenCV reads sizes and axes only as int32",
  help = "The fix stores the shape, the permutation or the paddings as int32.",
  fix = function(_, given)
    this:become(this.op, { this:input(0), Constant(lib.values(given), "int32", given.shape) })
    for _, name in ipairs({ "Tshape", "Tperm", "Tpaddings" }) do
      this:set_attr(name, nil)
    end
    this.graph:sweep({ given })
  end,
}

local expected_attributes = { "data_format", "alpha", "beta", "bias", "depth_radius", "epsilon", "is_training" }

local function absent_default()
  local written = lib.attrs(this)
  for _, name in ipairs(expected_attributes) do
    if written[name] == nil and this:attr(name) ~= nil then
      return name
    end
  end
end

float_form "opencv-stripped-defaults" {
  ops = "AvgPool BiasAdd Conv2D Conv2DBackpropInput DepthwiseConv2dNative FusedBatchNorm FusedBatchNormV3 LRN "
    .. "LeakyRelu MaxPool",
  where = absent_default,
  cause = "OpenCV does not know the defaults of attributes",
  help = "A SavedModel leaves out attributes that hold their default. The fix writes those that the importer reads.",
  fix = function()
    for name in absent_default do
      this:set_attr(name, this:attr(name))
    end
  end,
}
