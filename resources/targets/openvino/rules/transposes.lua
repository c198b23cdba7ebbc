-- OpenVINO puts each op on images between transposes, and then moves those and the model's own through other ops until
-- they cancel. It gets some of these moves wrong.

local doubt = lib.fault_group("openvino-form", { severity = "unknown" })

local takes_images = lib.set("AdjustContrastv2 Conv2DBackpropInput Conv3DBackpropInputV2 CropAndResize DepthToSpace "
  .. "ExtractImagePatches LRN SpaceToDepth")

local function has_transposes(node)
  return node.op == "Transpose" or takes_images[node.op] or node:attr("data_format") == "NCHW"
    or node:is("convolution") or node:is("pool") or node:is("batch_norm") or node:is("resize")
end

local function long_axes(x) return lib.filter(x.shape, function(size) return size ~= 1 end) end

-- A transpose passes a Reshape only if that merely adds or drops axes of size 1.
local function passes_transposes(node)
  if node.op ~= "Reshape" then
    return not (node:is("matrix_product") or node:is("convolution") or node:is("pool") or node:is("measure")
      or node:is("tensor_list") or node:is("tensor_array"))
  end
  local x, result = node:input(0), node:output(0)
  return node:producer(1).op ~= "Shape"
    and (not (x.shape and result.shape) or lib.equal(long_axes(x), long_axes(result)))
end

local function moves_batch(node)
  if node.op == "Transpose" then
    return (node:input(1).values or {})[1] ~= 0
  end
  local result = node:output(0)
  return result and result.rank > 0 and passes_transposes(node) and lib.any(node:inputs(), function(x)
    local is_broadcast = node:is("elementwise") and not lib.is_weight(x)
    return x.rank > 0 and x.rank ~= result.rank
      and (is_broadcast or x == node:input(0) and not lib.is_weight(x) and x.shape[1] ~= result.shape[1])
  end)
end

local function follows(is_wanted) return lib.reaches(lib.producers_of, passes_transposes, is_wanted) end
local function precedes(is_wanted) return lib.reaches(lib.consumers_of, passes_transposes, is_wanted) end

local follows_transpose, precedes_transpose = follows(has_transposes), precedes(has_transposes)
local follows_moved_batch, precedes_moved_batch = follows(moves_batch), precedes(moves_batch)

-- A test for a Transpose that may swap rows and columns. One by `harmless` does not, unless it is joined with another.
local function swaps_axes(harmless, meets_another)
  return function(node)
    return node.op == "Transpose" and node:input(0).rank ~= 3
      and (not lib.equal(node:input(1).values, harmless) or meets_another(node))
  end
end

local follows_swap = follows(swaps_axes({ 0, 2, 3, 1 }, follows_transpose))
local precedes_swap = precedes(swaps_axes({ 0, 3, 1, 2 }, precedes_transpose))
local precedes_far_move = precedes(function(node)
  return node.op == "Transpose" and moves_batch(node) and not lib.equal(node:input(1).values, { 1, 0, 2 })
end)

-- No transpose passes these two, and OpenVINO drops them once it has moved the transposes.
local function barrier(x)
  return Reshape(Reshape(x, { -1 }), Shape(x))
end

local function between_barriers(x, ...)
  return barrier(this:add(this.op, { lib.is_weight(x) and x or barrier(x), ... }, lib.attrs(this)))
end

local HELP = "The fix puts it between Reshape nodes that change nothing, which no transpose passes."

doubt "openvino-transposed-tile" {
  ops = "Tile",
  where = function(x, multiples)
    local counts = multiples.values
    return x.rank ~= 1 and x.rank ~= 2 and follows_transpose(this)
      and (not counts or lib.any(counts, function(count) return count ~= counts[1] end))
  end,
  cause = "OpenVINO can repeat the wrong axes in a Tile behind a Transpose or an op on images",
  help = HELP,
  fix = between_barriers,
}

local function is_transpose(node) return node.op == "Transpose" end

local follows_own_transpose, precedes_own_transpose = follows(is_transpose), precedes(is_transpose)

-- Those around ops on images swap the axes of a matrix only where its rows are not the batch.
doubt "openvino-transposed-log-softmax" {
  ops = "LogSoftmax",
  where = function(x)
    return x.rank <= 2 and x.rank ~= 1 and (follows_own_transpose(this) or precedes_own_transpose(this)
      or follows_transpose(this) and follows_moved_batch(this)
      or precedes_transpose(this) and precedes_moved_batch(this))
  end,
  cause = "OpenVINO can compute a LogSoftmax along the other axis beside a Transpose, as in log_softmax(x, axis=0)",
  help = HELP,
  fix = between_barriers,
}

