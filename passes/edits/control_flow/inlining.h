#pragma once

#include "edits/rewriter.h"

namespace gm {

/// A copy of a function's operations in another graph.
class BodyCopy {
public:
    /// `callAttributes` fill in the attributes that the function leaves to its caller.
    BodyCopy(Rewriter& rewriter, GraphEditor& into, GraphId function, const std::string& prefix,
             const std::vector<Port>& arguments, const Attributes& callAttributes = {});

    /// The copies that have no input, and so must be told when and where to run.
    const std::vector<NodeId>& sources() const { return m_sources; }
    const std::vector<NodeId>& nodes() const { return m_nodes; }
    const std::vector<Port>& results() const { return m_results; }
    /// The copies that have to run whether or not a result needs them.
    const std::vector<NodeId>& sideEffects() const { return m_sideEffects; }

private:
    void connect(GraphEditor& into, const GraphEditor& body, NodeId original);
    void findSideEffects(Rewriter& rewriter, const GraphEditor& body, const std::vector<NodeId>& ids);
    Port copyOf(const GraphEditor& body, Port port) const;

    std::map<NodeId, Port> m_arguments;
    std::map<NodeId, NodeId> m_copies;
    std::vector<NodeId> m_sources;
    std::vector<NodeId> m_nodes;
    std::vector<Port> m_results;
    std::vector<NodeId> m_sideEffects;
};

/// Replaces a call by the body of `function`, which takes the call's inputs from `firstArgumentSlot` on. The call's
/// name goes on meaning its results.
void inlineCall(Rewriter& rewriter, GraphId graph, NodeId call, GraphId function, int firstArgumentSlot = 0);

/// Makes `node` hand on `results` under its own name and output numbers, or removes it where nobody could tell.
void replaceByResults(Rewriter& rewriter, GraphEditor& graph, NodeId node, const std::vector<Port>& results);

} // namespace gm
