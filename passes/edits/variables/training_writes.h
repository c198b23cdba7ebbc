#pragma once

#include "analysis/liveness.h"
#include "edits/rewriter.h"

namespace gm {

/// Takes out writes to frozen variables, where inference can do without them. It judges by the model as it was when
/// this was made.
class TrainingWrites {
public:
    explicit TrainingWrites(Rewriter& rewriter);

    /// The nodes that write to the variable which `node` takes, behind any nodes that hand it on.
    std::vector<NodeId> writersBehind(GraphId graph, NodeId node);
    /// Declines a write that an output depends on. Returns why this one was not needed.
    std::string drop(GraphId graph, NodeId write);

private:
    std::string whyUnneeded(NodeId write) const;
    bool changesNothing(NodeId write) const;
    bool isMovingAverage(NodeId write) const;
    bool isInitializer(NodeId write) const;
    NodeId variableOf(NodeId write) const;
    void findNeededNodes();

    Rewriter& m_rewriter;
    std::map<NodeId, double> m_flags;
    /// With the training flags as inference sets them.
    std::unique_ptr<const Analysis> m_inference;
    Liveness m_liveness;
    std::vector<bool> m_isRun;
    /// The outputs depend on the node's value, and not just on its having run.
    std::vector<bool> m_isRead;
};

} // namespace gm
