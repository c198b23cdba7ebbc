-- Where the importer would mistake NHWC for NCHW, or the reverse.

local dims, importer, matrices = require "dims", require "importer", require "matrices"
local layout, transposes_by, with_layout_hint = importer.layout, importer.transposes_by, importer.with_layout_hint
local TO_FIRST, TO_LAST = importer.TO_FIRST, importer.TO_LAST
local as_result, count, producer = matrices.as_result, dims.count, lib.producer

local MISTAKEN_AT = "OpenCV may mistake NHWC for NCHW at "

local nchw_tensors

local function is_nchw(tensor)
  if tensor.rank ~= 4 or this.graph.is_function then
    return false
  elseif not nchw_tensors then
    nchw_tensors = {}
    for _, each in ipairs(this.graph:nchw_tensors()) do
      nchw_tensors[each] = true
    end
  end
  return nchw_tensors[tensor]
end

local function lacks_nchw_hint(image)
  return lib.any(lib.takers(image), function(use)
    return use.node.op == "Cast" and lacks_nchw_hint(use.node:output(0))
      or use.node.op ~= "Cast" and not lib.is_nchw_hint(use.node)
  end)
end

fault "opencv-nchw-input" {
  group = "opencv-layout",
  ops = "Placeholder",
  where = function() return is_nchw(this:output(0)) and lacks_nchw_hint(this:output(0)) end,
  cause = "OpenCV may take an NCHW input for NHWC",
  help = "`mark-nchw-ends` follows it with a layer that changes nothing and has that data_format.",
  severity = "unknown",
  repairs = { "mark-nchw-ends" },
}

fault "opencv-nchw-output" {
  group = "opencv-layout",
  ops = "*",
  only = "ends",
  where = function()
    local image = lib.model_outputs(this)[1]
    -- channels-last ends an NCHW op in such a Transpose.
    return image and is_nchw(image) and not importer.gives_nchw(image) and not lib.is_constant(image)
      and producer(image):attr("data_format") ~= "NCHW"
  end,
  cause = "OpenCV may take an NCHW output for NHWC, and move its last axis to the front",
  help = "`mark-nchw-ends` ends it in a Transpose to NCHW.",
  severity = "unknown",
  repairs = { "mark-nchw-ends" },
}

fault "opencv-nchw-op" {
  group = "opencv-layout",
  ops = "*",
  only = "computed",
  where = function() return this:attr("data_format") == "NCHW" and not lib.is_nchw_hint(this) end,
  cause = "OpenCV follows only some ops on NCHW tensors",
  help = "`channels-last` has the op compute in NHWC.",
  severity = "unknown",
  repairs = { "channels-last" },
}

layout "opencv-input-layout" {
  ops = "Placeholder",
  where = function()
    local image = this:output(0)
    return image.rank == 4 and #lib.takers(image) > 0 and importer.format_downstream(this) ~= "NHWC"
      and image.dtype == "float32" and not is_nchw(image)
  end,
  cause = MISTAKEN_AT .. "an input whose data_format it cannot tell",
  help = "The fix follows the input with a layer that changes nothing and has a data_format.",
  fix = function()
    local uses = this:uses()
    local image = with_layout_hint(this:output(0), this:output(0).shape)
    for _, use in ipairs(uses) do
      use.node:set_input(use.input, image)
    end
  end,
}

-- What an earlier Reshape takes. An image needs the hints between the two, and other results do not.
local function reshaped_before(x)
  local node = producer(x)
  while this:output(0).rank ~= 4 and importer.is_hint(node) do
    node = producer(node:input(0))
  end
  return node.op == "Reshape" and not lib.is_constant(node:input(0)) and node:input(0)
end

layout "opencv-reshape-chain" {
  ops = "Reshape",
  where = reshaped_before,
  cause = MISTAKEN_AT .. "a Reshape of a Reshape",
  help = "The fix reshapes once.",
  fix = function(x) return as_result(reshaped_before(x)) end,
}

local function all_consumers(test)
  local uses, is_public = lib.takers(this:output(0))
  for _, use in ipairs(uses) do
    if not test(use.node) then
      return false
    end
  end
  return not is_public
end

local function is_reshape(node) return node.op == "Reshape" end

-- The others go when their chain is joined.
local function is_single_reshape(x)
  return producer(x).op ~= "Reshape" and not lib.is_constant(x) and not all_consumers(is_reshape)
