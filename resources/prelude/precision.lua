-- More of `lib`: moves nodes from other floats to float32. `is_other` is the set of those dtypes.

local host = ...
local lib = host.exports.lib

-- Whether the node gives what was stored or fed, and computes nothing.
function lib.holds_values(node)
  return node:is("constant") or node:is("placeholder") or node.effects.holds_state or node.effects.reads_state
end

local function is_cast_default(node)
  local function is_other_use(use) return use.node.op ~= "PlaceholderWithDefault" end
  return node:attr("SrcT") == "float32" and #node:uses() > 0 and not lib.any(node:uses(), is_other_use)
end

-- An input or an output that is already cast right at the edge of the model.
function lib.is_cast_at_edge(node, is_other)
  local source = node.op == "Cast" and node:producer(0) or node
  local is_input = source.op == "Placeholder"
    or source.op == "PlaceholderWithDefault" and is_cast_default(source:producer(0))
  if not is_input or not is_other[source:output(0).dtype] then
    return is_cast_default(node)
      or node.op == "Cast" and node.is_public and node:attr("SrcT") == "float32" and #node:uses() == 0
  end
  return not lib.any(source:uses(), function(use) return use.node:attr("DstT") ~= "float32" end)
end

-- Their saver and their checkpoint would keep the other dtype.
function lib.freeze_variables_of(graph, is_other)
  if lib.any(graph:nodes_that_are("variable"), function(node) return is_other[node:attr("dtype")] end) then
    graph:freeze_all_signatures()
  end
end

local function retype_attributes(node, is_other)
  for name, value in pairs(lib.attrs(node)) do
    if is_other[value] then
      node:set_attr(name, "float32")
    elseif type(value) == "table" and type(value[1]) == "string" then
      for position, dtype in ipairs(value) do
        value[position] = is_other[dtype] and "float32" or dtype
      end
      node:set_attr(name, value)
    end
  end
  if node.op == "Cast" and node:attr("SrcT") == node:attr("DstT") then
    node:become("Identity", nil, { T = node:attr("DstT") })
  end
end

local function cast_output(node, dtype)
  local inner = node.graph:add(node.name .. "/float32", node.op, node:inputs(), lib.attrs(node))
  node:output(0):replace_with(inner)
  node:become("Cast", { inner }, { SrcT = "float32", DstT = dtype })
  return inner
end

-- `dtype` is that of its result before any edit, if that is one of the others. What holds values gets a Cast, and an
-- output keeps its dtype. Returns the node that then computes, if any.
function lib.move_to_float32(node, dtype, is_other)
  if lib.holds_values(node) then
    if dtype and node.op == "PlaceholderWithDefault" then
      node:set_input(0, node.graph:add(node.name .. "/default", "Cast", { node:input(0) },
        { SrcT = "float32", DstT = dtype }))
    end
    if dtype and not node:is("tensor_list") and #node:uses() > 0 then
      node:output(0):replace_with(node.graph:add(node.name .. "/float32", "Cast", { node },
        { SrcT = dtype, DstT = "float32" }))
    end
  elseif node.op == "Bitcast" and (dtype or is_other[node:attr("T")]) then
    decline(("%s works on the bits of %s"):format(node.name, dtype or node:attr("T")))
  elseif not node.effects.writes_state then
    retype_attributes(node, is_other)
    return dtype and node.is_public and cast_output(node, dtype) or node
  end
end
