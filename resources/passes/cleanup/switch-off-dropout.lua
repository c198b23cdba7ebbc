pass = {
  name = "switch-off-dropout", title = "Switch off dropout",
  summary = "Take out a dropout that was exported switched on, with the scaling that makes up for it.",
  exactness = "conditional",
  condition = "the model is run for inference, and its noise is not wanted",
  models = "tensorflow",
  repairs = { "training-mode/dropout" },
}

-- Wide enough for a factor in float16.
local TOLERANCE = 2e-3

local function single_value(tensor)
  return tensor.values and #tensor.values == 1 and tensor.values[1]
end

-- The mask is noise >= rate, or floor(share + noise).
local function kept_share(mask)
  local sum = mask.op == "Floor" and mask:producer(0)
  local rate = mask.op == "GreaterEqual" and single_value(mask:input(1))
  return rate and 1 - rate or sum and (single_value(sum:input(0)) or single_value(sum:input(1)))
    or decline(mask.name .. " keeps a share that is not known")
end

-- Only a factor that makes up for the dropped share is the dropout's. Any other is the model's own.
local function unscaled(tensor, share)
  local node = lib.producer(tensor)
  local function makes_up(factor) return factor and math.abs(factor * share - 1) < TOLERANCE end
  if node.op == "Mul" then
    for slot = 0, 1 do
      if makes_up(single_value(node:input(slot))) then
        return node:input(1 - slot)
      end
    end
  elseif node.op == "RealDiv" or node.op == "Div" then
    local divisor = single_value(node:input(1))
    if divisor and makes_up(1 / divisor) then
      return node:input(0)
    end
  end
  return decline(tensor.name .. " is not scaled up for its dropout, so inference may need a factor of its own")
end

local function bypass(mask, share)
  for _, use in ipairs(mask:uses()) do
    local node = use.node
    if use.input and node.op == "Cast" then
      bypass(node, share)
    elseif use.input and node.op == "Mul" or use.input == 0 and node.op:find("^Select") then
      node:replace(unscaled(node:input(1 - use.input), share))
    else
      decline(node.name .. " takes the mask of a dropout for something else")
    end
  end
end

-- The chain leads from the noise to the mask.
function repair(_, _, finding)
  local mask = finding.chain[#finding.chain]
  bypass(mask, kept_share(mask))
end
