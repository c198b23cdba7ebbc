#pragma once

// The one analysis of what is constant, and what depends on an input.

#include "analysis/reachability.h"

namespace gm {

/// By node: those for which `starts` holds, and all that take data from them, also around loops. A node for which
/// `ends` holds is not among them, and hands nothing on; nor does a tensor for which `isKeptBack` does.
std::vector<bool> varyingNodes(const GraphIndex& index, const NodeTest& starts, const NodeTest& ends = {},
                               const std::function<bool(Port)>& isKeptBack = {});

/// With Anything, it is enough to wait for a node that depends on an input.
enum class Taking : std::uint8_t { Values, ValuesOrShapes, Anything };

/// By node: whether it depends on what is fed, or on an argument of its function.
std::vector<bool> dependsOnInputs(const GraphIndex& index, Taking taking);

/// How much a consumer computes before the model runs.
struct ConsumerFolding {
    /// Whether it computes that node, once its inputs are constant. It never computes one without inputs.
    NodeTest computes;
    /// It fixes every shape, and not just those that inference knows.
    bool knowsAllShapes = false;
};

/// By node: whether it is computed from constants and shapes alone.
std::vector<bool> constantNodes(const GraphAnalysis& graph, const ConsumerFolding& folding);

} // namespace gm
