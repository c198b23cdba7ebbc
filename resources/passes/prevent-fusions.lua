pass = {
  name = "prevent-fusions",
  summary = "Spell a normalization, a maximum, a padded pool or a GRU cell so that OpenVINO does not fuse it wrongly.",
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

function repair(graph, node, finding)
  if finding.severity == "warning" then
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
