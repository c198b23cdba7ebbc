-- Reads the masks of the StridedSlice that is `this`.

local require_static = require("dims").require_static

local strided_slices = {}

local function is_masked(mask, entry) return this:attr(mask .. "_mask") >> (entry - 1) & 1 == 1 end

-- Of one entry of a StridedSlice: the first index, how many, and the step.
local function range_of(entry, size, start, stop, step)
  if is_masked("shrink_axis", entry) then
    return { start % require_static(size), 1, 1 }
  elseif is_masked("begin", entry) and is_masked("end", entry) and step == 1 then
    return { 0, size, 1 }
  end
  require_static(size)
  local function bound(index, mask)
    if is_masked(mask, entry) then
      index = (mask == "end") == (step > 0) and size or -1
    elseif index < 0 then
      index = index + size
    end
    return step > 0 and math.max(math.min(index, size), 0) or math.max(math.min(index, size - 1), -1)
  end
  local first = bound(start, "begin")
  return { first, -((first - bound(stop, "end")) // step), step }
end

-- For each axis of the input, up to the last that the node names.
function strided_slices.ranges_of(sizes, starts, stops, steps)
  local ranges, unnamed = {}, #sizes
  for entry in ipairs(starts) do
    if not is_masked("ellipsis", entry) and not is_masked("new_axis", entry) then
      unnamed = unnamed - 1
    end
  end
  for entry, step in ipairs(steps) do
    if is_masked("ellipsis", entry) then
      for _ = 1, unnamed do
        table.insert(ranges, { 0, sizes[#ranges + 1], 1 })
      end
    elseif not is_masked("new_axis", entry) then
      table.insert(ranges, range_of(entry, sizes[#ranges + 1], starts[entry], stops[entry], step))
    end
  end
  return ranges
end

return strided_slices
