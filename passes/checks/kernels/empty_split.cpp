#include "checks/check_context.h"

namespace gm {

void checkEmptySplit(CheckContext& context)
{
    for (const NodeId id : context.index.withOp({"SplitV"})) {
        const TensorFacts& sizes = context.graph.inputFacts(id, 1);
        const std::optional<double> axis = context.graph.inputFacts(id, 2).singleValue();
        if (!sizes.hasAllValues() || !axis)
            continue;
        const int rest = indexOf(*sizes.values, -1);
        if (rest < 0 || context.graph.facts({id, rest}).shape.dim(toInteger(*axis)) != 0)
            continue;
        Finding& finding = context.error(id, "{} has a -1 in size_splits that comes to 0", context.nameOf(id));
        finding.cause = fmt::format("{} refuses a SplitV whose -1 stands for an empty output", context.target.title);
        finding.runtimeMessage = "Sum of output sizes must match the size of the original Tensor";
        finding.kinds = {"empty-remainder"};
    }
}

} // namespace gm
