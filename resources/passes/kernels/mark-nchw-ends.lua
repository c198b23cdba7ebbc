pass = {
  name = "mark-nchw-ends", title = "Mark NCHW inputs and outputs",
  summary = "Have OpenCV take and give NCHW images as they are, through nodes that change nothing.",
  exactness = "exact",
  models = "tensorflow",
  checks = { "opencv-nchw-input", "opencv-nchw-output" },
}

-- OpenCV moves the axes of every tensor that it takes for NHWC. This has to run before other rewrites, after which
-- nothing tells the layout of the original any more.

local function through_nhwc(image)
  return Transpose(Transpose(image, { 0, 2, 3, 1 }), { 0, 3, 1, 2 })
end

-- Only a data_format tells the importer of an NCHW input.
local function mark_input(image)
  local uses, channels = image:uses(), image.shape[2]
  if image.dtype ~= "float32" then
    for _, use in ipairs((lib.takers(image))) do
      if use.node.op ~= "Cast" then
        decline(use.node.name .. " takes an input that is no float32")
      end
      mark_input(use.node:output(0))
    end
    return
  elseif channels < 0 then
    decline(image.name .. " has an open number of channels; give the shapes of the model's inputs")
  end
  local ones, zeros = Constant(1, "float32", { channels }), Constant(0, "float32", { channels })
  local attrs = { data_format = "NCHW", is_training = false, epsilon = 0 }
  local marked = through_nhwc((FusedBatchNorm(image, ones, zeros, zeros, ones, attrs)))
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, marked)
  end
end

local function mark_output(graph, node)
  if #node:outputs() > 1 then
    decline(node.name .. " has several outputs; end each in an Identity of its own")
  end
  local value = graph:add(node.name .. "/value", node.op, node:inputs(), lib.attrs(node))
  lib.move_uses(node, value)
  node:replace(through_nhwc(value:output(0)))
end

function repair(graph, node, finding)
  local name = node.name
  if finding.check == "opencv-nchw-input" then
    mark_input(node:output(0))
  else
    mark_output(graph, node)
  end
  print(name .. " is NCHW, so OpenCV has it as TensorFlow does.")
end
