pass = {
  name = "narrow-floats", title = "Compute float64 in float32",
  summary = "Compute in float32 what is computed in float64, with the weights rounded. Inputs and outputs keep their "
    .. "dtypes.",
  exactness = "conditional",
  condition = "the seven digits of float32 are enough between the model's inputs and outputs",
  models = "tensorflow",
  repairs = { "unsupported-op/double" },
  advised_for = { "openvino-float64-input", "openvino-float64-digits" },
}

local is_double = lib.set("float64")
local SMALLEST_FLOAT = 2 ^ -126
-- Behind an offset and a factor of this size, the rounding of float32 stays near 1e-4.
local LARGEST_PLAIN_WEIGHT = 64

local function has_double(tensors)
  return lib.any(tensors, function(tensor) return lib.base_dtype(tensor) == "float64" end)
end

local function nodes_with_doubles(graph)
  return lib.filter(graph:nodes(), function(node) return has_double(node:outputs()) or has_double(node:inputs()) end)
end

local function computes_in_doubles(graph)
  return lib.any(nodes_with_doubles(graph), function(node) return not lib.is_cast_at_edge(node, is_double) end)
end

-- Brings all into the main graph, and computes what depends on weights alone while it still has all its digits.
local function flatten(graph)
  lib.freeze_variables_of(graph, is_double)
  lib.inline_calls(graph)
  graph:lower_control_flow()
  graph:fold_weights()
  -- A lowered loop waits for its weights, which would keep them beside their rounded copies.
  for _, node in ipairs(graph:nodes("Const")) do
    if node:attr("dtype") == "float64" and #node:controls() == 0 then
      for _, use in ipairs(lib.filter(node:uses(), function(use) return not use.input end)) do
        use.node:remove_control(node)
      end
      graph:sweep({ node })
    end
  end
  graph:refresh()
end

-- A script cannot read a large constant, so the folder looks for it.
local function largest_of(constants)
  local largest, probes = {}, {}
  for _, node in ipairs(constants) do
    largest[node] = 0
    for _, value in ipairs(node:attr("value").values or {}) do
      largest[node] = math.abs(value) < math.huge and math.max(largest[node], math.abs(value)) or largest[node]
    end
    if not node:attr("value").values then
      lib.beside(node)
      probes[node] = node.graph:add("probe", "NoOp", {})
      probes[node]:add_control(Max(Abs(Reshape(node:output(0), { -1 })), { 0 }).node)
    end
  end
  if next(probes) then
    next(probes).graph:fold_weights()
  end
  for node, probe in pairs(probes) do
    local folded = probe:controls()[1]
    largest[node] = folded.op == "Const" and folded:attr("value").values[1] or 0
    node.graph:remove(probe)
    node.graph:sweep({ folded })
  end
  return largest
end

local function require_weights_up_to(limit, nodes, reason)
  local constants = lib.filter(nodes, function(node) return node.op == "Const" end)
  local largest = largest_of(constants)
  for _, node in ipairs(constants) do
    if largest[node] > limit or largest[node] > 0 and largest[node] < SMALLEST_FLOAT then
      decline(("%s holds %g, %s"):format(node.name, largest[node], reason))
    end
  end
end

local is_plain = lib.set("Abs Add AddN AddV2 BiasAdd Const Elu Fill Identity LeakyRelu Maximum Mean Minimum Mul Neg "
  .. "Relu Relu6 Selu Sigmoid Softmax Softplus Softsign Sub Tanh ZerosLike")
local plain_families = { "concat", "convolution", "gather", "matrix_product", "measure", "pad", "pass_through", "pool",
  "rearrangement", "reshape", "slice", "split" }

-- Unasked, only a network that takes and gives float32, and has nothing that would magnify a rounding.
local function require_plain_network(nodes)
  local ADVICE = "; if float32 is enough, give --pass narrow-floats"
  for _, node in ipairs(nodes) do
    if node:is("placeholder") or node.is_public and has_double(node:outputs()) then
      decline(node.name .. " is an input or an output of float64" .. ADVICE)
    elseif not (is_plain[node.op] or lib.any(plain_families, function(family) return node:is(family) end)
      or node.op == "Cast" and node:attr("SrcT"):find("^float") and node:attr("DstT"):find("^float")) then
      decline(("%s (%s) may need the digits of float64%s"):format(node.name, node.op, ADVICE))
    end
  end
  if not lib.any(nodes, function(node) return node:is("matrix_product") or node:is("convolution") end) then
    decline(nodes[1].name .. " belongs to no layer, and may be float64 for its digits" .. ADVICE)
  end
  require_weights_up_to(LARGEST_PLAIN_WEIGHT, nodes, "beside which float32 may lose digits" .. ADVICE)
end

local function narrow(graph, is_asked)
  if not lib.any(graph:graphs(), computes_in_doubles) then
    return
  end
  flatten(graph)
  local nodes, dtypes = nodes_with_doubles(graph), {}
  if is_asked or #nodes == 0 then
    require_weights_up_to(lib.LARGEST_FLOAT, nodes, "which float32 cannot")
  else
    require_plain_network(nodes)
  end
  -- A list that is only reserved has no such tensor, but names the dtype.
  nodes = lib.filter(graph:nodes(), function(node)
    dtypes[node] = #node:outputs() > 0 and node:output(0).dtype == "float64" and "float64" or nil
    return not lib.is_cast_at_edge(node, is_double)
  end)
  for _, node in ipairs(nodes) do
    lib.move_to_float32(node, dtypes[node], is_double)
  end
  graph:fold_weights()
end

function run(graph)
  narrow(graph, true)
end

local is_tried = false

function repair(graph)
  if not is_tried then
    is_tried = true
    narrow(graph:graph(), false)
  end
end
