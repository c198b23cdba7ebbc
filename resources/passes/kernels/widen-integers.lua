pass = {
  name = "widen-integers", title = "Compute in int32",
  summary = "Compute in int32 an op that the target lacks for bool or for integers of 8 or 16 bits.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "unsupported-op/short-integer" },
}

local RANGES = { bool = { 0, 2 }, int8 = { -128, 256 }, uint8 = { 0, 256 }, int16 = { -32768, 65536 },
  uint16 = { 0, 65536 } }

-- Their results are among their operands' values, or are no numbers of that dtype.
local keeps_values = lib.set([[ArgMax ArgMin BatchToSpace BatchToSpaceND BroadcastTo ClipByValue Concat ConcatV2
  DepthToSpace DynamicPartition DynamicStitch Equal ExpandDims ExtractImagePatches Fill FloorMod Gather GatherNd
  GatherV2 Greater GreaterEqual Less LessEqual MatrixBandPart MatrixDiag MatrixDiagV2 MatrixDiagV3 MatrixSetDiag
  MatrixSetDiagV2 MatrixSetDiagV3 Max MaxPool MaxPoolV2 Maximum Min Minimum MirrorPad Mod NotEqual OneHot OnesLike Pack
  Pad PadV2 ParallelDynamicStitch Relu Relu6 Reshape ResizeBilinear ResizeNearestNeighbor ReverseSequence ReverseV2
  Roll Select SelectV2 Sign Slice SpaceToBatch SpaceToBatchND SpaceToDepth SparseToDense Split SplitV Squeeze
  StridedSlice TensorScatterUpdate Tile TopKV2 Transpose TruncateMod Unique UniqueWithCounts Unpack Where ZerosLike
  BitwiseAnd BitwiseOr BitwiseXor]])
-- The lowest bits of their results are the same in any width.
local wraps = lib.set([[Abs Add AddN AddV2 BatchMatMul BatchMatMulV2 BiasAdd Cumsum Div FloorDiv Invert MatMul Mul Neg
  Pow Prod ScatterNd SegmentSum SparseTensorDenseAdd Square Sub Sum TensorScatterAdd TruncateDiv
  UnsortedSegmentProd UnsortedSegmentSum]])

-- TensorFlow Lite would move a bare Cast behind a gather, which it lacks for uint16.
local function widened(x)
  local wide = Cast(x, "int32")
  return x.dtype == "uint16" and this.op:find("^Gather") and Maximum(wide, 0) or wide
end

-- A consumer's Cast may stop at the end of the range, where TensorFlow's arithmetic wraps around.
local function narrowed(x, dtype)
  local lowest, count = table.unpack(RANGES[dtype])
  if wraps[this.op] and dtype ~= "bool" then
    x = x % count
    x = lowest < 0 and (x - lowest) % count + lowest or x
  end
  return Cast(x, dtype)
end

function repair(graph, node)
  local attrs, signature = lib.attrs(node), graph:signature(node.op)
  local name = attrs.Tparams and "Tparams" or "T"
  local dtype, inputs, results = attrs[name], node:inputs(), {}
  if not (RANGES[dtype] and (keeps_values[node.op] or wraps[node.op])) then
    decline(node.op .. " computes something else in int32")
  end
  -- Where an op has a list of inputs, those of that dtype are its data.
  for position, input in ipairs(inputs) do
    local argument = #inputs == #signature.inputs and signature.inputs[position]
    if input.dtype == dtype and (not argument or argument.type_attr == name) then
      inputs[position] = widened(input)
    end
  end
  attrs[name] = "int32"
  for position, result in ipairs(node:add(node.op, inputs, attrs).node:outputs()) do
    local is_data = (signature.outputs[position] or signature.outputs[1]).type_attr == name
    results[position] = is_data and narrowed(result, dtype) or result
  end
  node:replace(table.unpack(results))
end
