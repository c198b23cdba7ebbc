pass = {
  name = "restore-control-edge", title = "Restore control edges",
  summary = "Turn a surplus data input back into the control edge that a clean-up script made it from.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-count/lost-control-edge" },
}

-- Deleting the input would leave a constant outside its loop or branch.
function repair(_, node, finding)
  if not finding.input then
    return decline(node.name .. " has no surplus input")
  end
  local inputs = node:inputs()
  node:set_inputs(table.move(inputs, 1, finding.input, 1, {}))
  for position = finding.input + 1, #inputs do
    node:add_control(inputs[position])
  end
end
