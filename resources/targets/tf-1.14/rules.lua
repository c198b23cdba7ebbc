pass = {
  title = "Rewrite forms for TensorFlow 1.14",
  summary = "Rewrite the forms that TensorFlow 1.14 computes otherwise than a later one.",
  exactness = "exact",
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "apply only the rules with these names, or for these ops" } },
}

local NEWEST_VERSION = 38

fault "steep-leaky-relu" {
  ops = "LeakyRelu",
  where = function() return this:attr("alpha") > 1 and this.graph.version > NEWEST_VERSION end,
  cause = "TensorFlow 1.14 computes LeakyRelu as the larger of x and alpha * x, which is wrong for an alpha above 1",
  help = "The fix scales the negative part by itself.",
  fix = function(x) return Maximum(x, 0) + Minimum(x, 0) * this:attr("alpha") end,
}

-- Its error of 6e-8 is lost among other numbers, unless a logarithm or a division magnifies it.
local function magnifies(use)
  local op = use.node.op
  return op == "Log" or op == "Reciprocal" or op == "Rsqrt" or op == "RealDiv" and use.input == 1
end

fault "sigmoid-tail" {
  ops = "Sigmoid",
  where = function(x)
    return this.graph.version > NEWEST_VERSION and x.dtype == "float32"
      and lib.any(lib.consumers(this:output(0)), magnifies)
  end,
  cause = "TensorFlow 1.14 gives 0 for the Sigmoid of -18 or less, whose logarithm or reciprocal is then infinite",
  help = "The fix writes 1 / (1 + Exp(-x)).",
  fix = function(x) return Reciprocal(Exp(-x) + 1) end,
}
