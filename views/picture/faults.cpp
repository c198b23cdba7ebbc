#include "picture/faults.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "picture/call_tree.h"

namespace gm {

void FaultCount::add(Severity other, int times)
{
    if (count == 0 || other < severity)
        *this = {other, times};
    else if (other == severity)
        count += times;
}

FaultIndex::FaultIndex(const Findings& findings)
{
    for (const Finding& finding : findings) {
        if (isFault(finding) && finding.node != kNoNode)
            m_faults.push_back(&finding);
    }
    std::ranges::stable_sort(m_faults, {}, [](const Finding* fault) { return nodeOf(*fault); });
}

std::span<const Finding* const> FaultIndex::at(NodeRef node) const
{
    return std::ranges::equal_range(m_faults, node, {}, [](const Finding* fault) { return nodeOf(*fault); });
}

const Finding* FaultIndex::atInput(NodeRef node, int slot) const
{
    return valueOr(findBy(at(node), slot, &Finding::input));
}

std::map<NodeId, FaultCount> faultsInCallees(const Analysis& analysis, const Findings& findings, GraphId graph)
{
    std::map<GraphId, FaultCount> inGraphs;
    for (const Finding& finding : findings) {
        if (isFault(finding) && finding.graph != graph && finding.graph != kMainGraph)
            inGraphs[finding.graph].add(finding.severity);
    }
    std::map<NodeId, FaultCount> counts;
    if (inGraphs.empty())
        return counts;
    const CallTree calls(analysis);
    const GraphIndex& index = analysis.graph(graph).index;
    for (const NodeId node : index.ids()) {
        const std::vector<GraphId> called = functionsUsedBy(index[node], analysis.ops());
        if (called.empty())
            continue;
        reachedFrom(called, calls.callees.size(), [&](GraphId function, std::vector<GraphId>& open) {
            append(open, calls.callees[function]);
            if (const FaultCount* found = findIn(inGraphs, function))
                counts[node].add(found->severity, found->count);
        });
    }
    return counts;
}

std::string shortFault(const Analysis& analysis, const Finding& finding)
{
    const std::optional<std::vector<DType>> expected = analysis.graph(finding.graph).expectedTypes(finding.node);
    if (finding.check == "input-dtype" && expected)
        return "expects " + toString((*expected)[finding.input]);
    if (finding.check == "output-shapes")
        return "noted as a scalar";
    std::string words(finding.check);
    std::ranges::replace(words, '-', ' ');
    return words;
}

} // namespace gm
