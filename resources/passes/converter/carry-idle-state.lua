pass = {
  name = "carry-idle-state", title = "Add a state to stateless loops",
  summary = "Add a loop variable that stays zero, since a TensorIterator needs a back edge.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-iterator/no-state" },
}

local function write_of_floats(graph, loop)
  for _, write in ipairs(graph:nodes("TensorArrayWriteV3")) do
    local value = write:input(2)
    if (write:loop() or {}).name == loop.name and value.dtype == "float32" and #(value.shape or {}) > 0 then
      return write
    end
  end
  return decline("the loop " .. loop.name .. " writes no sequence of float32 tensors")
end

function repair(graph, condition)
  local loop = condition:loop()
  local write, other = write_of_floats(graph, loop), loop.enters[1]
  if other:producer(0).is_guarded then
    return decline("the loop " .. loop.name .. " lies in a branch or in another loop")
  end
  local zero = graph:constant(condition.name .. "/zero", "float32", { 1 }, 0)
  local enter = Enter(zero,
    { frame_name = loop.name, is_constant = false, parallel_iterations = other:attr("parallel_iterations") })
  local merge = Merge({ enter, enter })
  local state = Identity(select(2, Switch(merge, condition)))
  merge.node:set_input(1, NextIteration(Relu(state)))
  -- The converter drops a state that nothing takes.
  lib.beside(write)
  write:set_input(2, write:input(2) - state)
end
