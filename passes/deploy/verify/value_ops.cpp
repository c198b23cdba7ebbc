#include "deploy/verify/value_ops.h"

#include "ops/op_kinds.h"

namespace gm {

bool movesElements(std::string_view op, int slot, int operandCount)
{
    using enum OpKind;
    if (opIs(op, Merge | Stack) || op == "Concat")
        return true;
    if (op == "ConcatV2")
        return slot + 1 < operandCount;
    if (opIs(op, Select))
        return slot > 0;
    if (op == "TensorListSetItem" || opIs(op, TensorArray))
        return slot >= 2 || (slot == 0 && op == "TensorListSetItem");
    return slot == (op == "Split" && operandCount == 2 ? 1 : 0) &&
           (opIs(op, Forwarder | PassThrough | Rearrangement) || (opIs(op, Extremum) && !computesOnValues(op, 0)) ||
            op.starts_with("Gather") || op.starts_with("Unique") ||
            isOneOf(op, {"PlaceholderWithDefault", "DynamicPartition", "TensorListFromTensor", "TensorListGetItem",
                         "TensorListStack"}));
}

bool computesOnValues(std::string_view op, int slot)
{
    using enum OpKind;
    return opIs(op, Logical | Add | BiasAdd | Subtract | Multiply | Divide | IntegerDivide | Clamp | Rounding) ||
           isOneOf(op, {"AddN", "Neg", "Negative", "Abs", "Sign", "Square", "Sqrt", "SquaredDifference", "Relu",
                        "Invert"}) ||
           (slot == 0 && (opIs(op, Summation) || op.ends_with("SegmentSum") ||
                          isOneOf(op, {"Mean", "Prod", "All", "Any", "LeftShift", "RightShift"})));
}

} // namespace gm