end

-- One that changes nothing may still stand in for an input, or keep the next layer from being fused.
local function is_needless(x)
  local node = producer(x)
  return x.rank == 2 and lib.equal(x.shape, this:output(0).shape) and x.shape[2] > 0 and node.op ~= "Placeholder"
    and not node:is("matrix_product") and not select(2, lib.takers(this:output(0)))
end

layout "opencv-reshape-of-non-image" {
  ops = "Reshape",
  where = function(x)
    -- Other ranks are left only at the inputs.
    local is_due = x.rank == 2 or x.rank == 3 or x.rank > 0 and x.rank ~= 4 and producer(x).op == "Placeholder"
    return is_due and is_single_reshape(x) and not importer.keeps_layout(x, true)
  end,
  cause = MISTAKEN_AT .. "a Reshape of a tensor that is no image",
  help = "The fix puts a Transpose before it that moves nothing, after which the importer assumes no layout.",
  fix = function(x)
    if is_needless(x) then
      return x
    end
    this:set_input(0, Transpose(x, dims.range(0, #dims.of(x))))
  end,
}

layout "opencv-reshape-to-one-row" {
  ops = "Reshape",
  where = function(x, given)
    local wanted, sizes = given.values or {}, this:output(0).shape or {}
    return is_single_reshape(x) and #wanted == 4 and math.abs(wanted[1] * wanted[2]) == 1
      and not (sizes[2] == 1 and (sizes[3] == 1 or sizes[4] == 1))
  end,
  cause = MISTAKEN_AT .. "a Reshape to an image of one row",
  help = "The importer takes a shape that starts with two ones for NCHW. The fix makes two rows, and slices one off.",
  fix = function(x)
    local sizes = dims.of_result()
    if sizes[2] > 1 then
      return as_result(x)
    end
    return Slice(Reshape(matrices.tile(x, sizes, 2, 2), dims.with(sizes, 2, 2)), { 0, 0, 0, 0 }, { -1, 1, -1, -1 })
  end,
}

layout "opencv-reshape-to-image" {
  ops = "Reshape",
  where = function(x, given)
    local wanted = given.values or {}
    return is_single_reshape(x) and #wanted == 4 and x.rank ~= 4 and math.abs(wanted[1] * wanted[2]) ~= 1
  end,
  cause = MISTAKEN_AT .. "a Reshape that makes an image",
  help = "The importer makes an image only of another image, or with one row of one channel. The fix starts with that.",
  fix = function(x)
    local row = { -1, 1, count(dims.of_result(), 2), 1 }
    return as_result(with_layout_hint(Reshape(x, row), row))
  end,
}

layout "opencv-layout-after-reshape" {
  ops = "Reshape",
  where = function(x)
    local function guesses_layout(use) return not is_reshape(use.node) and not use.node:attr("data_format") end
    return is_single_reshape(x) and this:output(0).rank == 4 and lib.any(lib.takers(this:output(0)), guesses_layout)
  end,
  cause = MISTAKEN_AT .. "the ops behind a Reshape",
  help = "The fix follows the Reshape with a layer that changes nothing and has a data_format.",
  fix = function(x, sizes) return with_layout_hint(Reshape(x, sizes), this:output(0).shape) end,
}

layout "opencv-cancelling-transposes" {
  ops = "Transpose",
  where = function(x) return transposes_by(this, TO_LAST) and transposes_by(producer(x), TO_FIRST) end,
  cause = MISTAKEN_AT .. "two Transpose nodes that cancel",
  help = "The fix leaves both out.",
  fix = function(x) return producer(x):input(0) end,
}

layout "opencv-transpose-rank" {
  ops = "Transpose",
  where = function(x, order)
    if x.rank < 4 or lib.is_constant(x) or importer.guards_input(this) then
      return false
    elseif transposes_by(this, TO_LAST) then
      return not (lib.is_nchw_hint(producer(x)) or transposes_by(producer(x), TO_FIRST))
    elseif transposes_by(this, TO_FIRST) then
      return not importer.gives_nchw(this:output(0))
    end
    return order ~= nil
  end,
  cause = MISTAKEN_AT .. "a Transpose of four or more axes",
  help = "The fix moves the axes with Transpose nodes of rank 3.",
  fix = function(x, order) return as_result(matrices.transposed(x, dims.of(x), lib.values(order))) end,
}
