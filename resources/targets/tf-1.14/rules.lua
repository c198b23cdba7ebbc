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
