#pragma once

#include "edits/sizes/changed_graph.h"

#include <set>

namespace gm {

/// Finds constants that were computed from the former size and meet the data away from the axis itself: the divisor
/// of a sum, the width that an index is divided by, a Range, a depth, or the number of steps of a loop.
class DerivedConstants {
public:
    explicit DerivedConstants(const ChangedGraph& graph);

    /// Whether the op reduces or multiplies, and so takes any size. Notes what it makes of the axis.
    bool acceptsReduction(const AxisUse& use);
    /// Declines for the first such constant. `nodes` come in the order of the graph, after all uses were noted.
    void requireNone(const std::vector<NodeId>& nodes);

private:
    bool isContracted(const AxisUse& use) const;
    void noteCount(const AxisUse& use, Dim count);
    void requireCertainPlace(const AxisUse& use) const;
    void spreadMarks(const std::vector<NodeId>& nodes);
    bool countsAlongAxis(NodeId id) const;
    bool fillsAxis(NodeId id) const;
    bool isMadeOfCount(double value) const;
    bool isNearSize(double value) const;
    void checkFactor(NodeId id) const;
    void checkPositionArithmetic(NodeId id) const;
    void checkJoinedRange(NodeId id) const;
    void checkNewAxis(NodeId id) const;
    void checkSteps(NodeId id) const;

    const ChangedGraph& m_graph;
    const GraphIndex& m_index;
    /// Of the input, and of the axes that changed with it.
    std::set<Dim> m_formerSizes;
    /// Of the axes that are summed, and the numbers of terms.
    std::set<Dim> m_summedSizes;
    std::set<Dim> m_termCounts;
    // By node.
    std::vector<bool> m_isSum;
    std::vector<bool> m_isMean;
    std::vector<bool> m_isTerm;
    std::vector<bool> m_isPosition;
    std::vector<bool> m_isReshaped;
    /// The Range or the filling of a former size that a constant branch is made of.
    std::vector<NodeId> m_range;
};

} // namespace gm
