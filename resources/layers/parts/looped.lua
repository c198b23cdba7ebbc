-- A recurrent layer that is written as a loop over the items of a sequence.

local cells = require "layers.parts.cells"
local loops = require "layers.parts.loop"
local sequences = require "layers.parts.sequences"
local tensors = require "layers.parts.tensors"

local looped = {}

-- A step that is masked keeps the old value. Returns the new one, the old one, and the `mask` or the `lengths` outside.
local function unmasked(loop, tensor)
  local choice = tensors.made_by(tensor, "Select", "SelectV2")
  if not choice then
    return tensors.source(tensor), nil, {}
  end
  local condition, first, second = table.unpack(choice:inputs())
  local test, tile = tensors.made_by(condition, "GreaterEqual"), tensors.made_by(condition, "Tile")
  if test and choice.op == "Select" and loop.counts(test:input(0)) and loop.outer(test:input(1)) then
    return tensors.source(second), first, { lengths = tensors.source(loop.outer(test:input(1))) }
  end
  local item = tile and tensors.size(tile:input(0), -1) == 1 and tile:input(0) or condition
  local mask, maker = loops.sequence_of(loop, item)
  if mask and tensors.size(item, -1) == 1 and item.rank == 2 then
    return tensors.source(first), second, { mask = tensors.source(mask), maker = maker }
  end
  return tensor, nil, {}
end

local function is_same_mask(left, right)
  return left.mask == right.mask and left.lengths == right.lengths
end

-- The new value of a state, and its mask.
local function update_of(loop, variable)
  local new, old, masking = unmasked(loop, variable.next)
  return (not old or loop.variable(old) == variable) and new or nil, masking
end

local function cell_with_state(loop, variable)
  local is_state = (variable.value.dtype or ""):find("float") and variable.value.rank == 2
    and not loop.outer(variable.value)
  local new_h, masking = update_of(loop, variable)
  local cell = is_state and new_h and cells.read(new_h, loop)
  if not (cell and cells.orient(cell, variable.value)) then
    return nil
  end
  cell.masking, cell.h_variable, cell.c_variable = masking, variable, cell.c and loop.variable(cell.c)
  if cell.c then
    local new_c, its_masking = update_of(loop, cell.c_variable or variable)
    return new_c == cell.new_c and is_same_mask(masking, its_masking) and cell or nil
  end
  return cell
end

