#include "pipeline/comparison.h"

#include <unordered_set>

namespace gm {
namespace {

std::vector<FindingGroup> causesOnlyIn(const Findings& these, const Findings& others)
{
    std::unordered_set<std::string_view> known;
    for (const Finding& finding : others)
        known.insert(finding.cause);
    std::vector<FindingGroup> groups = groupByCause(these);
    std::erase_if(groups, [&](const FindingGroup& group) { return known.contains(group.cause); });
    return groups;
}

} // namespace

Comparison makeComparison(const Diagnosis& before, const std::shared_ptr<const Diagnosis>& after,
                          std::vector<Difference> differences, Removed removed)
{
    Comparison comparison{.shown = after,
                          .gone = causesOnlyIn(before.findings, after->findings),
                          .come = causesOnlyIn(after->findings, before.findings)};
    std::map<GraphId, Graph> withRemoved;
    for (Difference& difference : differences) {
        if (!difference.is && difference.graph != kNoGraph && removed == Removed::Drawn)
            difference.id = withRemoved.try_emplace(difference.graph, *after->snapshot().graphs[difference.graph])
                                .first->second.nodes.add(*difference.was);
        comparison.marks.push_back(
            {difference.kind, difference.graph, difference.id == kNoNode ? INT32_MAX : difference.id});
    }
    comparison.differences = std::move(differences);
    if (withRemoved.empty())
        return comparison;
    Snapshot both = after->snapshot();
    for (auto& [id, graph] : withRemoved)
        both.graphs[id] = std::make_shared<const Graph>(std::move(graph));
    comparison.shown = std::make_shared<const Diagnosis>(
        Diagnosis{std::make_shared<const Analysis>(std::move(both), after->analysis->options()), after->findings,
                  after->options, after->library});
    return comparison;
}

} // namespace gm
