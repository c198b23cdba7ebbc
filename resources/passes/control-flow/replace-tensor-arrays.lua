pass = {
  name = "replace-tensor-arrays", title = "Replace TensorArrays by TensorLists",
  summary = "Replace each TensorArray of a known size by a TensorList, so that its loop can stay a loop.",
  exactness = "conditional",
  condition = "no run relies on the error for an element that is written twice, or read after it was cleared",
  models = "tensorflow",
}

local array_ops = lib.set("TensorArrayReadV3 TensorArrayWriteV3 TensorArrayScatterV3 TensorArrayGatherV3 "
  .. "TensorArraySizeV3")

-- The nodes that hand the tensor on, and the ops on the array that take it. The flow goes on through a write.
local function follow(array, start, is_flow)
  local carriers, users, seen, open = {}, {}, {}, { start }
  for _, tensor in ipairs(open) do
    for _, use in ipairs(tensor:uses()) do
      local node = use.node
      local carries = node:is("forwarder") or node:is("switch")
      if node.is_public and carries or not (carries or array_ops[node.op]) then
        decline(node.name .. " uses " .. array.name .. " in a way that a TensorList does not allow")
      elseif not seen[node] then
        seen[node] = true
        table.insert(carries and carriers or users, node)
        if carries or is_flow and node.op:find("Write") or is_flow and node.op:find("Scatter") then
          open[#open + 1] = node:output(0)
          if node:is("switch") then
            table.insert(open, node:output(1))
          end
        end
      end
    end
  end
  return carriers, users, seen
end

local function covers_all(indices, size)
  local range = lib.producer(indices)
  if range.op == "Range" then
    return lib.values(range:input(0))[1] == 0 and lib.values(range:input(1))[1] == size
      and lib.values(range:input(2))[1] == 1
  end
  for position, index in ipairs(lib.values(indices)) do
    if index ~= position - 1 then
      return false
    end
  end
  return #indices.values == size
end

local function element_shape(array, users)
  local found
  for _, user in ipairs(users) do
    if user.op:find("Write") or user.op:find("Scatter") then
      local sizes = { table.unpack(lib.sizes(user:input(2)), user.op:find("Scatter") and 2 or 1) }
      found = (not found or lib.same_sizes(found, sizes)) and sizes
        or decline("the elements of " .. array.name .. " differ in shape")
    end
  end
  return found or decline("nothing is written to " .. array.name)
end

local function convert(user, dtype, size, sizes)
  lib.beside(user)
  local inputs = user:inputs()
  local list, attrs = inputs[#inputs], { element_dtype = dtype }
  -- New constants must not hang on the handle, which is about to go.
  user:set_inputs({ table.unpack(inputs, 2) })
  if (user.op:find("Scatter") or user.op:find("Gather")) and not covers_all(inputs[2], size) then
    decline(user.name .. " does not take all elements in their order")
  elseif user.op:find("Size") then
    user:become("Identity", { Constant(size, "int32") }, { T = "int32" })
  elseif user.op:find("Write") then
    user:become("TensorListSetItem", { list, inputs[2], inputs[3] }, attrs)
  elseif user.op:find("Read") then
    user:become("TensorListGetItem", { list, inputs[2], Constant(sizes, "int32") }, attrs)
  elseif user.op:find("Scatter") then
    attrs.shape_type = "int32"
    user:become("TensorListFromTensor", { inputs[3], Constant(sizes, "int32") }, attrs)
  else
    attrs.num_elements = size
    user:become("TensorListStack", { list, Constant(sizes, "int32") }, attrs)
  end
end

-- An array keeps every write, and a list only those that are handed on.
local function require_flow_order(array, users)
  for _, user in ipairs(users) do
    if user.op:find("Write") or user.op:find("Scatter") then
      local is_handed_on = #lib.takers(user:output(0)) > 0
      for _, use in ipairs(user:uses()) do
        is_handed_on = is_handed_on and use.input ~= nil
      end
      if not is_handed_on then
        decline(user.name .. " writes to " .. array.name .. " without handing on its flow")
      end
    end
  end
end

local function replace(graph, array)
  local handles, users = follow(array, array:output(0), false)
  local flows, flow_users, is_on_flow = follow(array, array:output(1), true)
  for _, user in ipairs(users) do
    if not is_on_flow[user] or #users ~= #flow_users or array:attr("dynamic_size") then
      decline(array.name .. " grows, or shares its flow with another TensorArray")
    end
  end
  require_flow_order(array, users)
  local dtype, size, sizes = array:attr("dtype"), lib.values(array:input(0))[1], element_shape(array, users)
  local list = TensorListReserve(Constant(sizes, "int32"), array:input(0), { element_dtype = dtype })
  array:output(1):replace_with(list)
  for _, carrier in ipairs(flows) do
    carrier:set_attr("T", "variant")
    carrier:set_attr("_output_shapes", nil)
  end
  local leftovers = { list.node }
  for _, user in ipairs(users) do
    for _, input in ipairs(user:inputs()) do
      leftovers[#leftovers + 1] = input.node
    end
    convert(user, dtype, size, sizes)
  end
  leftovers[#leftovers + 1] = array:producer(0)
  for _, node in ipairs({ array, table.unpack(handles) }) do
    graph:remove(node, true)
  end
  for position = #leftovers, 1, -1 do
    if not leftovers[position].exists then
      table.remove(leftovers, position)
    end
  end
  graph:sweep(leftovers)
end

function run(model)
  lib.each_node(model, { "TensorArrayV3" }, replace)
end