local plain_families = { "constant", "elementwise", "pass_through", "placeholder", "reshape" }

-- OpenVINO also writes other ops with transposes, such as an Einsum or a loop.
local function may_have_transposes(node)
  return has_transposes(node)
    or not (node.op:find("MatMul") or lib.any(plain_families, function(family) return node:is(family) end))
end

local may_follow_transpose, may_precede_transpose = follows(may_have_transposes), precedes(may_have_transposes)

doubt "openvino-log-softmax-axis" {
  ops = "LogSoftmax",
  where = function(x) return x.rank > 2 and (may_follow_transpose(this) or may_precede_transpose(this)) end,
  cause = "OpenVINO can compute a LogSoftmax along another axis beside a Transpose or an op on images",
  help = "The fix spells it out with Max, Exp, Sum and Log.",
  severity = "error",
  fix = lib.log_softmax,
}

local function has_blocks_of_channels() return (this:input(1).shape or {})[1] == this:input(0).rank - 1 end

local function is_disturbed_before()
  return follows_transpose(this) and (has_blocks_of_channels() or follows_moved_batch(this)) or follows_swap(this)
end

local function is_disturbed_after()
  return precedes_transpose(this) and (has_blocks_of_channels() or precedes_moved_batch(this)) or precedes_swap(this)
end

doubt "openvino-transposed-blocks" {
  ops = "BatchToSpaceND SpaceToBatchND",
  where = function() return is_disturbed_before() or is_disturbed_after() end,
  cause = "OpenVINO can mix up the blocks of a {op}, as in a dilated convolution, beside a Transpose that moves the "
    .. "batch or swaps rows and columns",
  help = HELP,
  -- No barrier goes between it and its convolution, with which it is fused.
  fix = function(x, ...)
    local has_barrier_after = is_disturbed_after()
    local result = this:add(this.op, { is_disturbed_before() and barrier(x) or x, ... }, lib.attrs(this))
    return has_barrier_after and barrier(result) or result
  end,
}

doubt "openvino-transposed-gather" {
  ops = "Gather GatherV2 ResourceGather",
  where = function(_, indices, axis)
    if (this:attr("batch_dims") or 0) ~= 0 then
      return follows_transpose(this) or precedes_transpose(this)
    elseif indices.rank == 0 or indices.rank == 1 and indices.shape[1] ~= 1 then
      return false
    end
    -- It is right about an embedding, with a batch of any size, that stays in front or goes behind the time axis.
    local is_embedding = (not axis or lib.equal(axis.values, { 0 }))
      and not lib.contains({ table.unpack(indices.shape or {}, 2) }, 1)
    return precedes_transpose(this) and (not is_embedding or precedes_far_move(this))
  end,
  cause = "OpenVINO can misplace the axes of a {op} beside a Transpose or an op on images",
  help = HELP,
  fix = between_barriers,
}

local function is_view(node)
  return node:is("reshape") or node.op == "SpaceToBatchND"
end

local feeds_images = lib.reaches(lib.consumers_of, is_view, has_transposes)

-- Whether an op on images also takes the tensor, or the one that it is a Reshape of.
local function is_shared_with_images(part)
  return not lib.is_weight(part) and lib.search({ lib.origin(part).node }, function(node, visit)
    if feeds_images(node) then
      return true
    elseif node:is("reshape") then
      visit(lib.origin(node:input(0)).node)
    end
  end)
end

-- Where all axes in front are 1, the parts are computed right into the result.
local function parts_in_place(...)
  local parts, result = { ... }, this:output(0)
  local axis = this.op == "Pack" and this:attr("axis") or (table.remove(parts).values or {})[1] or 0
  for position = 1, result.rank > 0 and axis % result.rank or 0 do
    if result.shape[position] > 1 then
      return {}
    end
  end
  local positions = {}
  for position = 2, #parts do
    local part = parts[position]
    if (this.op == "Pack" or lib.origin(part).node:is("reshape")) and is_shared_with_images(part) then
      table.insert(positions, position)
    end
  end
  return positions
end

doubt "openvino-shared-concat-part" {
  ops = "ConcatV2 Pack",
  where = function(x, ...) return x.dtype == "float32" and #parts_in_place(x, ...) > 0 end,
  cause = "OpenVINO can have an op on images read other memory, where a {op} takes the same tensor, reshaped",
  help = "The fix joins a copy, Maximum(x, x).",
  fix = function(...)
    for _, position in ipairs(parts_in_place(...)) do
      local part = this:input(position - 1)
      this:set_input(position - 1, Maximum(part, part))
    end
  end,
}
