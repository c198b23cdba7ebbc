pass = {
  name = "inline-calls", title = "Inline function calls",
  summary = "Replace every call by the body of its function. While and If keep their functions.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "function-call/partitioned-call", "input-dtype/write-in-call", "unsupported-op/unused-in-call" },
}

function run(model)
  if not lib.inline_calls(model, true) then
    decline("the functions call each other without end")
  end
end
