pass = {
  name = "flatten-softmax", title = "Reshape Softmax to rank 2",
  summary = "Reshape the logits of Softmax and LogSoftmax to rank 2, as TensorFlow 1.10 needs.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "softmax-rank/not-a-matrix" },
}

function repair(_, node)
  local logits = node:input(0)
  local shape = Shape(logits)
  node:replace(Reshape(_G[node.op](Reshape(logits, Pack({ -1, Gather(shape, #logits.shape - 1) }))), shape))
end
