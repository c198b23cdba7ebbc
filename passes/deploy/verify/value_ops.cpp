#include "deploy/verify/value_ops.h"

#include "model/op_kinds.h"

namespace gm {

bool movesElements(std::string_view op, int slot, int operandCount)
{
    if (isMerge(op) || isOneOf(op, {"Pack", "Concat"}))
        return true;
    if (op == "ConcatV2")
        return slot + 1 < operandCount;
    if (op.starts_with("Select"))
        return slot > 0;
    if (op == "TensorListSetItem" || op.starts_with("TensorArray"))
        return slot >= 2 || (slot == 0 && op == "TensorListSetItem");
    return slot == (op == "Split" && operandCount == 2 ? 1 : 0) &&
           (isForwarder(op) || op.starts_with("Gather") || op.starts_with("Pad") || op.starts_with("Reverse") ||
            op.starts_with("Unique") ||
            isOneOf(op, {"Reshape",
                         "Squeeze",
                         "ExpandDims",
                         "Unsqueeze",
                         "Transpose",
                         "Slice",
                         "StridedSlice",
                         "Split",
                         "SplitV",
                         "VariadicSplit",
                         "Unpack",
                         "Tile",
                         "BroadcastTo",
                         "Broadcast",
                         "StopGradient",
                         "EnsureShape",
                         "Snapshot",
                         "PlaceholderWithDefault",
                         "DynamicPartition",
                         "TensorListFromTensor",
                         "TensorListGetItem",
                         "TensorListStack",
                         "MirrorPad",
                         "Max",
                         "Min",
                         "ReduceMax",
                         "ReduceMin"}));
}

bool comparesValues(std::string_view op)
{
    return isOneOf(op, {"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"});
}

bool computesOnValues(std::string_view op, int slot)
{
    return op.starts_with("Bitwise") || op.starts_with("Logical") ||
           isOneOf(op, {"Add",      "AddV2",    "AddN",        "BiasAdd", "Sub",
                        "Subtract", "Mul",      "Multiply",    "Div",     "RealDiv",
                        "Divide",   "FloorDiv", "TruncateDiv", "Neg",     "Negative",
                        "Abs",      "Sign",     "Square",      "Sqrt",    "SquaredDifference",
                        "Maximum",  "Minimum",  "ClipByValue", "Clamp",   "Relu",
                        "Invert",   "Floor",    "Ceil",        "Round"}) ||
           (slot == 0 && isOneOf(op, {"Sum", "Mean", "Prod", "Cumsum", "CumSum", "ReduceSum", "All", "Any", "LeftShift",
                                      "RightShift", "SegmentSum", "UnsortedSegmentSum"}));
}

bool clampsValues(std::string_view op)
{
    return isOneOf(op, {"Maximum", "Minimum", "ClipByValue"});
}

bool sumsProducts(std::string_view op)
{
    return op.starts_with("BatchMatMul") ||
           isOneOf(op, {"MatMul", "Einsum", "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Convolution"});
}

} // namespace gm
