pass = {
  name = "prevent-fusions",
  summary = "Respell normalizations, maxima, padded pools, Gram matrices and GRU cells that OpenVINO gets wrong.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  checks = { "converter-fusion" },
}

-- (a - b) * c becomes a * c - b * c.
local function multiply_out(graph, product)
  for position, factor in ipairs(product:inputs()) do
    local difference, other = factor.node, product:input(2 - position)
    while difference.op == "Identity" do
      difference = difference:producer(0)
    end
    if difference.op == "Sub" then
      local a, b = table.unpack(difference:inputs())
      product:become("Sub", { product:add("Mul", { a, other }), product:add("Mul", { b, other }) })
      return graph:sweep({ factor.node })
    end
  end
end

-- x / (bias + alpha * sum) ^ beta is x / (1 + alpha / bias * sum) ^ beta, divided by bias ^ beta.
local function factor_out_bias(node)
  local bias, beta = node:attr("bias"), node:attr("beta")
  if bias <= 0 then
    decline("the bias of " .. node.name .. " is not positive")
  end
  local attrs = { bias = 1, alpha = node:attr("alpha") / bias, beta = beta, depth_radius = node:attr("depth_radius") }
  node:become("Mul", { node:add("LRN", node:inputs(), attrs), node:constant(node:attr("T"), {}, bias ^ -beta) })
end

function repair(graph, node, finding)
  if node.op == "LRN" then
    factor_out_bias(node)
  elseif node.op:find("MatMul") then
    node:set_input(1, node:add("Reshape", { node:input(1), node:add("Shape", { node:input(1) }) }))
  elseif finding.severity == "warning" then
    multiply_out(graph, node)
  elseif node.op == "Square" then
    node:become("Mul", { node:input(0), node:input(0) })
  elseif node.op == "StopGradient" then
    node:become("Identity")
  elseif node.op == "Maximum" then
    local a, b = table.unpack(node:inputs())
    node:become("Select", { node:add("Greater", { a, b }), a, b })
  elseif node.op == "Pad" then
    node:become("PadV2", { node:input(0), node:input(1), node:constant(node:attr("T"), {}, 0) })
  end
end
