#include "pipeline/comparison.h"

#include <unordered_set>

#include "base/containers.h"

namespace gm {
namespace {

std::vector<FindingGroup> causesOnlyIn(std::span<const FindingGroup> these, std::span<const FindingGroup> others)
{
    std::unordered_set<std::string_view> known(others.size());
    for (const FindingGroup& group : others)
        known.insert(group.cause);
    return filtered(these, [&](const FindingGroup& group) { return !known.contains(group.cause); });
}

} // namespace

Comparison makeComparison(std::span<const FindingGroup> before, std::span<const FindingGroup> now,
                          const Diagnosis& later, std::vector<Difference> differences, Removed removed)
{
    // An edit leaves most causes in their order, and those at both ends need no search.
    while (!before.empty() && !now.empty() && before.front().cause == now.front().cause) {
        before = before.subspan(1);
        now = now.subspan(1);
    }
    while (!before.empty() && !now.empty() && before.back().cause == now.back().cause) {
        before = before.first(before.size() - 1);
        now = now.first(now.size() - 1);
    }
    Comparison comparison{.gone = causesOnlyIn(before, now), .come = causesOnlyIn(now, before)};
    std::map<GraphId, Graph> withRemoved;
    for (Difference& difference : differences) {
        if (!difference.is && difference.graph != kNoGraph && removed == Removed::Drawn)
            difference.id = withRemoved.try_emplace(difference.graph, *later.snapshot().graphs[difference.graph])
                                .first->second.nodes.add(*difference.was);
        comparison.marks.push_back(
            {difference.kind, difference.graph, difference.id == kNoNode ? INT32_MAX : difference.id});
    }
    comparison.differences = std::move(differences);
    if (withRemoved.empty())
        return comparison;
    Snapshot both = later.snapshot();
    for (auto& [id, graph] : withRemoved)
        both.graphs[id] = std::make_shared<const Graph>(std::move(graph));
    comparison.shown = std::make_shared<const Diagnosis>(
        Diagnosis{std::make_shared<const Analysis>(std::move(both), later.analysis->options()), later.findings,
                  later.options, later.library});
    return comparison;
}

} // namespace gm
