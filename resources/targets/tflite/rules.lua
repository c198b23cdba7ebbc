pass = {
  title = "Rewrite forms for TensorFlow Lite",
  summary = "Rewrite the forms that TensorFlow Lite refuses or computes wrongly.",
  exactness = "exact",
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "apply only the rules with these names, or for these ops" } },
}

-- Faults are found, and fixed, in this order.
require "calls"
require "forms"
require "slices"
require "numbers"
require "layers"
require "indices"
require "fusions"
require "loops"
require "empty"
require "lookups"
require "dtypes"
