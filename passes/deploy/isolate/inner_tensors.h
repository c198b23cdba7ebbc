#pragma once

// The tensors at which a model can be read or taken apart.

#include "analysis/analysis.h"

namespace gm {

/// All that the roots need, with each node as late as its consumer allows.
std::vector<NodeId> orderOfUse(const GraphIndex& index, const std::vector<NodeId>& roots);
/// Outside of every loop and branch, and of plain numbers.
std::vector<bool> markFetchable(const GraphAnalysis& graph);
/// The fetchable tensors that the inputs' values lead to, on the way to the outputs and in order. Without copies.
std::vector<Port> innerTensorsOf(const GraphAnalysis& graph, const std::vector<Port>& outputs);

} // namespace gm
