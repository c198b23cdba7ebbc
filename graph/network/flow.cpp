#include "network/flow.h"

#include "analysis/loose_ends.h"

#include <algorithm>
#include <numeric>

namespace gm {
namespace {

std::vector<NodeId> orderOfUse(const GraphIndex& index)
{
    std::vector<NodeId> roots;
    std::ranges::copy_if(index.ids(), std::back_inserter(roots), [&](NodeId id) { return index.uses(id).empty(); });
    roots.insert(roots.end(), index.ids().begin(), index.ids().end());
    std::vector<NodeId> order;
    std::vector<bool> isSeen(index.idLimit());
    std::vector<std::pair<NodeId, int>> path;
    const auto enter = [&](NodeId id) {
        if (id != kNoNode && !isSeen[id]) {
            isSeen[id] = true;
            path.emplace_back(id, 0);
        }
    };
    for (const NodeId root : roots) {
        for (enter(root); !path.empty();) {
            const auto [id, slot] = path.back();
            if (++path.back().second <= std::ssize(index.inputs(id))) {
                enter(index.input(id, slot).node);
            } else {
                order.push_back(id);
                path.pop_back();
            }
        }
    }
    return order;
}

std::vector<int> crossingsOf(const GraphIndex& index, const std::vector<int>& positions)
{
    std::vector<int> crossings(index.ids().size() + 1);
    for (const NodeId id : index.ids()) {
        int last = positions[id];
        for (const Use& use : index.uses(id))
            last = std::max(last, positions[use.node]);
        ++crossings[positions[id]];
        --crossings[last];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return crossings;
}

} // namespace

Flow::Flow(const GraphIndex& index)
    : order(orderOfUse(index)), positions(index.idLimit()), ranks(index.idLimit()),
      isNonInference(nonInferenceNodesOf(index))
{
    for (int position = 0; position < std::ssize(order); ++position) {
        positions[order[position]] = position;
        ranks[index.order()[position]] = position;
    }
    crossings = crossingsOf(index, positions);
}

std::vector<int> producersFirst(int count, std::vector<std::pair<int, int>> links)
{
    std::ranges::sort(links, {}, [](const std::pair<int, int>& link) { return std::pair(link.second, link.first); });
    std::vector<int> order;
    std::vector<bool> isSeen(count);
    // Each with the first of its links that has not been followed.
    std::vector<std::pair<int, decltype(links.begin())>> path;
    const auto enter = [&](int item) {
        if (!isSeen[item])
            path.emplace_back(item, std::ranges::lower_bound(links, item, {}, &std::pair<int, int>::second));
        isSeen[item] = true;
    };
    for (int root = 0; root < count; ++root) {
        for (enter(root); !path.empty();) {
            if (auto& [item, link] = path.back(); link != links.end() && link->second == item) {
                enter((link++)->first);
            } else {
                order.push_back(item);
                path.pop_back();
            }
        }
    }
    return order;
}

} // namespace gm
