-- What OpenCV's importer makes of a graph, and the kinds of fault that come of it.

local dims = require "dims"

local importer = { TO_LAST = { 0, 2, 3, 1 }, TO_FIRST = { 0, 3, 1, 2 } }

function importer.has_one_consumer(x)
  local uses, is_public = lib.takers(lib.source(x))
  return #uses == 1 and not is_public
end

function importer.is_one_row_or_column(image)
  return image.rank == 4 and (image.shape[2] == 1 or image.shape[3] == 1)
end

local SMALLEST_PLANE_FOR_BATCH_NORM = 32

-- A layer that changes nothing, and whose data_format tells the importer that the image is NHWC. A MaxPool is ten times
-- as slow as the others, but it needs no sizes, and it keeps the name of an output.
function importer.with_layout_hint(image, sizes)
  sizes = (this.op == "Placeholder" or not this.is_public) and sizes or { -1, -1, -1, -1 }
  local channels, plane = sizes[4], dims.count(sizes, 2, 3)
  if channels == 1 then
    return BiasAdd(image, Constant({ -0.0 }, "float32"), { data_format = "NHWC" })
  elseif channels > 1 and plane >= SMALLEST_PLANE_FOR_BATCH_NORM then
    local function each_channel(value) return Constant(value, "float32", { channels }) end
    local ones, attrs = each_channel(1), { data_format = "NHWC", is_training = false, epsilon = 0 }
    return (FusedBatchNorm(image, ones, each_channel(-0.0), each_channel(0), ones, attrs))
  end
  return MaxPool(image, { ksize = { 1, 1, 1, 1 }, strides = { 1, 1, 1, 1 }, padding = "VALID", data_format = "NHWC" })
end

function importer.transposes_by(node, order)
  return node.op == "Transpose" and lib.equal(node:input(1).values, order)
end

local function holds_only(x, number)
  local values = lib.is_constant(x) and lib.constant_values(x)
  return values and not lib.any(values, function(value) return value ~= number end)
end

-- A layer that changes nothing, and only steers the importer's guess of the layout.
function importer.is_hint(node)
  if node.op == "Transpose" then
    return node:input(0).rank ~= 4 and importer.transposes_by(node, dims.range(0, node:input(0).rank))
  elseif node.op == "BiasAdd" then
    return lib.equal(node:input(1).shape, { 1 }) and holds_only(node:input(1), 0)
  elseif node.op == "FusedBatchNorm" then
    local _, scale, offset, mean, variance = table.unpack(node:inputs())
    return node:attr("epsilon") == 0 and node:attr("data_format") == "NHWC" and not node:attr("is_training")
      and holds_only(scale, 1) and holds_only(offset, 0) and holds_only(mean, 0) and holds_only(variance, 1)
  end
  return node.op == "MaxPool" and lib.product(node:attr("ksize")) * lib.product(node:attr("strides")) == 1
    and node:attr("padding") == "VALID"
end

-- It keeps the importer from taking an input for an image.
function importer.guards_input(node)
  return node.op == "Transpose" and node:input(0).rank > 0 and importer.is_hint(node)
    and lib.producer(node:input(0)).op == "Placeholder"
end

function importer.squeezes_to_scalar(node)
  return node.op == "Squeeze" and node:input(0).rank == 2 and lib.equal(node:attr("squeeze_dims"), { 0, 1 })
end

-- Whether it comes from a Transpose to NCHW on which nothing computes. The importer then moves no axis.
function importer.gives_nchw(image)
  local function computes(use) return not importer.transposes_by(use.node, importer.TO_LAST) end
  return importer.transposes_by(lib.producer(image), importer.TO_FIRST)
    and not lib.any(lib.takers(lib.source(image)), computes)
end

-- The data_format that the importer guesses for an input, from the nearest node that has one.
function importer.format_downstream(input)
  local rank = input:output(0).rank
  return lib.search({ input }, function(node, visit)
    if node:attr("data_format") then
      return node:attr("data_format")
    end
    for _, use in ipairs(node:uses()) do
      if rank ~= 4 or use.input and use.node:input(use.input).rank == 4 then
        visit(use.node)
      end
    end
  end)
end

local makes_matrix, sums = lib.set("Reshape Squeeze Mean Sum Max"), lib.set("BiasAdd Add AddV2")

-- Whether the importer is sure to take the tensor as it lies, or with `may_be_unknown` at least not for an image.
function importer.keeps_layout(x, may_be_unknown)
  local node = lib.producer(x)
  if node.op == "Placeholder" then
    return not importer.format_downstream(node)
  elseif node.op == "Transpose" or node.op == "Reshape" and x.rank ~= 2 then
    return may_be_unknown and node:input(0).rank ~= 4
  elseif node.op == "MatMul" then
    return lib.is_constant(node:input(1))
  elseif x.rank == 2 and makes_matrix[node.op] or sums[node.op] and lib.producer(node:input(0)).op == "MatMul" then
    return true
  end
  return #node:inputs() == 1 and importer.keeps_layout(node:input(0))
end

-- Other dtypes are the finding of unsupported-op.
function importer.has_float_data()
  return (this:attr("T") or "float32") == "float32"
end

importer.form = lib.fault_group("opencv-form")

-- Faults of float nodes that the rules cannot vouch for.
local function doubt_group(group, cause)
  local declare = lib.fault_group(group, { severity = "unknown", cause = cause })
  return function(name)
    return function(rule)
      local where = rule.where
      rule.where = function(...) return importer.has_float_data() and (not where or where(...)) end
      return declare(name)(rule)
    end
  end
end

importer.float_form =
  doubt_group("opencv-form", "OpenCV takes only some forms of {op}, and this is not known to be one")
importer.layout = doubt_group("opencv-layout")

return importer
