#include "picture/faults.h"

#include <algorithm>

namespace gm {

void FaultCount::add(Severity other)
{
    if (count == 0 || other < severity)
        *this = {other, 1};
    else if (other == severity)
        ++count;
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
