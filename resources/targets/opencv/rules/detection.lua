-- OpenCV's own detection layer.

fault "constant-anchors" {
  ops = "DetectionOutput",
  where = function(_, _, anchors) return anchors and lib.is_constant(anchors) end,
  cause = "OpenCV takes a Const at a DetectionOutput for a weight, and then lacks the anchors",
  help = "The fix joins the anchors to the box codes and slices them off again, so that they come from a layer.",
  fix = function(codes, _, anchors)
    local sizes = lib.sizes(anchors)
    local count = lib.product(sizes)
    local joined = ConcatV2({ this.graph:reshaped(lib.producer(anchors), { 1, count }), codes }, 1)
    this:set_input(2, Reshape(Slice(joined, { 0, 0 }, { 1, count }), sizes))
    this.graph:sweep({ anchors })
  end,
}
