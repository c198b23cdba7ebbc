-- Where the importer would mistake NHWC for NCHW, or the reverse.

-- Only a data_format tells the importer of an NCHW input.
local function marked_channels_first(image)
  local function all(value) return Constant(value, "float32", { known(image.shape[2]) }) end
  local attrs = { data_format = "NCHW", is_training = false, epsilon = 0 }
  return (FusedBatchNorm(image, all(1), all(0), all(0), all(1), attrs))
end

local function marks_channels_first(node)
  return node.op == "FusedBatchNorm" and node:attr("epsilon") == 0 and node:attr("data_format") == "NCHW"
    and producer(node:input(0)).op == "Placeholder"
end

fault "opencv-layout" {
  ops = "*",
  only = "computed",
  where = function() return this:attr("data_format") == "NCHW" and not marks_channels_first(this) end,
  cause = "OpenCV follows only some ops on NCHW tensors",
  severity = "unknown",
  repairs = { "channels-last" },
}

layout("Placeholder", "an input whose data_format it cannot tell", function()
  local uses, format = lib.takers(this:output(0)), format_behind(this)
  return rank(this:output(0)) == 4 and #uses > 0 and format ~= "NHWC"
    and not (#uses == 1 and marks_channels_first(uses[1].node))
end, function()
  local input, uses, is_first = this:output(0), this:uses(), format_behind(this)
  local image = is_first and Transpose(Transpose(marked_channels_first(input), TO_LAST), TO_FIRST) or marked(input)
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, image)
  end
end)

local function takes_only(ops)
  local uses, is_public = lib.takers(this:output(0))
  for _, use in ipairs(uses) do
    if not ops(use.node) then
      return false
    end
  end
  return not is_public
end

layout("Reshape", "a Reshape of a Reshape", function(x)
  return producer(x).op == "Reshape" and not is_constant(producer(x):input(0))
end, function(x) return as_result(producer(x):input(0)) end)

local function reshapes(node) return node.op == "Reshape" end

local function is_last_reshape(x)
  return producer(x).op ~= "Reshape" and not is_constant(x) and not takes_only(reshapes)
end

layout("Reshape", "a Reshape of a tensor that is no image", function(x)
  return is_last_reshape(x) and rank(x) < 4 and not is_plain(x, true)
end, function(x) this:set_input(0, Transpose(x, range(0, #sizes_of(x)))) end)

-- It takes a shape that starts with two ones for NCHW, and moves nothing.
layout("Reshape", "a Reshape to an image of one row", function(x, given)
  local wanted, sizes = given.values or {}, this:output(0).shape or {}
  return is_last_reshape(x) and #wanted == 4 and math.abs(wanted[1] * wanted[2]) == 1
    and not (sizes[2] == 1 and (sizes[3] == 1 or sizes[4] == 1))
end, function(x)
  local sizes = result_sizes()
  if sizes[2] > 1 then
    return as_result(x)
  end
  return Slice(Reshape(repeated(x, sizes, 2, 2), with(sizes, 2, 2)), { 0, 0, 0, 0 }, { -1, 1, -1, -1 })
end)

-- It makes an image only of another image, or with a single pixel.
layout("Reshape", "a Reshape that makes an image", function(x, given)
  local wanted = given.values or {}
  return is_last_reshape(x) and #wanted == 4 and rank(x) ~= 4 and math.abs(wanted[1] * wanted[2]) ~= 1
end, function(x) return as_result(marked(Reshape(x, { -1, 1, 1, count(result_sizes(), 2) }))) end)

layout("Reshape", "the ops behind a Reshape", function(x)
  return is_last_reshape(x) and rank(this:output(0)) == 4
    and not takes_only(function(node) return reshapes(node) or node:attr("data_format") end)
end, function(x, sizes) return marked(Reshape(x, sizes)) end)

layout("Transpose", "two Transpose nodes that cancel", function(x, order)
  return transposes_by(this, TO_LAST) and transposes_by(producer(x), TO_FIRST) and order
end, function(x) return producer(x):input(0) end)

-- Each round turns the axes behind the finished ones until the next is in front.
layout("Transpose", "a Transpose of four or more axes", function(x, order)
  local uses = lib.takers(this:output(0))
  if rank(x) < 4 or is_constant(x) or transposes_by(this, TO_LAST) and (marks_channels_first(producer(x))
    or transposes_by(producer(x), TO_FIRST)) then
    return false
  end
  for _, use in ipairs(transposes_by(this, TO_FIRST) and uses or {}) do
    if not transposes_by(use.node, TO_LAST) then
      return true
    end
  end
  return not transposes_by(this, TO_FIRST) and order
end, function(x, order)
  local sizes, axes = sizes_of(x), range(0, rank(x))
  for place, wanted in ipairs(lib.values(order)) do
    local found = place
    while axes[found] ~= wanted % #axes do
      found = found + 1
    end
    if count(sizes, place, found - 1) ~= 1 and count(sizes, found) ~= 1 then
      x = Transpose(Reshape(x, { count(sizes, 1, place - 1), count(sizes, place, found - 1), count(sizes, found) }),
        { 0, 2, 1 })
    end
    for _ = place, found - 1 do
      table.insert(axes, table.remove(axes, place))
      table.insert(sizes, table.remove(sizes, place))
    end
  end
  return as_result(x)
end)
