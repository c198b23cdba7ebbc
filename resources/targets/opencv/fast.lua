-- OpenCV is fast on images, and slow at all that moves elements between an image and another shape. So each tensor
-- stays where the layer before has left it, and Reshape and Transpose only change how later ops look at it.

pass = {
  title = "Write fast forms for OpenCV",
  summary = "Choose the layout of the whole graph, so that elements move only where a layer needs them elsewhere. "
    .. "Compute sequences as images, and fold a batch norm into the MatMul before it.",
  exactness = "exact",
  models = "tensorflow",
  replaces = { "BatchToSpaceND", "SpaceToBatchND", "Unpack" },
}

require "shapes"
require "elementwise"
require "contractions"
require "windows"
require "steps"

local dense, walk = require "dense", require "walk"

-- Freezing in TensorFlow 2 has the outputs wait for the weights, which would keep each beside its new form.
local function stop_waiting_for_weights(graph)
  local function is_computed(node) return #node:outputs() == 0 or not lib.is_constant(node:output(0)) end
  for _, node in ipairs(graph:nodes("NoOp")) do
    if not node.is_public and #node:controls() > 0 and not lib.any(node:controls(), is_computed) then
      for _, use in ipairs(node:uses()) do
        use.node:remove_control(node)
      end
      graph:sweep({ node })
    end
  end
end

function run(graph)
  if #graph:nodes("Enter", "Switch") == 0 then
    stop_waiting_for_weights(graph)
    if #graph:nodes("BatchToSpaceND") > 0 then
      lib.layers(graph, "Convolution")
    end
    walk.run(graph)
    graph:refresh()
    dense.fold(graph)
  end
end
