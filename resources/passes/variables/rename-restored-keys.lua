pass = {
  name = "rename-restored-keys", title = "Restore from the checkpoint's keys",
  summary = "Have the graph's restore and save ops use the keys that the checkpoint has.",
  exactness = "conditional",
  condition = "the keys pair up one to one, and no other pairing fits as well",
  automatic = true,
  models = "tensorflow",
  repairs = { "checkpoint-keys/renamed-keys" },
}

function run(graph)
  graph:rename_restored_keys()
end
