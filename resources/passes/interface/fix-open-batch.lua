pass = {
  name = "fix-open-batch", title = "Set an open batch to 1",
  summary = "Give a batch of 1 to each input of which only the first size is open.",
  exactness = "conditional",
  condition = "the host feeds a batch of 1",
  models = "tensorflow",
}

function run(graph)
  for _, input in ipairs(graph:inputs()) do
    local sizes = input:output(0).shape or {}
    -- The only axis of a vector may as well be time.
    if input.op == "Placeholder" and #sizes > 1 and sizes[1] < 0 and math.min(table.unpack(sizes, 2)) >= 0 then
      sizes[1] = 1
      input:set_attr("shape", sizes)
      print(("%s now has the shape %s. For another batch, give --input-shape."):format(input.name,
        table.concat(sizes, ",")))
    end
  end
end
