#include "checks/check_context.h"

#include "analysis/loops.h"

#include <set>

namespace gm {

void checkConverterBranch(CheckContext& context)
{
    std::set<NodeId> predicates;
    for (const NodeId id : context.target.isConverter ? context.index.withOp(isSwitch) : std::vector<NodeId>()) {
        const NodeId predicate = skipIdentities(context.index, context.index.input(id, 1)).node;
        if (predicate == kNoNode || !context.isNeeded(id) || !context.use.becomesLayer[predicate] ||
            context.index.op(predicate) == "LoopCond" || !predicates.insert(predicate).second)
            continue;
        Finding& finding = context.error(id, "{} branches on {}, which is known only when the model runs",
                                         context.nameOf(id), context.nameOf(predicate));
        finding.cause = "Model Optimizer can only drop a branch, and has no layer that chooses one";
        finding.repairs = {context.use.trainingFlags.contains(predicate) ? "fix-training-flag"
                                                                         : "compute-both-branches"};
    }
}

} // namespace gm
