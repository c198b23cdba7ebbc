pass = {
  name = "drop-stale-shapes", title = "Drop stale _output_shapes",
  summary = "Remove each _output_shapes that contradicts inference, and keep all others.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "output-shapes/stale-shape" },
}

local forwarders = lib.set("Enter Switch Merge Identity NextIteration Exit")

local function notes_a_scalar(node)
  local notes = node:attr("_output_shapes")
  return notes and type(notes[1]) == "table" and #notes[1] == 0
end

function repair(_, node)
  local was_handle = notes_a_scalar(node)
  local open = { node }
  while #open > 0 do
    local current = table.remove(open)
    current:set_attr("_output_shapes", nil)
    -- The nodes that hand the tensor on were noted as handles too, also where the importer cannot tell.
    for _, use in ipairs(was_handle and current:uses() or {}) do
      local hands_on = use.input == 0 or (use.input and use.node.op == "Merge")
      if hands_on and forwarders[use.node.op] and notes_a_scalar(use.node) then
        open[#open + 1] = use.node
      end
    end
  end
end
