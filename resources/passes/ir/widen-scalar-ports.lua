pass = {
  name = "widen-scalar-ports", title = "Widen 0-D constants to [1]",
  summary = "Make [1] of each 0-D constant on which MYRIAD 2020.1 asserts. Readers that need a scalar keep one.",
  exactness = "conditional",
  condition = "no output changes its rank, which is proved for each edge",
  automatic = true,
  models = "ir",
  repairs = { "myriad-limits/scalar-constant" },
}

local elementwise = lib.set([[Add Subtract Multiply Divide Power Maximum Minimum FloorMod SquaredDifference Equal
  NotEqual Less LessEqual Greater GreaterEqual Eltwise]])

local function broadcasts(node)
  return elementwise[node.op] and (node:attr("auto_broadcast") or "numpy"):lower() == "numpy"
end

-- Whether the reader's result stays as it is when a scalar operand becomes [1].
local function absorbs(reader)
  local shape = reader:output(0).shape
  return broadcasts(reader) and shape and #shape > 0
end

-- A scalar result becomes [1] too, which is harmless only if a broadcast takes that back.
local function check_result(source, reader)
  if absorbs(reader) then
    return
  elseif not broadcasts(reader) or not reader:output(0).shape or #reader:uses() == 0 then
    decline("making " .. source.name .. " 1-D would change the rank at " .. reader.name)
  end
  for _, use in ipairs(reader:uses()) do
    check_result(source, use.node)
  end
end

local function widen_port(node, list, port)
  local shapes = node:attr(list)
  shapes[port + 1] = { 1 }
  node:set_attr(list, shapes)
end

local function widen_in_place(constant)
  if constant:attr("shape") then
    constant:set_attr("shape", "1")
  end
  widen_port(constant, "_output_dims", 0)
  for _, use in ipairs(constant:uses()) do
    widen_port(use.node, "_input_dims", use.input)
  end
end

function repair(graph, node, finding)
  local scalar, reader = node:output(finding.output), finding.chain[2]
  local slots, is_shared = {}, false
  for _, use in ipairs(scalar:uses()) do
    if use.node == reader then
      slots[#slots + 1] = use.input
    else
      is_shared = is_shared or not absorbs(use.node)
    end
  end
  if #slots == 0 or (node.op == "Const" and #node:attr("_output_dims")[1] > 0) then
    return
  end
  -- The others take it as axes.
  local grows = elementwise[reader.op] and not absorbs(reader)
  if grows then
    check_result(node, reader)
  end
  if node.op == "Const" and not is_shared then
    widen_in_place(node)
  elseif not node:attr("_version") then
    decline(node.name .. " is computed, or shared with a layer that needs a scalar; convert the model to IR v10")
  else
    -- The compiler folds the Reshape.
    local wide = node.op == "Const" and graph:reshaped(node, { 1 })
      or graph:add(node.name .. "/1d", "Reshape", { scalar, graph:constant(node.name .. "/shape", "int64", { 1 }, 1) },
        { special_zero = "False" })
    for _, slot in ipairs(slots) do
      reader:set_input(slot, wide)
    end
  end
  if grows and node:attr("_version") then
    graph:declare_ports()
  end
end
