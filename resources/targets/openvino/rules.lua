pass = {
  title = "Rewrite forms for OpenVINO",
  summary = "Rewrite the forms of TensorFlow ops that OpenVINO refuses or computes wrongly.",
  exactness = "exact",
  models = "tensorflow",
  parameters = { { name = "ops", kind = "list", help = "apply only the rules with these names, or for these ops" } },
}

-- Faults are found, and fixed, in this order.
require "layers"
require "outputs"
require "integers"
require "wrapping"
require "forms"
require "quantization"
require "fusions"
require "suppression"
require "floats"
require "loops"
require "indexing"
require "transposes"
require "lookups"
require "dtypes"
