#pragma once

#include "canvas/drawing.h"
#include "support/theme.h"

#include <QFontMetricsF>

namespace gm {

/// Words and sizes the boxes and wires of one graph.
class BoxContent {
public:
    BoxContent(const Diagnosis& diagnosis, GraphId graph, const Theme& theme);

    /// By node id: the constants that show only as rows of their consumers.
    const std::vector<bool>& inlineConstants() const { return m_isInline; }
    /// Whether the edge shows as a row, and not as a wire.
    bool isRow(const Use& use, NodeId producer) const;
    const Finding* faultAt(const Use& use) const;

    /// In the body of a layer: each from a Result to a Parameter.
    const std::vector<std::pair<NodeId, NodeId>>& backEdges() const { return m_backEdges; }

    Box nodeBox(NodeId node, std::string_view shortName) const;
    Box stubBox(NodeId node, bool leadsOut) const;
    Box scopeBox(const ScopeTree& tree, ScopeId id, FaultCount faults) const;
    Wire wire(NodeId producer, const Use& use) const;
    QSize labelSize(const Wire& wire) const;

private:
    QString rowText(NodeId constant, NodeId consumer, int slot) const;
    void measure(Box& box) const;
    void readPortMaps(const Analysis& analysis);

    const GraphAnalysis& m_graph;
    Theme m_theme;
    QFontMetricsF m_titleMetrics;
    QFontMetricsF m_smallMetrics;
    std::unordered_map<NodeId, std::vector<const Finding*>> m_findings;
    std::map<NodeId, FaultCount> m_behindCalls;
    std::vector<bool> m_isInline;
    std::vector<std::pair<NodeId, NodeId>> m_backEdges;
    std::multimap<NodeId, QString> m_portMapRows;
};

} // namespace gm
