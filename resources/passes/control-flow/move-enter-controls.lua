pass = {
  name = "move-enter-controls", title = "Move the control inputs of Enter",
  summary = "Move the control inputs of an Enter to an Identity before it, where Grappler does not misread them.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "loop-frames/enter-control" },
}

function repair(_, enter)
  local start = Identity(enter:input(0))
  for _, control in ipairs(enter:controls()) do
    start.node:add_control(control)
    enter:remove_control(control)
  end
  enter:set_input(0, start)
end
