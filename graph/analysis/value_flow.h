#pragma once

// Where the values of a model go, through calls, branches and loops.

#include "analysis/analysis.h"
#include "analysis/calls.h"

namespace gm {

struct GraphPort {
    GraphId graph = kMainGraph;
    Port port;

    friend auto operator<=>(const GraphPort&, const GraphPort&) = default;
};

/// The slot in which a While reads the result of its condition.
constexpr int kConditionSlot = -2;

/// The part of a model that some outputs need. The calls of one function are not told apart.
class ValueFlow {
public:
    /// What lies before the tensors of `fed` is not needed.
    ValueFlow(const Analysis& model, const std::vector<Port>& outputs, const std::set<Port>& fed = {});

    const Analysis& model() const { return m_model; }
    /// By graph.
    const std::map<GraphId, std::vector<NodeId>>& nodes() const { return m_nodes; }
    bool isNeeded(NodeId inMain) const { return m_isNeeded[inMain]; }

    /// `onCopy` gets each argument or result of a call that the tensor becomes, and `onRead` every other use of it.
    void follow(GraphPort tensor, const std::function<void(GraphPort)>& onCopy,
                const std::function<void(const GraphAnalysis&, NodeId, int slot)>& onRead) const;

    /// Goes on from `starts` to the outputs of each node for which `passesOn` holds.
    void spread(std::vector<GraphPort> starts,
                const std::function<bool(const GraphAnalysis&, NodeId, int slot)>& passesOn) const;

private:
    struct Function {
        std::vector<NodeId> arguments;
        std::map<NodeId, int> positionOfResult;
        std::vector<std::pair<GraphId, NodeId>> callers;
    };

    void addCallsIn(GraphId graph, std::vector<GraphId>& open);
    void pass(const Call& call, int position, const std::function<void(GraphPort)>& onCopy) const;

    const Analysis& m_model;
    std::vector<bool> m_isNeeded;
    std::map<GraphId, std::vector<NodeId>> m_nodes;
    std::map<GraphId, Function> m_functions;
    std::map<std::pair<GraphId, NodeId>, Call> m_calls;
};

} // namespace gm
