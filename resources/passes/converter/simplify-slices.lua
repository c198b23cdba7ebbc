pass = {
  name = "simplify-slices", title = "Simplify StridedSlice masks",
  summary = "Replace the ellipsis, new_axis and shrink_axis masks of StridedSlice by ExpandDims and Squeeze.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-slice/masks" },
}

local function has(node, mask, entry)
  return node:attr(mask .. "_mask") >> (entry - 1) & 1 == 1
end

-- A bound as a position from -1 to the axis's size.
local function position(bound, size, stride)
  local lowest, highest = stride > 0 and 0 or -1, stride > 0 and size or size - 1
  return math.max(lowest, math.min(bound < 0 and bound + size or bound, highest))
end

-- One { first, stop, stride } for each axis, where nil stands for as far as it goes.
-- Then the axes to drop, and the places of new ones in the result.
local function read_entries(node, shape, begins, ends, strides)
  local runs, dropped, added, named = {}, {}, {}, 0
  for entry = 1, #begins do
    named = named + ((has(node, "ellipsis", entry) or has(node, "new_axis", entry)) and 0 or 1)
  end
  local function keep_whole(count)
    for _ = 1, count do
      runs[#runs + 1] = { stride = 1 }
    end
  end
  for entry, stride in ipairs(strides) do
    local size = shape[#runs + 1]
    if has(node, "ellipsis", entry) then
      keep_whole(#shape - named)
    elseif has(node, "new_axis", entry) then
      added[#added + 1] = #runs - #dropped + #added
    elseif has(node, "shrink_axis", entry) then
      local first = position(begins[entry], size, 1)
      dropped[#dropped + 1], runs[#runs + 1] = #runs, { first = first, stop = first + 1, stride = 1 }
    else
      local first = not has(node, "begin", entry) and position(begins[entry], size, stride) or nil
      local stop = not has(node, "end", entry) and position(ends[entry], size, stride) or nil
      runs[#runs + 1] = { first = first, stop = stop ~= -1 and stop or nil, stride = stride }
    end
  end
  keep_whole(#shape - #runs)
  return runs, dropped, added
end

local function slice(tensor, runs)
  local begins, ends, strides, attrs, cuts = {}, {}, {}, { begin_mask = 0, end_mask = 0 }, false
  for axis, run in ipairs(runs) do
    begins[axis], ends[axis], strides[axis] = run.first or 0, run.stop or 0, run.stride
    attrs.begin_mask = attrs.begin_mask | (run.first and 0 or 1 << (axis - 1))
    attrs.end_mask = attrs.end_mask | (run.stop and 0 or 1 << (axis - 1))
    cuts = cuts or run.first or run.stop or run.stride ~= 1
  end
  return cuts and StridedSlice(tensor, begins, ends, strides, attrs) or tensor
end

function repair(_, node)
  local tensor, begins, ends, strides = table.unpack(node:inputs())
  lib.sizes(node:output(0), 1)
  local runs, dropped, added =
    read_entries(node, lib.sizes(tensor, 1), lib.values(begins), lib.values(ends), lib.values(strides))
  tensor = slice(tensor, runs)
  tensor = #dropped > 0 and Squeeze(tensor, { squeeze_dims = dropped }) or tensor
  for _, axis in ipairs(added) do
    tensor = ExpandDims(tensor, axis)
  end
  node:replace(tensor)
end
