pass = {
  name = "drop-stale-shapes", title = "Drop stale _output_shapes",
  summary = "Remove each _output_shapes that contradicts inference, and keep all others.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "output-shapes/stale-shape" },
}

local function notes_a_scalar(node)
  local notes = node:attr("_output_shapes")
  return notes and type(notes[1]) == "table" and #notes[1] == 0
end

function repair(_, node)
  if not notes_a_scalar(node) then
    return node:set_attr("_output_shapes", nil)
  end
  -- The nodes that hand the tensor on were noted as handles too, also where the importer cannot tell.
  lib.search({ node }, function(current, visit)
    current:set_attr("_output_shapes", nil)
    for _, use in ipairs(current:uses()) do
      local hands_on = use.input == 0 or (use.input and use.node:is("merge"))
      if hands_on and use.node:is("forwarder") and notes_a_scalar(use.node) then
        visit(use.node)
      end
    end
  end)
end
