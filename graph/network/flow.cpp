#include "network/flow.h"

#include "analysis/interface.h"
#include "base/containers.h"

#include <algorithm>
#include <numeric>

namespace gm {

Flow::Flow(const GraphIndex& index)
    : positions(index.idLimit()), ranks(index.idLimit()), isNonInference(nonInferenceNodesOf(index))
{
    std::vector<NodeId> roots = filtered(index.ids(), [&](NodeId id) { return index.uses(id).empty(); });
    append(roots, index.ids());
    order = sourcesFirst(index.idLimit(), roots, [&](NodeId id) { return mapped(index.inputs(id), &Port::node); });
    for (int position = 0; position < std::ssize(order); ++position) {
        positions[order[position]] = position;
        ranks[index.order()[position]] = position;
    }
    std::vector<int> lastUses(order.size());
    for (const NodeId id : order) {
        for (const Use& use : index.uses(id))
            lastUses[positions[id]] = std::max(lastUses[positions[id]], positions[use.node]);
    }
    crossings = crossingsOf(lastUses);
}

std::vector<int> sourcesFirst(int count, const std::vector<int>& roots,
                              const std::function<std::vector<int>(int)>& sourcesOf)
{
    std::vector<int> order;
    std::vector<bool> isSeen(count);
    // An item is pushed twice: to be entered, and to be listed once its sources are.
    std::vector<std::pair<int, bool>> open;
    for (std::size_t nth = 0; nth < roots.size(); ++nth) { // NOLINT(modernize-loop-convert): it may grow
        for (open.emplace_back(roots[nth], false); !open.empty();) {
            const auto [item, isEntered] = takeLast(open);
            if (isEntered)
                order.push_back(item);
            if (item < 0 || isSeen[item])
                continue;
            isSeen[item] = true;
            open.emplace_back(item, true);
            for (std::vector<int> sources = sourcesOf(item); !sources.empty();)
                open.emplace_back(takeLast(sources), false);
        }
    }
    return order;
}

std::vector<int> producersFirst(int count, std::vector<std::pair<int, int>> links)
{
    using Link = std::pair<int, int>;
    std::ranges::sort(links, {}, [](const Link& link) { return Link(link.second, link.first); });
    return sourcesFirst(count, mapped(std::views::iota(0, count), std::identity()), [&](int item) {
        return mapped(std::ranges::equal_range(links, item, {}, &Link::second), &Link::first);
    });
}

std::vector<int> crossingsOf(const std::vector<int>& lastUses)
{
    std::vector<int> crossings(lastUses.size() + 1);
    for (int place = 0; place < std::ssize(lastUses); ++place) {
        ++crossings[place];
        --crossings[std::max(place, lastUses[place])];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return crossings;
}

} // namespace gm
