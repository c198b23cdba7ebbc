#include "checks/check_context.h"

#include "analysis/interface.h"
#include "analysis/loops.h"

#include <set>

namespace gm {
namespace {

/// By node: whether the outputs take its values. The converter drops a branch that only guards an assertion.
std::vector<bool> nodesThatGiveValues(const CheckContext& context)
{
    std::vector<bool> gives(context.index.idLimit());
    for (std::vector<Port> open = interfaceOf(context.analysis).outputs; !open.empty();) {
        const NodeId id = open.back().node;
        open.pop_back();
        if (id == kNoNode || gives[id])
            continue;
        gives[id] = true;
        std::ranges::copy(context.index.inputs(id), std::back_inserter(open));
    }
    return gives;
}

} // namespace

void checkConverterBranch(CheckContext& context)
{
    const std::vector<bool> givesValues = nodesThatGiveValues(context);
    std::set<NodeId> predicates;
    for (const NodeId id : context.index.withKind(OpKind::Switch)) {
        const NodeId predicate = skipIdentities(context.index, context.index.input(id, 1)).node;
        if (predicate == kNoNode || !givesValues[id] || !context.use.becomesLayer[predicate] ||
            context.index.op(predicate) == "LoopCond" || !predicates.insert(predicate).second)
            continue;
        Finding& finding = context.error(id, "{} branches on {}, which is known only when the model runs",
                                         context.nameOf(id), context.nameOf(predicate));
        finding.cause = "Model Optimizer supports Switch and Merge only with a constant predicate";
        finding.kinds = {context.use.trainingFlags.contains(predicate) ? "flag" : "data-branch"};
    }
}

} // namespace gm
