-- A StridedSlice that adds axes, which the converter turns into a Reshape with a constant shape.

local function has(mask, entry) return this:attr(mask .. "_mask") >> entry & 1 == 1 end

-- The axes for ExpandDims, in the order of their use. Behind an ellipsis they count from the end.
local function added_axes(entries)
  local axes = {}
  local function walk(first, last, step, axis)
    for entry = first, last, step do
      if has("ellipsis", entry) then
        return true
      elseif has("new_axis", entry) then
        table.insert(axes, axis)
      end
      axis = axis + ((has("new_axis", entry) or not has("shrink_axis", entry)) and step or 0)
    end
  end
  if walk(0, entries - 1, 1, 0) then
    walk(entries - 1, 0, -1, -1)
  end
  return axes
end

local function add_axes_afterwards(x, begins, ends, strides)
  local entries, kept = lib.sizes(begins)[1], {}
  local masks = { begin_mask = 0, end_mask = 0, ellipsis_mask = 0, shrink_axis_mask = 0 }
  for entry = 0, entries - 1 do
    if has("ellipsis", entry) or not has("new_axis", entry) then
      for name, bits in pairs(masks) do
        masks[name] = bits | (this:attr(name) >> entry & 1) << #kept
      end
      table.insert(kept, entry)
    end
  end
  if #kept > 0 then
    x = StridedSlice(x, GatherV2(begins, kept, 0), GatherV2(ends, kept, 0), GatherV2(strides, kept, 0), masks)
  end
  for _, axis in ipairs(added_axes(entries)) do
    x = ExpandDims(x, axis)
  end
  return x
end

local form = lib.fault_group("tflite-form", {
  ops = "StridedSlice",
  help = "The fix adds the axes afterwards, with ExpandDims.",
  runtime_message = "op is neither a custom op nor a flex op",
  fix = add_axes_afterwards,
})

form "tflite-slice-of-many-axes" {
  where = function(x)
    local axes, added = x.rank, this:attr("new_axis_mask")
    while added > 0 do
      axes, added = axes + (added & 1), added >> 1
    end
    return x.rank <= 5 and axes > 5 and not lib.is_weight(x)
  end,
  cause = "TensorFlow Lite has StridedSlice for up to five axes, and counts those that it adds",
}

form "tflite-slice-of-open-sizes" {
  where = function(x)
    return this:attr("new_axis_mask") ~= 0 and #lib.filter(x.shape or {}, function(size) return size < 0 end) > 1
  end,
  cause = "TensorFlow Lite can refuse a StridedSlice that adds an axis to a tensor with several open sizes",
  severity = "unknown",
}
