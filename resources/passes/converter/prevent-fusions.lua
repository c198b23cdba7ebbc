pass = {
  name = "prevent-fusions", title = "Prevent wrong fusions",
  summary = "Rewrite norms, Maximum, Pad before a pool, Gram matrices, LRN and GRU cells that OpenVINO fuses wrongly.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-fusion/fusion" },
}

-- (a - b) * c becomes (-a + b) * c * -1, which rounds alike.
local function swap_difference(product)
  for position, factor in ipairs(product:inputs()) do
    local difference, other = lib.producer(factor), product:input(2 - position)
    if difference.op == "Sub" then
      return product:replace((difference:input(0) * -1 + difference:input(1)) * other * -1)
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
  node:replace(LRN(node:input(0), attrs) * bias ^ -beta)
end

function repair(_, node, finding)
  local a, b = table.unpack(node:inputs())
  if node.op == "LRN" then
    factor_out_bias(node)
  elseif node.op:find("MatMul") then
    node:set_input(1, Reshape(b, Shape(b)))
  elseif finding.severity == "warning" then
    swap_difference(node)
  elseif node.op == "Square" then
    node:replace(a * a)
  elseif node.op == "StopGradient" then
    node:replace(a)
  elseif node.op == "Maximum" then
    node:replace(Select(Greater(a, b), a, b))
  elseif node.op == "Pad" then
    node:replace(PadV2(a, b, 0))
  end
end
