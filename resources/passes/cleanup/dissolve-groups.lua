pass = {
  name = "dissolve-groups", title = "Remove NoOp and IdentityN",
  summary = "Remove the NoOp and IdentityN nodes with which TensorFlow 2 groups others. Control edges stay.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  replaces = { "NoOp", "IdentityN" },
}

-- Freezing leaves former reads of variables among the things to wait for.
local function is_mere_constant(node)
  while node and node.op == "Identity" and #node:controls() == 0 do
    node = node:producer(0)
  end
  return node and node.op == "Const" and #node:controls() == 0
end

function repair(graph, node)
  if node.is_public then
    return decline("a host knows " .. node.name .. " by its name")
  end
  local inputs, controls = node:inputs(), node:controls()
  for _, use in ipairs(node:uses()) do
    if use.input then
      use.node:set_input(use.input, inputs[use.output + 1])
      for position, input in ipairs(inputs) do
        if position ~= use.output + 1 then
          use.node:keep_waiting(input)
        end
      end
    else
      use.node:remove_control(node)
      for _, input in ipairs(inputs) do
        use.node:add_control(input)
      end
    end
    for _, control in ipairs(controls) do
      if not is_mere_constant(control) then
        use.node:add_control(control)
      end
    end
  end
  for _, input in ipairs(inputs) do
    controls[#controls + 1] = input.node
  end
  graph:remove(node)
  graph:sweep(controls)
end
