#pragma once

// Families of ops that analysis, checks and edits treat alike.

#include "base/text.h"
#include "model/node.h"

#include <array>

namespace gm {

inline bool isEnter(std::string_view op)
{
    return op == "Enter" || op == "RefEnter";
}
inline bool isExit(std::string_view op)
{
    return op == "Exit" || op == "RefExit";
}
inline bool isSwitch(std::string_view op)
{
    return op == "Switch" || op == "RefSwitch";
}
/// A Switch, or the one with many outputs that TensorFlow makes of a Case.
inline bool opensBranch(std::string_view op)
{
    return isSwitch(op) || op == "_SwitchN";
}
inline bool isMerge(std::string_view op)
{
    return op == "Merge" || op == "RefMerge";
}
inline bool isNextIteration(std::string_view op)
{
    return op == "NextIteration" || op == "RefNextIteration";
}
inline bool isIdentity(std::string_view op)
{
    return op == "Identity" || op == "RefIdentity";
}
inline bool isConstant(std::string_view op)
{
    return op == "Const" || op == "HostConst";
}

/// Makes its input available to every iteration, and not just to the first.
inline bool isInvariantEnter(const Node& node)
{
    return isEnter(node.op) && node.attrs["is_constant"] == Attr::ofBool(true);
}

/// Hands its first input on unchanged; a Merge hands on any of its inputs.
inline bool isForwarder(std::string_view op)
{
    return isIdentity(op) || isEnter(op) || isSwitch(op) || isMerge(op) || isNextIteration(op) || isExit(op);
}

inline bool isTensorListOp(std::string_view op)
{
    return op.find("TensorList") != std::string_view::npos;
}

inline bool isPlaceholder(std::string_view op)
{
    return isOneOf(op, {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "Parameter", "Input"});
}

inline bool isVariable(std::string_view op)
{
    return isOneOf(op, {"VariableV2", "Variable", "VarHandleOp"});
}
inline bool isTable(std::string_view op)
{
    return op.find("HashTable") != std::string_view::npos;
}
/// It is empty until its initializer has run, and no checkpoint holds its contents.
inline bool isStaticTable(std::string_view op)
{
    return op == "HashTable" || op == "HashTableV2";
}
inline bool isTableRead(std::string_view op)
{
    return op.starts_with("LookupTableFind") || op.starts_with("LookupTableSize") ||
           op.starts_with("LookupTableExport");
}
/// Gives the table that is its first input all of its contents.
inline bool isTableFill(std::string_view op)
{
    return op.starts_with("InitializeTable") || op.starts_with("LookupTableImport");
}
inline bool isPartitionedCall(std::string_view op)
{
    return op == "PartitionedCall" || op == "StatefulPartitionedCall";
}
inline bool isWhile(std::string_view op)
{
    return op == "While" || op == "StatelessWhile";
}
inline bool isIf(std::string_view op)
{
    return op == "If" || op == "StatelessIf";
}
inline bool isCase(std::string_view op)
{
    return op == "Case" || op == "StatelessCase";
}

inline bool isFusedBatchNorm(std::string_view op)
{
    return isOneOf(op, {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"});
}

inline bool isOptimizerStep(std::string_view op)
{
    if (op.starts_with("Resource"))
        op.remove_prefix(std::string_view("Resource").size());
    return op.starts_with("Apply") || op.starts_with("SparseApply");
}

/// Changes the variable that is its first input.
inline bool isVariableWrite(std::string_view op)
{
    const bool scattersIntoVariable =
        op.starts_with("ResourceScatter") ||
        (op.starts_with("Scatter") && !isOneOf(op, {"ScatterNd", "ScatterNdNonAliasingAdd"}));
    return op.starts_with("Assign") || scattersIntoVariable || isOptimizerStep(op) ||
           isOneOf(op, {"StridedSliceAssign", "ResourceStridedSliceAssign", "CountUpTo", "ResourceCountUpTo"});
}

/// Takes the next batch from a queue or a dataset.
inline bool isPipelineRead(std::string_view op)
{
    return op.starts_with("QueueDequeue") || op == "IteratorGetNext" || op == "IteratorGetNextSync";
}

/// Makes or writes a record for TensorBoard.
inline bool isSummary(std::string_view op)
{
    return op.find("Summary") != std::string_view::npos;
}

struct OpFamily {
    std::string_view name;
    bool (*has)(std::string_view op);
};

/// As scripts name them.
inline constexpr auto kOpFamilies = std::to_array<OpFamily>({
    {"batch_norm", isFusedBatchNorm},
    {"case", isCase},
    {"constant", isConstant},
    {"enter", isEnter},
    {"exit", isExit},
    {"forwarder", isForwarder},
    {"identity", isIdentity},
    {"if", isIf},
    {"merge", isMerge},
    {"next_iteration", isNextIteration},
    {"optimizer_step", isOptimizerStep},
    {"partitioned_call", isPartitionedCall},
    {"pipeline_read", isPipelineRead},
    {"placeholder", isPlaceholder},
    {"summary", isSummary},
    {"switch", opensBranch},
    {"table", isTable},
    {"table_fill", isTableFill},
    {"table_read", isTableRead},
    {"tensor_list", isTensorListOp},
    {"variable", isVariable},
    {"variable_write", isVariableWrite},
    {"while", isWhile},
});

} // namespace gm
