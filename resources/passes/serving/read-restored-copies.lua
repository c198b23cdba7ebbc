pass = {
  name = "read-restored-copies", title = "Read the restored copies of variables",
  summary = "Have the signatures of a Keras 3 model read the copies that a session restores.",
  exactness = "conditional",
  condition = "each copy was saved with its original's value, as Keras 3 does",
  automatic = true,
  models = "tensorflow",
  repairs = { "unrestored-variable/copied" },
}

function repair(_, variable, finding)
  variable:output(0):replace_with(finding.chain[1])
end
