#include "checks/check_context.h"

namespace gm {

void checkEmptySplit(CheckContext& context)
{
    constexpr int kLastVersionThatRefuses = 26;
    if (context.target.graphVersion > kLastVersionThatRefuses)
        return;
    for (const NodeId id : context.index.withOp([](std::string_view op) { return op == "SplitV"; })) {
        const TensorFacts& sizes = context.graph.inputFacts(id, 1);
        const std::optional<double> axis = context.graph.inputFacts(id, 2).singleValue();
        if (!sizes.hasAllValues() || !axis)
            continue;
        const auto rest = static_cast<int>(std::ranges::find(*sizes.values, -1) - sizes.values->begin());
        if (rest == std::ssize(*sizes.values) || context.graph.facts({id, rest}).shape.dim(toInteger(*axis)) != 0)
            continue;
        Finding& finding = context.error(id, "{} leaves nothing for its part of size -1", context.nameOf(id));
        finding.cause = fmt::format("{} refuses a split whose remainder is empty", context.target.title);
        finding.runtimeMessage = "Sum of output sizes must match the size of the original Tensor";
        finding.repairs = {"spell-out-split-sizes"};
    }
}

} // namespace gm
