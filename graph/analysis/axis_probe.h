#pragma once

// Asks the shape rule of one node what other sizes of its inputs would do.

#include "analysis/axis_flow.h"
#include "ops/op_table.h"

namespace gm {

/// An input of a node, and an axis of it.
using Slot = std::pair<int, int>;
using Sizes = std::map<Slot, Dim>;

std::vector<Slot> slotsOfSize(const GraphAnalysis& graph, NodeId id, Dim size);
/// The outputs under these sizes, with all others that equal `open` left unknown. Nothing on a conflict.
std::optional<std::vector<TensorFacts>> tryRule(const GraphAnalysis& graph, NodeId id, const Sizes& sizes, Dim open);
/// The axes of the outputs that get another size if that one becomes `wanted`, each with its new size.
std::vector<std::pair<Axis, Dim>> changedOutputs(const GraphAnalysis& graph, NodeId id, Slot slot, Dim wanted,
                                                 Dim open);

} // namespace gm
