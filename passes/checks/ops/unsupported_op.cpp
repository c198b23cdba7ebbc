#include "checks/check_context.h"

#include "targets/opsets.h"

namespace gm {

void checkUnsupportedOp(CheckContext& context)
{
    if (!context.target.hasOpList())
        return;
    const bool isIr = context.analysis.ops().isIr();
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        const bool isConverted = context.graph.id == kMainGraph ? context.use.becomesLayer[id] : context.graph.isInUse;
        // An op without a signature is the finding of another check.
        const bool isKnown = isIr ? firstOpsetOf(node.op) != 0 : context.target.findOp(node.op) != nullptr;
        if (!isConverted || !isKnown || node.role != NodeRole::Operation || context.target.lists(node.op))
            continue;
        Finding& finding = context.error(id, "{}: {} does not support {}", node.name, context.target.title, node.op);
        finding.cause = fmt::format("{} does not support {}", context.target.title, node.op);
        finding.isUnsupportedOp = true;
    }
}

} // namespace gm
