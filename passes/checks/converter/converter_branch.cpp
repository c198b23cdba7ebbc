#include "checks/check_context.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"

#include <set>

namespace gm {

void checkConverterBranch(CheckContext& context)
{
    // The converter drops a branch that only guards an assertion.
    const std::vector<bool> givesValues =
        upstreamOf(context.index, nodesOf(interfaceOf(context.analysis).outputs), Follow::Data);
    std::set<NodeId> predicates;
    for (const NodeId id : context.index.withKind(OpKind::Switch)) {
        const NodeId predicate = context.index.source(id, 1);
        if (!givesValues[id] || !context.becomesLayer(predicate) || context.index.op(predicate) == "LoopCond" ||
            !predicates.insert(predicate).second)
            continue;
        Finding& finding = context.error(id, "{} branches on {}, which is known only when the model runs",
                                         context.nameOf(id), context.nameOf(predicate));
        finding.cause = "Model Optimizer supports Switch and Merge only with a constant predicate";
        finding.kinds = {context.use.trainingFlags.contains(predicate) ? "flag" : "data-branch"};
    }
}

} // namespace gm
