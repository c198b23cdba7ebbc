-- The fix for a function that the converter would replace by a kernel of its own.

local inlining = {}

function inlining.inline_call()
  local graph = this.graph
  graph:inline(this)
  lib.forget_calls()
  graph:remove_unused_functions_at_end()
end

return inlining
