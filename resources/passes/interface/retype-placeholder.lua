pass = {
  name = "retype-placeholder", title = "Retype a placeholder",
  summary = "Give an input the dtype that all its consumers expect.",
  exactness = "conditional",
  condition = "the host feeds the dtype that the consumers expect",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-dtype/placeholder-dtype" },
}

-- optimize_for_inference makes every input a float. A Cast would hide that, and round large integers.
function repair(_, node, finding)
  local placeholder, wanted = node:producer(finding.input), node:expected_dtype(finding.input)
  if placeholder.op ~= "Placeholder" then
    return decline(placeholder.name .. " is no placeholder")
  end
  for _, use in ipairs(placeholder:output(0):uses()) do
    if use.node:expected_dtype(use.input) ~= wanted then
      return decline("the consumers of " .. placeholder.name .. " disagree on its dtype")
    end
  end
  placeholder:set_attr("dtype", wanted)
end
