#pragma once

#include "analysis/graph_index.h"

namespace gm {

using FrameId = int;
constexpr FrameId kRootFrame = 0;

/// One loop of Enter, Merge, Switch, NextIteration and Exit nodes.
struct Frame {
    std::string name;
    FrameId parent = kRootFrame;
    int depth = 0;
    std::vector<NodeId> enters;
    std::vector<NodeId> conditions;
};

/// The loop that each node runs in. Where a node's inputs disagree, the deepest frame counts, so that one stray input
/// shows at one node and not at all that follow.
class Frames {
public:
    explicit Frames(const GraphIndex& index);

    /// The root comes first.
    const std::vector<Frame>& all() const { return m_frames; }
    const Frame& operator[](FrameId id) const { return m_frames[id]; }
    /// An Enter and an Exit lie inside their loop.
    FrameId of(NodeId node) const { return m_frameOfNode[node]; }
    /// Where the node's consumers find its outputs.
    FrameId ofOutputs(NodeId node) const;
    /// Where the node's inputs should lie.
    FrameId ofInputs(NodeId node) const { return m_frameOfInputs[node]; }

private:
    const GraphIndex& m_index;
    std::vector<Frame> m_frames{1};
    std::vector<FrameId> m_frameOfNode;
    std::vector<FrameId> m_frameOfInputs;
};

} // namespace gm
