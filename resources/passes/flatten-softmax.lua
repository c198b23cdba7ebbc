pass = {
  name = "flatten-softmax",
  summary = "Have a softmax work on a matrix, between two reshapes, as old TensorFlow needs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "softmax-rank" },
}

function repair(graph, node)
  local logits, same = node:input(0), { T = node:attr("T") }
  local function add(op, inputs, attrs)
    return graph:add(node.name .. "/" .. op, op, inputs, attrs)
  end
  local function integer(value)
    local constant = graph:constant(node.name .. "/Const", "int32", {}, value)
    if node.is_guarded then
      constant:add_control(logits)
    end
    return constant
  end
  local shape = add("Shape", { logits }, same)
  local width = add("Gather", { shape, integer(#logits.shape - 1) }, { Tparams = "int32", Tindices = "int32" })
  local rows = add("Reshape", { logits, add("Pack", { integer(-1), width }, { T = "int32", N = 2 }) }, same)
  node:become("Reshape", { add(node.op, { rows }, same), shape }, same)
end