-- The cells from the one that takes the item to the one that no other takes. Nil unless they are one line of one kind.
local function stack_in(loop)
  local by_input, count, stack = {}, 0, {}
  for _, variable in ipairs(loop.variables) do
    local cell = cell_with_state(loop, variable)
    if cell then
      by_input[cell.x], count = cell, count + 1
      stack[1] = loops.sequence_of(loop, cell.x) and cell or stack[1]
    end
  end
  while #stack > 0 and #stack < count do
    local cell = by_input[stack[#stack].new_h]
    if not (cell and cell.kind == stack[1].kind and is_same_mask(cell.masking, stack[1].masking)) then
      return nil
    end
    stack[#stack + 1] = cell
  end
  return stack[1] and stack
end

-- How a bound compares with the number of steps: "equal", "more" (or equal), "fewer", or nil if that is not known.
local function compared(bound, found, input, depth)
  local node, number, steps = tensors.producer(bound), tensors.number(bound), found.parameters.steps
  local function side(position) return compared(node:input(position), found, input, depth - 1) end
  if number and steps >= 0 then
    return number == steps and "equal" or number > steps and "more" or "fewer"
  elseif depth == 0 then
    return nil
  elseif node.op == "StridedSlice" and tensors.made_by(node:input(0), "Shape") and bound.rank == 0 then
    local measured = tensors.source(tensors.producer(node:input(0)):input(0))
    return input.time_axes[measured] and input.time_axes[measured] == tensors.number(node:input(1)) and "equal" or nil
  elseif node.op == "Max" and found.inputs.lengths and sequences.same_lengths(node:input(0), found.inputs.lengths) then
    -- The steps after the longest sequence would change nothing.
    return "more"
  elseif node.op == "Max" and node:input(0).rank == 0 then
    return side(0)
  elseif node.op == "Maximum" then
    local left, right = side(0), side(1)
    return (left == "equal" or left == "more" or right == "equal" or right == "more") and "more" or nil
  elseif node.op == "Minimum" then
    local left, right = side(0), side(1)
    return (left == "fewer" or right == "fewer") and "fewer" or left and right and (left == right and left or "equal")
  end
end

local function takes_all_steps(loop, found, input)
  local DEEPEST_BOUND = 4
  local results = {}
  for _, bound in ipairs(loops.bounds(loop) or decline("it does not count its steps")) do
    results[compared(bound, found, input, DEEPEST_BOUND) or "open"] = true
  end
  found.doubt = results.open and "it is not known to take every step" or found.doubt
  return not results.fewer and (results.equal or results.open)
end

local function take_mask(found, masking, input)
  found.inputs.lengths = masking.lengths
  if not masking.mask then
    return true
  end
  local mask = sequences.input(masking.mask, 0)
  local expand = tensors.made_by(mask.x, "ExpandDims")
  expand = expand and lib.equal(tensors.axes(expand:input(1), 3), { 2 }) and expand or nil
  found.inputs.mask = expand and expand:input(0) or mask.x
  lib.append(found.nodes, lib.append(mask.nodes, { expand }))
  lib.append(found.nodes, { masking.maker })
  return mask.reversed == input.reversed and mask.time_axis == input.time_axis
end

-- What a masked step writes: "zeros", the "previous" output, or the "state". Nil if it is none of those.
local function masked_output(loop, written, old, top)
  local variable = loop.variable(old)
  if variable == top.h_variable then
    return "state"
  elseif variable and not loop.outer(old) then
    return tensors.source(variable.next) == tensors.source(written) and sequences.is_zeros(variable.initial)
      and "previous"
  end
  return sequences.is_zeros(old) and "zeros"
end

-- Whether it is x times a factor and a random mask, as a DropoutWrapper has it.
local function is_dropout_of(tensor, x)
  local DEEPEST_MASK = 6
  local function is_random(mask, depth)
    return mask.node.effects.draws_random
      or depth > 0 and lib.any(mask.node:inputs(), function(input) return is_random(input, depth - 1) end)
  end
  local function scales_x(factor)
    local node = tensors.producer(factor)
    return (node:is("divide") or node:is("multiply")) and tensors.source(node:input(0)) == x and node:input(1).rank <= 0
  end
  local mask = tensors.made_by(tensor, "Mul") and select(2, tensors.sides(tensors.producer(tensor), scales_x))
  return mask and is_random(mask, DEEPEST_MASK)
end

local function take_outputs(found, loop, top)
  for _, variable in ipairs(loop.variables) do
    local written, keeps_last = loops.written_to(loop, variable)
    local new, old, masking = unmasked(loop, written or variable.next)
    local has_dropout = written and new ~= top.new_h and is_dropout_of(new, top.new_h)
    if written and (new == top.new_h or has_dropout) and is_same_mask(masking, top.masking) then
      found.doubt = has_dropout and "its output has a dropout" or found.doubt
      local stacked, last = loops.read_from(loop, variable)
      found.parameters.masked_output = old and (masked_output(loop, written, old, top) or decline("it masks otherwise"))
      found.outputs.last = last
      if stacked then
        sequences.add_output(found, stacked, 0, keeps_last)
      end
      return
    end
  end
end

local function has_effect(node)
  local effects = node.effects
  return effects.writes_state or effects.acts_outside or effects.asserts
end

-- Takes a While or a LoopCond. It returns nil, or declines, unless that is a recurrent layer.
function looped.read(node)
  local loop = loops.read(node)
  local stack = stack_in(loop)
  if not stack then
    return nil
  end
  local sequence, maker = loops.sequence_of(loop, stack[1].x)
  local input = sequences.input(sequence, 0, stack[1].masking.lengths)
  local found = sequences.layer(stack[1].kind, input)
  if not (take_mask(found, stack[1].masking, input) and takes_all_steps(loop, found, input)) then
    return nil
  end
  for _, cell in ipairs(stack) do
    sequences.add_cell(found, cell, cell.h_variable, cell.c_variable)
  end
  take_outputs(found, loop, stack[#stack])
  found.head = node
  lib.append(lib.append(found.nodes, { maker }), loop.all_nodes())
  if lib.any(found.nodes, has_effect) then
    found.doubt = "its loop has an effect"
  end
  return sequences.finish(found)
end

return looped
