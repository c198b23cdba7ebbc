#include "checks/check_context.h"

#include "analysis/liveness.h"

namespace gm {

/// Grappler's optimizers of functions and of dependencies together can leave such a Case with a dead input.
void checkNestedCase(CheckContext& context)
{
    const std::vector<NodeId> cases = context.needed(context.index.withKind(OpKind::Case));
    const std::vector<int> depths = cases.empty() ? std::vector<int>() : guardDepths(context.index);
    for (const NodeId id : cases) {
        if (depths[id] == 0 && context.graph.frames.of(id) == kRootFrame)
            continue;
        Finding& finding = context.warning(id, "{} lies in a loop or a branch of TensorFlow 1", context.nameOf(id));
        finding.cause = fmt::format("Grappler in {} can break a Case that lies behind a Switch", context.target.title);
        finding.runtimeMessage = "does not have value";
        finding.isUncertain = true;
        finding.kinds = {"case"};
    }
}

} // namespace gm
