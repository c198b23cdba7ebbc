#include "picture/faults.h"

#include "analysis/calls.h"
#include "model/op_kinds.h"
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

std::map<NodeId, FaultCount> faultsBehindCalls(const Analysis& analysis, const Findings& findings, GraphId graph)
{
    std::map<GraphId, FaultCount> inGraphs;
    for (const Finding& finding : findings) {
        if (finding.severity != Severity::Note && finding.graph != graph && finding.graph != kMainGraph)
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

bool liesAtConstant(const Analysis& analysis, const Finding& finding)
{
    const GraphIndex& index = analysis.graph(finding.graph).index;
    const Port source = finding.node != kNoNode ? index.input(finding.node, finding.input) : Port();
    return source.exists() && isConstant(index.op(source.node));
}

std::string shortFault(const GraphAnalysis& graph, const Finding& finding)
{
    const std::optional<std::vector<DType>> expected = graph.expectedTypes(finding.node);
    if (finding.check == "input-dtype" && expected)
        return "expects " + toString((*expected)[finding.input]);
    if (finding.check == "output-shapes")
        return "noted as a scalar";
    std::string words(finding.check);
    std::ranges::replace(words, '-', ' ');
    return words;
}

} // namespace gm
