-- OpenCV holds a tensor of four axes as NCHW, and others as they are. Its importer guesses which is which from the
-- data_format of nearby nodes. These rules vouch for a few forms, and spell all else in them, mostly through matrices.

pass = {
  title = "Rewrite forms for OpenCV",
  summary = "Rewrite the forms that OpenCV refuses or computes wrongly, or that it is not known to take.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "apply only the rules with these names, or for these ops" } },
}

-- Faults are found, and fixed, in this order.
require "fusions"
require "graph"
require "ranks"
require "layout"
require "arithmetic"
require "functions"
require "products"
require "convolutions"
require "layers"
require "slicing"
require "gathering"
require "selecting"
require "outputs"
