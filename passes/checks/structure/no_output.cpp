#include "checks/check_context.h"

namespace gm {

void checkNoOutput(CheckContext& context)
{
    const GraphIndex& index = context.index;
    if (std::ranges::any_of(index.ids(), [&](NodeId id) { return !index.inputs(id).empty(); }))
        return;
    context.warning(kNoNode, "The graph computes nothing: no node takes the value of another").isUncertain = true;
}

} // namespace gm
