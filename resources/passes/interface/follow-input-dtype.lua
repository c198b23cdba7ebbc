pass = {
  name = "follow-input-dtype", title = "Have an input's consumers follow its dtype",
  summary = "Carry the dtype that you gave an input on to the first Cast. Ops that compute get a Cast to their own.",
  exactness = "conditional",
  condition = "the host feeds the same numbers in the new dtype",
  automatic = true,
  models = "tensorflow",
  repairs = { "input-dtype/edited-dtype" },
}

-- These hand on the elements of their first input, in any dtype.
local moves = lib.set("ExpandDims Identity Reshape ReverseV2 Slice Squeeze StopGradient StridedSlice Tile Transpose")
-- The result of these has a dtype of its own. By op: the attribute for that of the first input.
local absorbs = {
  Cast = "SrcT", Shape = "T", Size = "T", Rank = "T", ResizeArea = "T", ResizeBicubic = "T", ResizeBilinear = "T",
  CropAndResize = "T",
}

local function follow(tensor, dtype)
  for _, use in ipairs(tensor:uses()) do
    local node, wanted = use.node, use.node:expected_dtype(use.input)
    if wanted and wanted ~= dtype then
      if use.input == 0 and absorbs[node.op] then
        node:set_attr(absorbs[node.op], dtype)
      elseif use.input == 0 and moves[node.op] and not node.is_public then
        node:set_attr("T", dtype)
        follow(node:output(0), dtype)
      else
        lib.beside(node)
        node:set_input(use.input, Cast(tensor, wanted))
        print(("%s computes in %s, so its input is cast to that"):format(node.name, wanted))
      end
    end
  end
end

function repair(_, node, finding)
  local input = node:input(finding.input)
  follow(input, input.dtype)
end
