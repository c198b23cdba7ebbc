#pragma once

// Walks along the edges of a graph.

#include "analysis/analysis.h"

namespace gm {

enum class Follow : std::uint8_t { Data, DataAndControl };

/// By node id: the roots and all that they depend on.
std::vector<bool> upstreamOf(const GraphIndex& index, std::vector<NodeId> roots,
                             Follow follow = Follow::DataAndControl);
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

} // namespace gm
