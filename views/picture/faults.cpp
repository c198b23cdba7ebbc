#include "picture/faults.h"

#include "analysis/calls.h"
#include "picture/call_tree.h"

#include <algorithm>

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
    const std::span<const Finding* const> faults = at(node);
    const auto found = std::ranges::find(faults, slot, &Finding::input);
    return found == faults.end() ? nullptr : *found;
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
        std::set<GraphId> seen;
        for (std::vector<GraphId> open = functionsUsedBy(index[node], analysis.ops()); !open.empty();) {
            const GraphId function = open.back();
            open.pop_back();
            if (!seen.insert(function).second)
                continue;
            open.insert(open.end(), calls.callees[function].begin(), calls.callees[function].end());
            if (const auto found = inGraphs.find(function); found != inGraphs.end())
                counts[node].add(found->second.severity, found->second.count);
        }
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
