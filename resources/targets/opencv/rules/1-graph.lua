-- Inputs, outputs, constants, attributes and control inputs.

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

fault "opencv-form" {
  ops = "*",
  only = "computed",
  where = function()
    local result = this:output(0)
    local axes = result.rank
    return (axes < 2 or axes > 4) and result.dtype == "float32" and has_float_data()
  end,
  cause = "OpenCV is known to take only tensors of two, three or four axes",
  severity = "unknown",
}

fault "opencv-form" {
  ops = "Const Identity",
  only = "ends",
  where = function(x) return (this.is_public or x and #this:uses() == 0) and is_constant(this:output(0)) end,
  cause = "OpenCV makes no layer for an output that is a constant",
  severity = "unknown",
}

fault "opencv-form" {
  ops = "Identity",
  only = "ends",
  where = function(x) return this.is_public and has_float_data() and producer(x).op == "Placeholder" end,
  cause = "OpenCV makes no layer for an output that only passes an input on",
  severity = "unknown",
  fix = as_result,
}

fault "opencv-form" {
  ops = "Const",
  where = function()
    local value = this:output(0)
    local stored = value.stored
    return stored and stored < lib.product(value.shape) and value.dtype ~= "string"
  end,
  cause = "OpenCV does not repeat the last value of a Const",
  severity = "unknown",
  fix = function()
    -- The first writes a zero for none, and the second repeats it.
    this.graph:spell_out(this)
    this.graph:spell_out(this)
  end,
}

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
