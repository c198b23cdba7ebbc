#pragma once

#include "picture/picture_request.h"

namespace gm {

/// Words the nodes of one graph.
class OpsBoxes {
public:
    explicit OpsBoxes(const PictureRequest& request);

    /// Whether the edge shows as a row, and not as a wire.
    bool isRow(NodeId producer, const Use& use) const;
    /// Whether it is a constant that shows only as rows of its consumers.
    bool isInline(NodeId node) const;
    /// In the body of a layer: each from a Result to a Parameter.
    const std::vector<std::pair<NodeId, NodeId>>& backEdges() const { return m_backEdges; }
    const Finding* faultAt(const Use& use) const;
    /// By scope: those of its nodes, and of what they call.
    std::vector<FaultCount> countFaults(const ScopeTree& tree, const Findings& findings) const;

    Box nodeBox(NodeId node, std::string_view shortName) const;

private:
    std::string rowText(NodeId constant, NodeId consumer, int slot) const;
    void readPortMaps(const Analysis& analysis);

    const GraphAnalysis& m_graph;
    bool m_isForFile;
    /// A neighbourhood shows the node that it is about, also if that is a constant.
    NodeId m_center;
    FaultIndex m_faults;
    std::map<NodeId, FaultCount> m_inCallees;
    std::vector<std::pair<NodeId, NodeId>> m_backEdges;
    std::multimap<NodeId, std::string> m_portMapRows;
};

/// What does not change in Ops when a scope opens.
struct OpsBasis {
    explicit OpsBasis(const PictureRequest& request);

    std::shared_ptr<const Diagnosis> diagnosis;
    const GraphAnalysis& graph;
    Lens lens;
    OpsBoxes boxes;
    // By node.
    std::vector<bool> isInLens;
    std::vector<bool> isInline;
    ScopeTree tree;
    /// By scope.
    std::vector<FaultCount> faults;
};

} // namespace gm
