pass = {
  name = "widen-floats", title = "Compute in float32",
  summary = "Compute in float32 what is computed in float16 or bfloat16. Inputs and outputs keep their dtypes.",
  exactness = "conditional",
  condition = "nothing relies on the rounding or the overflow of 16-bit floats",
  models = "tensorflow",
  repairs = { "unsupported-op/half" },
}

local is_half = lib.set("float16 bfloat16")

local function cast(graph, tensor, from, to)
  return graph:add(tensor.node.name .. "/" .. to, "Cast", { tensor }, { SrcT = from, DstT = to })
end

local function widen_attributes(node)
  for name, value in pairs(lib.attrs(node)) do
    if is_half[value] then
      node:set_attr(name, "float32")
    elseif type(value) == "table" and type(value[1]) == "string" then
      for position, dtype in ipairs(value) do
        value[position] = is_half[dtype] and "float32" or dtype
      end
      node:set_attr(name, value)
    end
  end
  if node.op == "Cast" and node:attr("SrcT") == node:attr("DstT") then
    node:become("Identity", nil, { T = node:attr("DstT") })
  end
end

local function narrow_output(graph, node, dtype)
  local inner = graph:add(node.name .. "/wide", node.op, node:inputs(), lib.attrs(node))
  node:output(0):replace_with(inner)
  node:become("Cast", { inner }, { SrcT = "float32", DstT = dtype })
end

local function holds_values(node)
  return node:is("constant") or node:is("placeholder") or node.effects.holds_state or node.effects.reads_state
end

function run(graph)
  graph:lower_control_flow()
  local found = {}
  for _, node in ipairs(graph:nodes()) do
    local has_half = false
    for _, tensor in ipairs(node:outputs()) do
      has_half = has_half or is_half[tensor.dtype or ""]
    end
    found[#found + 1] = { node = node, dtype = has_half and node:output(0).dtype }
  end
  for _, entry in ipairs(found) do
    local node, dtype = entry.node, entry.dtype
    if holds_values(node) and not node:is("tensor_list") and dtype then
      node:output(0):replace_with(#node:uses() > 0 and cast(graph, node:output(0), dtype, "float32") or node)
    elseif node.op == "Bitcast" and (dtype or is_half[node:attr("T")]) then
      decline(node.name .. " works on the bits of 16-bit floats")
    elseif not holds_values(node) and not node.effects.writes_state then
      widen_attributes(node)
      if dtype and node.is_public then
        narrow_output(graph, node, dtype)
      end
    end
  end
  graph:fold_weights()
end
