#pragma once

#include "analysis/loops.h"
#include "edits/rewriter.h"

namespace gm {

/// Replaces the TensorLists of the main graph by TensorArrays. An array takes one write per index, so a list that may
/// be overwritten is declined; but one of a single element becomes a plain tensor.
void lowerTensorLists(Rewriter& rewriter);

/// In a graph without loops, wires each reader of a TensorArray to the tensor that was written there.
void removeTensorArrays(Rewriter& rewriter);

/// A TensorList is a value, and each write gives a new one. A TensorArray is shared, and takes one write at each index.
/// Declines unless the list that starts at `origin` is used so that nobody could tell the difference.
void requireUseAsArray(const GraphAnalysis& graph, const std::vector<Loop>& loops, NodeId origin,
                       const std::vector<NodeId>& writes, const std::vector<NodeId>& reads);

} // namespace gm
