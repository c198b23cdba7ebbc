-- OpenCV holds a tensor of four axes as NCHW, and others as they are. Its importer guesses which is which from the
-- data_format of nearby nodes. These rules vouch for a few forms, and spell all else in them, mostly through matrices.
-- They lie in rules/, and this file has what they share.

pass = {
  title = "Rewrite forms for OpenCV",
  summary = "Rewrite the forms that OpenCV refuses or computes wrongly, or that it is not known to take.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
}

local MOST_PIECES = 1024
local TO_LAST, TO_FIRST = { 0, 2, 3, 1 }, { 0, 3, 1, 2 }

local function producer(x) return lib.source(x).node end
local function is_constant(x) return producer(x).op == "Const" end
local function rank(x) return x.rank end
local function equal(left, right) return left and right and table.concat(left, ",") == table.concat(right, ",") end
local function count(sizes, first, last) return sizes and math.max(lib.product(sizes, first, last), -1) or -1 end
local function ints(values) return Constant(values, "int32") end

local function with(sizes, axis, size)
  local changed = { table.unpack(sizes) }
  changed[axis] = size
  return changed
end

-- The batch may stay open, since a Reshape works out one size.
local function sizes_of(x)
  local sizes = x.shape
  return sizes and (sizes[1] or 1) ~= 0 and math.min(1, table.unpack(sizes, 2)) == 1 and sizes or lib.sizes(x, 1)
end

local function known(size)
  return size > 0 and size or decline(this.name .. " needs the batch size; give the shapes of the model's inputs")
end

local function result_sizes() return sizes_of(this:output(0)) end
local function as_result(x) return Reshape(x, ints(result_sizes())) end
local function axis_of(given, sizes) return given % #sizes + 1 end

local function around(x, sizes, axis)
  return Reshape(x, { count(sizes, 1, axis - 1), count(sizes, axis) })
end

-- The elements at these indices of one axis, as a matrix.
local function pick(x, sizes, axis, indices)
  local rows, inner, pieces, first = around(x, sizes, axis), count(sizes, axis + 1), {}, 1
  for at, index in ipairs(indices) do
    if indices[at + 1] ~= index + 1 then
      pieces[#pieces + 1] = Slice(rows, { 0, indices[first] * inner }, { -1, (at - first + 1) * inner })
      first = at + 1
    end
  end
  if #pieces > MOST_PIECES or #pieces == 0 then
    decline(("%s would take %d slices"):format(this.name, #pieces))
  end
  return #pieces == 1 and pieces[1] or ConcatV2(pieces, -1), with(sizes, axis, #indices)
end

local function range(first, length, step)
  local indices = {}
  for at = 1, length do
    indices[at] = first + (at - 1) * (step or 1)
  end
  return indices
end

local function repeated(x, sizes, axis, times)
  local rows = around(x, sizes, axis)
  if count(sizes, axis) == 1 then
    return MatMul(rows, Constant(1, "float32", { 1, times }))
  end
  local pieces = {}
  while times > 0 do
    pieces[#pieces + 1] = times % 2 == 1 and rows or nil
    times = times // 2
    rows = times > 0 and ConcatV2({ rows, rows }, -1)
  end
  return #pieces == 1 and pieces[1] or ConcatV2(pieces, -1)
end

local function aligned(sizes, wanted)
  return table.move(sizes, 1, #sizes, #wanted - #sizes + 1, range(1, #wanted, 0))
end

-- Broadcasts to a matrix with that many rows.
local function spread(x, wanted, rows)
  local sizes = aligned(sizes_of(x), wanted)
  if is_constant(x) then
    return Reshape(BroadcastTo(x, with(wanted, 1, known(wanted[1]))), { rows, count(wanted) // rows })
  end
  for axis = #wanted, 1, -1 do
    if sizes[axis] ~= wanted[axis] then
      x, sizes = repeated(x, sizes, axis, known(wanted[axis])), with(sizes, axis, wanted[axis])
    end
  end
  return Reshape(x, rows == 1 and { 1, count(wanted) } or { rows, rows == wanted[1] and count(wanted, 2) or 1 })
end

local function is_alone_behind(x)
  local uses, is_public = lib.takers(lib.source(x))
  return #uses == 1 and not is_public
end

local function is_thin(image) return rank(image) == 4 and (image.shape[2] == 1 or image.shape[3] == 1) end

local function marked(image)
  return MaxPool(image, { ksize = { 1, 1, 1, 1 }, strides = { 1, 1, 1, 1 }, padding = "VALID", data_format = "NHWC" })
end

local function transposes_by(node, order)
  return node.op == "Transpose" and equal(node:input(1).values, order)
end

local function format_behind(input)
  local open, seen, sizes = { input }, {}, input:output(0).shape or {}
  for _, node in ipairs(open) do
    local may_be_planes = #sizes == 4 and sizes[2] < math.min(sizes[3], sizes[4])
    if node:attr("data_format") or may_be_planes and transposes_by(node, TO_LAST) then
      return node:attr("data_format") or "NCHW"
    end
    for _, use in ipairs(node:uses()) do
      if not seen[use.node] and (rank(input:output(0)) ~= 4 or use.input and rank(use.node:input(use.input)) == 4) then
        seen[use.node], open[#open + 1] = true, use.node
      end
    end
  end
end

local makes_matrix, sums = lib.set("MatMul Reshape Squeeze Mean Sum Max"), lib.set("BiasAdd Add AddV2")

-- Whether the importer is sure to take the tensor as it lies.
local function is_plain(x, may_be_unmarked)
  local node = producer(x)
  if node.op == "Placeholder" then
    return not format_behind(node)
  elseif node.op == "Transpose" or node.op == "Reshape" and rank(x) ~= 2 then
    return may_be_unmarked and rank(node:input(0)) ~= 4
  end
  return rank(x) == 2 and makes_matrix[node.op]
    or sums[node.op] and producer(node:input(0)).op == "MatMul"
    or #node:inputs() == 1 and is_plain(node:input(0))
end

-- Other dtypes are the finding of unsupported-op.
local function has_float_data() return (this:attr("T") or "float32") == "float32" end

local function on_floats(where)
  return function(...) return has_float_data() and where(...) end
end

local function form(ops, where, fix, cause)
  fault "opencv-form" { ops = ops, where = on_floats(where), fix = fix, severity = "unknown",
    cause = cause or "OpenCV takes only some forms of {op}, and this is not known to be one" }
end

local function layout(ops, what, where, fix)
  fault "opencv-layout" { ops = ops, where = on_floats(where), fix = fix, severity = "unknown",
    cause = "OpenCV may mistake NHWC for NCHW at " .. what }
end
