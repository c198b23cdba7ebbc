#pragma once

#include "analysis/graph_index.h"

namespace gm {

/// By node of `before`: the node of `after` that it has become, or kNoNode. Names decide first. What is left is paired
/// by op, along the edges from nodes that are paired, so a graph whose names were scrambled still finds itself.
std::vector<NodeId> pairNodes(const GraphIndex& before, const GraphIndex& after);

} // namespace gm
