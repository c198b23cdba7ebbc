#pragma once

#include "analysis/analysis.h"

namespace gm {

/// Enter → Merge → Switch → body → NextIteration, with an Exit if anything takes the last value.
struct LoopVariable {
    NodeId enter = kNoNode;
    NodeId merge = kNoNode;
    NodeId branch = kNoNode;
    NodeId next = kNoNode;
    std::vector<NodeId> exits;
};

struct Loop {
    FrameId frame = kRootFrame;
    NodeId condition = kNoNode;
    std::vector<LoopVariable> variables;
    /// In order, those of inner loops included.
    std::vector<NodeId> nodes;

    /// The variable of which the node is the Merge or the Switch.
    const LoopVariable* variableAt(NodeId node) const;
};

/// Outer loops come before those inside them. A frame that is not built like a loop is left out.
std::vector<Loop> findLoops(const GraphAnalysis& graph);

/// A variable that starts at a known integer and moves by a known step.
struct Counter {
    std::int64_t start = 0;
    std::int64_t step = 1;
};

std::optional<Counter> counterOf(const GraphAnalysis& graph, const LoopVariable& variable);
/// Nothing unless the condition compares counters with known bounds.
std::optional<std::int64_t> tripCount(const GraphAnalysis& graph, const Loop& loop);

} // namespace gm
