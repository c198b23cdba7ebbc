-- Rows of a table, chosen by ids.

local tensors = require "layers.parts.tensors"

local function is_table(tensor)
  return tensor.rank == 2 and (tensor.dtype or ""):find("float") and lib.is_fixed(tensor)
end

-- Keras 3 counts negative ids from the end: where(ids < 0, ids + rows, ids).
local function before_wrapping(ids, rows)
  local choice = tensors.made_by(ids, "SelectV2")
  local test = choice and tensors.made_by(choice:input(0), "Less")
  local sum = test and tensors.made_by(choice:input(1), "Add", "AddV2")
  local plain = sum and tensors.source(choice:input(2))
  if plain and tensors.source(test:input(0)) == plain and tensors.number(test:input(1)) == 0
    and tensors.source(sum:input(0)) == plain and tensors.number(sum:input(1)) == rows then
    return choice:input(2), { choice, test, sum }
  end
  return ids
end

local function embedding(ids, sizes, weight)
  if ids.is_weight then
    return nil
  end
  local x, nodes = before_wrapping(ids, sizes[1])
  return { inputs = { x = x }, outputs = { y = this:output(0) }, weights = { table = weight }, nodes = nodes,
    parameters = { rows = sizes[1], units = sizes[2], wraps_negative = nodes ~= nil } }
end

layer "Embedding" {
  family = "dense",
  describe = function(found)
    return { tensors.counted(found.parameters.rows, "row") .. " of " .. tensors.size_text(found.parameters.units) }
  end,
  ops = "Gather GatherV2",
  read = function(rows, ids, axis)
    return is_table(rows) and (not axis or lib.equal(tensors.axes(axis, 2), { 0 }) and this:attr("batch_dims") == 0)
      and embedding(ids, rows.shape, rows)
  end,
}

layer "Embedding" {
  ops = "ResourceGather",
  read = function(handle, ids)
    local dtype, y = this:attr("dtype"), this:output(0)
    local sizes = handle.element_shape or ids.rank >= 0 and y.rank == ids.rank + 1 and { -1, tensors.size(y, -1) }
    return sizes and #sizes == 2 and dtype:find("float") and (this:attr("batch_dims") or 0) == 0
      and embedding(ids, sizes, function() return ReadVariableOp(handle, dtype) end)
  end,
}

-- Unlike a Gather, it gives zeros for an id that is out of range.
layer "Embedding" {
  match = function(ids, depth, rows)
    return MatMul(OneHot(ids, depth, 1, 0, { axis = -1 }), rows, { transpose_a = false, transpose_b = false })
  end,
  read = function(ids, _, rows)
    local found = is_table(rows) and embedding(ids, rows.shape, rows)
    if found then
      found.parameters.zeroes_others = true
    end
    return found
  end,
}
