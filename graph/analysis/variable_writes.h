#pragma once

#include "analysis/liveness.h"

namespace gm {

/// Tells the writes of training from those of state that inference reads. It looks at the main graph, whose variables
/// may be frozen.
class VariableWrites {
public:
    struct Verdict {
        bool isState = false;
        /// For state a clause of its own, and otherwise what the write does: "runs only in training".
        std::string reason;
    };

    /// The model must outlive it.
    VariableWrites(const Analysis& model, std::vector<Port> outputs);

    /// The variable or the constant that it writes to; kNoNode if it takes none.
    NodeId variableOf(NodeId write) const;
    Verdict judge(NodeId write) const;
    bool isUpdateThatHostRuns(NodeId write) const;

private:
    void findStoredNodes();
    NodeId valueOf(NodeId write) const;
    bool changesNothing(NodeId write) const;
    bool isMovingAverage(NodeId write) const;
    bool isInitializer(NodeId write) const;
    bool isTrainingStep(NodeId write) const;

    std::vector<Port> m_outputs;
    /// With the training flags at their defaults, or else as inference sets them. Null where there are none.
    std::unique_ptr<const Analysis> m_withFlags;
    const GraphAnalysis& m_graph;
    Liveness m_liveness;
    std::vector<bool> m_isRun;
    /// The outputs depend on the node's value, and not just on its having run.
    std::vector<bool> m_isRead;
    /// Its value goes into state that the outputs read, as that of a delay line's first stage or a ring buffer's index.
    std::vector<bool> m_isStored;
    std::vector<bool> m_followsGradient;
    bool m_hasOptimizer;
    std::vector<bool> m_dependsOnInput;
    /// Its value depends on the statistics that a batch norm takes of the inputs.
    std::vector<bool> m_followsStatistics;
    /// It depends in another way on an input that the outputs read.
    std::vector<bool> m_followsData;
};

/// The writes that store what a run has computed for the next one, though no output waits for them. The host runs them
/// beside the outputs, as Keras does with the updates of a stateful RNN.
std::vector<NodeId> updatesThatHostRuns(const Analysis& model, const std::vector<Port>& outputs);

} // namespace gm
