pass = {
  name = "switch-off-dropout", title = "Switch off dropout",
  summary = "Take out a dropout that was exported switched on, with the scaling that makes up for it.",
  exactness = "conditional",
  condition = "the model is run for inference, and its noise is not wanted",
  models = "tensorflow",
  repairs = { "training-mode/dropout" },
}

local function unscaled(tensor)
  local node = lib.source(tensor).node
  for slot = node.op == "Mul" and 0 or 1, 1 do
    local factor = (node.op == "Mul" or node.op == "RealDiv" or node.op == "Div") and node:input(slot).values
    if factor and #factor == 1 and (node.op == "Mul") == (factor[1] > 1) then
      return node:input(1 - slot)
    end
  end
  return decline(tensor.name .. " is not scaled up before its dropout, so inference may need a factor of its own")
end

local function bypass(mask)
  for _, use in ipairs(mask:uses()) do
    local node = use.node
    if use.input and node.op == "Cast" then
      bypass(node)
    elseif use.input and node.op == "Mul" or use.input == 0 and node.op:find("^Select") then
      node:replace(unscaled(node:input(1 - use.input)))
    else
      decline(node.name .. " takes the mask of a dropout for something else")
    end
  end
end

-- The chain leads from the noise to the mask.
function repair(_, _, finding)
  bypass(finding.chain[#finding.chain])
end
