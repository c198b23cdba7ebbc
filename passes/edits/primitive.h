#pragma once

#include "analysis/reachability.h"
#include "base/containers.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/node_builder.h"

namespace gm {

/// An edit of one graph that goes by an analysis from before it.
class Primitive {
protected:
    Primitive(Rewriter& rewriter, const GraphAnalysis& facts)
        : m_rewriter(rewriter), m_facts(facts), m_index(facts.index), m_graph(rewriter.graph(facts.id))
    {
    }

    bool isGuarded(NodeId id) const { return m_rewriter.isGuarded(m_facts.id, id); }
    int guardDepth(NodeId id) const { return m_rewriter.guardDepth(m_facts.id, id); }
    const EffectOrder& order() const { return m_rewriter.order(m_facts.id); }
    Effects effectsOf(NodeId id) const { return m_rewriter.effects().of(m_index[id]); }
    void keepWaiting(NodeId id, Port source) const { m_rewriter.keepWaiting(m_facts.id, id, source); }
    NodeBuilder beside(NodeId id, Port anchor) const { return {m_rewriter, m_facts.id, id, anchor}; }
    void loosenInputsOf(NodeId id) { append(m_loosened, nodesOf(m_graph.inputs(id))); }
    void sweep(std::vector<NodeId> nodes) const { removeIfUnused(m_rewriter, m_facts.id, std::move(nodes)); }

    Rewriter& m_rewriter;
    const GraphAnalysis& m_facts;
    const GraphIndex& m_index;
    GraphEditor& m_graph;
    /// Nodes that may have lost their last consumer.
    std::vector<NodeId> m_loosened;
};

} // namespace gm
