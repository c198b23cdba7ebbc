#pragma once

#include "analysis/loops.h"

namespace gm {

/// A TensorList is a value, and each write gives a new one. A TensorArray is shared, and takes one write at each index.
/// Declines unless the list that starts at `origin` is used so that nobody could tell the difference.
void requireUseAsArray(const GraphAnalysis& graph, const std::vector<Loop>& loops, NodeId origin,
                       const std::vector<NodeId>& writes, const std::vector<NodeId>& reads);

} // namespace gm
