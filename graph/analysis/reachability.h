#pragma once

// Walks along the edges of a graph.

#include "analysis/analysis.h"

namespace gm {

using NodeTest = std::function<bool(NodeId)>;

/// By node or by graph: the starts, and all that `step(item, open)` appends to `open`. It is called once for each.
/// kNoNode and kNoGraph are passed over, and so is what `isLeftOut`.
template <typename Step>
std::vector<bool> reachedFrom(std::vector<int> open, std::size_t limit, const Step& step,
                              const NodeTest& isLeftOut = {})
{
    std::vector<bool> isReached(limit);
    while (!open.empty()) {
        const int item = takeLast(open);
        if (item < 0 || isReached[item] || (isLeftOut && isLeftOut(item)))
            continue;
        isReached[item] = true;
        step(item, open);
    }
    return isReached;
}

enum class Follow : std::uint8_t { Data, DataAndControl };

/// By node id: the roots and all that they depend on.
std::vector<bool> upstreamOf(const GraphIndex& index, std::vector<NodeId> roots,
                             Follow follow = Follow::DataAndControl);
/// The first that `isSought`, of the node and those whose values it takes. The search does not go past one that `ends`.
NodeId findUpstream(const GraphIndex& index, NodeId start, const NodeTest& isSought, const NodeTest& ends = {});
/// By graph id: these functions, and all that they name.
std::vector<bool> graphsCalledFrom(const Analysis& analysis, std::vector<GraphId> functions);
/// By graph id: the main graph, and the functions that its marked nodes lead to.
std::vector<bool> graphsCalledBy(const Analysis& analysis, const std::vector<bool>& isMarked);
enum class Along : std::uint8_t { AllEdges, DataEdges };
/// By node id: the roots and all that depends on them.
std::vector<bool> downstreamOf(const GraphIndex& index, std::vector<NodeId> roots, Along along = Along::AllEdges);
/// The nodes and what lies within `reach` edges of them, nearest first, and `most` in all.
std::vector<NodeId> neighbourhoodOf(const GraphIndex& index, std::vector<NodeId> nodes, int reach, std::size_t most);
std::vector<NodeId> markedNodes(const GraphIndex& index, const std::vector<bool>& marks);
std::vector<NodeId> nodesOf(std::span<const Port> ports);
std::vector<Port> firstOutputsOf(std::span<const NodeId> nodes);

/// The nodes that hand a tensor on unchanged, from the node that made it to the port's own.
std::vector<NodeId> forwardingPathTo(const GraphIndex& index, Port port);
/// The first of those, or kNoNode for a port that does not exist.
NodeId forwardedFrom(const GraphIndex& index, Port port);

} // namespace gm
