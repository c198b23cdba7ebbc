pass = {
  name = "remove-dropout", title = "Remove dropout",
  summary = "Take out a dropout that keeps every element, and the noise that it draws.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-op/idle-dropout", "unsupported-op/idle-dropout" },
}

local function only_use(node)
  local uses = node:uses()
  return #uses == 1 and uses[1].input and uses[1] or decline(node.name .. " serves for more than the mask of a dropout")
end

local function other_value(use)
  local other = use.node:input(1 - use.input)
  return other and other.values and #other.values == 1 and other.values[1]
    or decline(use.node.name .. " takes a value that is not known")
end

-- The node that turns the noise into a mask, if that is all ones. Noise lies in [0, 1) before it is scaled and moved.
local function full_mask(noise)
  local lowest, width, use = 0, 1, only_use(noise)
  while use.node.op == "Mul" or use.node.op == "Add" or use.node.op == "AddV2" or use.node.op == "Enter" do
    local value = use.node.op == "Enter" and 0 or other_value(use)
    if use.node.op == "Mul" then
      lowest, width = lowest * value, width * value
    else
      lowest = lowest + value
    end
    use = only_use(use.node)
  end
  local is_full = use.node.op == "Floor" and lowest == 1 and width == 1
    or use.node.op == "GreaterEqual" and use.input == 0 and width > 0 and other_value(use) <= lowest
  return is_full and use.node or decline(noise.name .. " belongs to no dropout that keeps every element")
end

-- Whether the noise has the shape of x, or of what x is a multiple of. That holds for open sizes too.
local function is_shaped_like(noise, x)
  local shape, node = lib.producer(noise:input(0)), lib.producer(x)
  if shape.op ~= "Shape" then
    return false
  end
  local measured = lib.source(shape:input(0))
  local is_scaled = (node.op == "Mul" or node.op == "RealDiv") and node:input(1).rank == 0
  return measured == lib.source(x) or is_scaled and measured == lib.source(node:input(0))
end

-- The nodes that apply the mask, each with the tensor that it lets through. Nil if the mask has another use.
local function find_appliers(noise, mask, appliers)
  for _, use in ipairs(mask:uses()) do
    local node = use.node
    local applies = use.input and node.op == "Mul" or use.input == 0 and node.op:find("^Select")
    local kept = applies and node:input(1 - use.input)
    local sizes = node:output(0).shape
    if kept and (lib.same_sizes(kept.shape, sizes) or is_shaped_like(noise, kept) and lib.equal(kept.shape, sizes)) then
      appliers[#appliers + 1] = { node = node, kept = kept }
    elseif not (use.input and node.op == "Cast" and find_appliers(noise, node, appliers)) then
      return nil
    end
  end
  return appliers
end

function repair(_, noise)
  local appliers = find_appliers(noise, full_mask(noise), {})
  if not appliers then
    -- Any noise gives the same mask, so none will do.
    return noise:replace(Fill(noise:input(0), 0))
  end
  for _, applier in ipairs(appliers) do
    applier.node:replace(applier.kept)
  end
end
