-- Suppressions that OpenVINO computes differently.

local form = lib.fault_group("openvino-form")

-- A box without area overlaps none, and neither does one of its own far away. Only indices and scores come out.
form "openvino-soft-suppression" {
  ops = "NonMaxSuppressionV5",
  where = function(boxes, _, _, _, _, sigma)
    return (sigma.values or {})[1] ~= 0 and lib.producer(boxes).op ~= "SelectV2"
  end,
  cause = "OpenVINO's soft suppression gives an infinite score to a box without area",
  help = "The fix replaces each such box by a small one far from all others.",
  severity = "unknown",
  fix = function(boxes)
    local sides = Slice(boxes, { 0, 2 }, { -1, 2 }) - Slice(boxes, { 0, 0 }, { -1, 2 })
    local has_area = Greater(Abs(Prod(sides, { 1 }, { keep_dims = true })), 0)
    local places = Reshape(Cast(Range(0, Gather(Shape(boxes), 0), 1), "float32"), { -1, 1 }) * -2 - 1e6
    this:set_input(0, SelectV2(has_area, boxes, places + Constant({ 0, 0, 1, 1 }, "float32")))
  end,
}

form "openvino-nested-loop-slice" {
  ops = "While StatelessWhile",
  where = function()
    return lib.loop_with_body(this.graph) and #this.graph:graph(this:attr("body").name):nodes("Slice") > 0
  end,
  cause = "OpenVINO can crash on a Slice in a nested loop, as in tf.image.non_max_suppression_padded; "
    .. "export tf.image.non_max_suppression instead",
  help = "The loop lies in the body of another, and its own body has a Slice.",
  severity = "unknown",
}
