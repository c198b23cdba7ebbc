#pragma once

#include "analysis/analysis.h"
#include "network/node_ref.h"

namespace gm {

/// Who calls whom among the graphs of a model.
struct CallTree {
    explicit CallTree(const Analysis& analysis);

    /// By graph: each function that it names, once, in the order of execution.
    std::vector<std::vector<GraphId>> callees;
    /// By graph: the call on a shortest way from the main graph. None for a function that nothing leads to.
    std::vector<NodeRef> callers;
};

} // namespace gm
