-- A recurrent layer whose steps are written out: cells with the same weights, each of which takes the state of the one
-- before.

local cells = require "layers.parts.cells"
local sequences = require "layers.parts.sequences"
local tensors = require "layers.parts.tensors"

local unrolled = {}

unrolled.scope = { is_fixed = lib.is_fixed, hoisted = function(tensor) return tensor end }

local leads_to_state = lib.set("Add AddV2 BiasAdd ClipByValue Elu Identity Maximum Minimum Mul RealDiv Relu Relu6 Selu "
  .. "Sigmoid Slice Softplus Softsign Split SplitV Squeeze StridedSlice Tanh")
local gives_state = lib.set("Add AddV2 Elu GRUBlockCell LSTMBlockCell MatMul Mul Relu Relu6 Selu Sigmoid Softsign Tanh")
local leads_to_sum = lib.set("Add AddV2 BiasAdd Slice Split SplitV Squeeze StridedSlice")
local fused_outputs = { LSTMBlockCell = 6, GRUBlockCell = 3 }

-- Whether the product is one of two in a sum, or takes two tensors side by side.
local function has_partner(node)
  local LONGEST_WAY = 4
  local tensor = node:output(0)
  for _ = 1, tensors.made_by(node:inputs()[1], "ConcatV2") and 0 or LONGEST_WAY do
    local use = tensors.takers(tensor)[1]
    if not (use and leads_to_sum[use.node.op]) then
      return false
    elseif tensors.is_sum(use.node) and (use.input == 1 or not lib.is_fixed(use.node:inputs()[2])
      or tensors.made_by(use.node:input(1), "MatMul", "Squeeze")) then
      return true
    end
    tensor = use.node:output(0)
  end
  return tensor == node:output(0)
end

local function all_cells(graph)
  local found, starts = {}, graph:nodes("LSTMBlockCell", "GRUBlockCell")
  lib.append(starts, lib.filter(graph:nodes("MatMul"), function(node) return lib.try(has_partner, node) end))
  lib.search(starts, function(node, visit)
    local tensor = node:output(fused_outputs[node.op] or 0)
    if tensor.rank <= 2 then
      local cell = gives_state[node.op] and lib.try(cells.read, tensor, unrolled.scope) or nil
      found[#found + 1] = cell
      for _, use in ipairs(node:uses()) do
        if leads_to_state[use.node.op] or cell and use.node.op == "MatMul" then
          visit(use.node)
        end
      end
    end
  end)
  return found
end

-- Each step may read, slice and copy the weights anew.
local function new_keys()
  local keys = {}
  local function key_of(tensor, depth)
    tensor = tensors.source(tensor)
    local node = tensor.node
    if not keys[tensor] then
      local parts = { node.op, tensor.index }
      if tensor.values then
        parts = tensor.values
      elseif #node:inputs() == 0 or (depth or 0) > 4 then
        parts[1] = node.name
      else
        for _, input in ipairs(node:inputs()) do
          parts[#parts + 1] = key_of(input, (depth or 0) + 1)
        end
        for _, name in ipairs({ "axis", "begin_mask", "end_mask", "shrink_axis_mask", "num_split" }) do
          parts[#parts + 1] = node:attr(name)
        end
      end
      keys[tensor] = "(" .. table.concat(parts, ",") .. ")"
    end
    return keys[tensor]
  end
  return key_of
end

local function follows(cell, before, key_of)
  if before.kind ~= cell.kind or before.new_c ~= cell.c or before.after or not cells.orient(cell, before.new_h) then
    return false
  end
  local key = cells.key(cell, key_of)
  for _, h in ipairs(before.before and { before.before.new_h } or before.operands) do
    if cells.orient(before, h) and cells.key(before, key_of) == key then
      return true
    end
  end
  return false
end

local function link(all)
  local by_state, key_of = {}, new_keys()
  for _, cell in ipairs(all) do
    by_state[cell.new_h] = cell
  end
  for _, cell in ipairs(all) do
    for _, operand in ipairs(cell.operands) do
      local before = not cell.before and by_state[operand]
      if before and lib.try(follows, cell, before, key_of) then
        cell.before, before.after = before, cell
      end
    end
  end
end

-- The sequence of which the tensors are all the items, from its first or from its last.
local function input_of(items)
  local node = items[1].node
  local axes = node.op == "Unpack" and node:attr("num") == #items and tensors.axes({ node:attr("axis") }, 3)
  local reversed = items[1].index > 0
  for position, item in ipairs(items) do
    axes = axes and item == node:output(reversed and #items - position or position - 1) and axes
  end
  local input = axes and axes[1] < 2 and sequences.input(node:input(0), axes[1])
  if input then
    input.reversed = input.reversed ~= reversed
    table.insert(input.nodes, node)
  end
  return input or nil
end

local function take_outputs(found, results)
  for _, use in ipairs(tensors.takers(results[1])) do
    local items = use.node.op == "Pack" and use.node:inputs() or {}
    local axes = #items == #results and tensors.axes({ use.node:attr("axis") }, 3)
    for position, result in ipairs(axes and results or {}) do
      axes = axes and tensors.source(items[position]) == result and axes
    end
    if axes and axes[1] < 2 then
      return sequences.add_output(found, use.node:output(0), axes[1])
    end
  end
  found.outputs.steps = results
end

local function layer_from(first)
  local items, results, last = {}, {}, first
  -- A sum of two products is a cell only if it is repeated, and Keras makes one step only to learn its shapes.
  if not first.after and (first.kind == "SimpleRNN" or not sequences.is_taken(first.new_h)
    or not (cells.orient(first, first.operands[2]) or cells.orient(first, first.operands[1]))) then
    return nil
  end
  repeat
    last = #items > 0 and last.after or first
    if last.before then
      cells.orient(last, last.before.new_h)
    end
    items[#items + 1], results[#results + 1] = last.x, last.new_h
  until not last.after
  local found = sequences.layer(first.kind, input_of(items), items)
  sequences.add_cell(found, first, { initial = first.h, exit = last.new_h },
    first.c and { initial = first.c, exit = last.new_c })
  take_outputs(found, results)
  found.head, found.parameters.unrolled = first.new_h.node, true
  return sequences.finish(found)
end

function unrolled.find(graph)
  local all, layers = all_cells(graph), {}
  link(all)
  for _, cell in ipairs(all) do
    layers[#layers + 1] = not cell.before and lib.try(layer_from, cell) or nil
  end
  return layers
end

return unrolled
