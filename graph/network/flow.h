#pragma once

#include "analysis/graph_index.h"

namespace gm {

/// A graph laid out in one line, which tells where it is best cut into parts.
struct Flow {
    explicit Flow(const GraphIndex& index);

    /// Each node just after its inputs, so that a weight lies beside its layer and a block stays together.
    std::vector<NodeId> order;
    /// By node id: its place in the order.
    std::vector<int> positions;
    /// By node id: its place in the order of the index, in which only the edges that close a cycle lead back.
    std::vector<int> ranks;
    /// By place: how many tensors are in flight after it.
    std::vector<int> crossings;
    /// By node id.
    std::vector<bool> isNonInference;
};

/// The numbers below `count` that the roots lead to, each after its sources. `sourcesOf` is asked once for each, and
/// may add to the roots. Negative numbers stand for none, and a cycle is cut anywhere.
std::vector<int> sourcesFirst(int count, const std::vector<int>& roots,
                              const std::function<std::vector<int>(int)>& sourcesOf);
/// All numbers below `count` in their own order, but each after those that have a link to it.
std::vector<int> producersFirst(int count, std::vector<std::pair<int, int>> links);

/// By place in a line: how many values are in flight after it, given the last place that takes the value of each.
std::vector<int> crossingsOf(const std::vector<int>& lastUses);

} // namespace gm
