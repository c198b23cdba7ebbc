pass = {
  name = "fix-open-batch", title = "Set an open batch to 1",
  summary = "Give a batch of 1 to each image with an open batch, and to each input whose only open size is its first.",
  exactness = "conditional",
  condition = "the host feeds a batch of 1",
  models = "tensorflow",
}

-- The only axis of a vector may as well be time, and so may the first of two open ones in a sequence.
local function has_open_batch(sizes)
  return #sizes > 1 and sizes[1] < 0 and (#sizes == 4 or math.min(table.unpack(sizes, 2)) >= 0)
end

function run(graph)
  for _, input in ipairs(graph:inputs()) do
    local sizes = input:output(0).shape or {}
    if input.op == "Placeholder" and has_open_batch(sizes) then
      sizes[1] = 1
      input:set_attr("shape", sizes)
      print(("%s now has the shape %s. For another batch, give --input-shape."):format(input.name,
        table.concat(sizes, ",")))
    end
  end
end
