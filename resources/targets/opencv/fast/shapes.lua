-- Ops that only change how a tensor is looked at.

local importer, views, walk = require "importer", require "views", require "walk"

walk.form("Identity StopGradient", walk.view)

walk.form("ExpandDims Reshape Squeeze", function(x)
  local view, shape = walk.view(x), this:output(0).shape
  -- The rules have their own forms for vectors and scalars.
  return view and shape and #shape >= 2 and #view.shape >= 2 and not views.is_constant(view)
    and views.reshaped_as(view, shape)
end)

local function marks_an_end(x)
  return lib.is_nchw_hint(lib.producer(x))
    or importer.transposes_by(this, importer.TO_FIRST) and select(2, lib.takers(this:output(0)))
end

walk.form("Transpose", function(x, order)
  local view = walk.view(x)
  if view and order.values and #view.shape >= 2 and not views.is_constant(view) and not marks_an_end(x) then
    return views.transposed(view, lib.map(order.values, function(axis) return axis % #view.shape + 1 end))
  end
end)
