pass = {
  name = "drop-stale-shapes",
  summary = "Remove the _output_shapes notes that contradict inference, and keep all others.",
  exactness = "exact",
  automatic = true,
  checks = { "output-shapes" },
}

local forwarders = { Enter = true, Switch = true, Merge = true, Identity = true, NextIteration = true, Exit = true }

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
