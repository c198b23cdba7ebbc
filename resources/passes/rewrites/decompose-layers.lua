pass = {
  name = "decompose-layers", title = "Decompose unsupported layers",
  summary = "Decompose the layers that the target lacks into layers that it has.",
  exactness = "exact",
  automatic = true,
  findings_only = true,
  models = "ir",
  parameters = { { name = "ops", kind = "list", help = "decompose every layer of these types, whatever the target" } },
}

rewrite "Abs" { dtypes = floats, function(x) return Maximum(x, -x) end }
rewrite "Sqrt" { dtypes = floats, function(x) return x ^ 0.5 end }
rewrite "HardSigmoid" { function(x, alpha, beta) return Clamp(x * alpha + beta, { min = 0, max = 1 }) end }
