#include "checks/check_context.h"

namespace gm {

void checkDuplicateName(CheckContext& context)
{
    if (!context.index.hasDuplicateNames())
        return;
    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        const NodeId first = node.isAddressable() ? context.index.find(node.name) : id;
        if (first == id)
            continue;
        Finding& finding = context.error(id, "Two nodes are called {}: one is {}, the other {}", node.name,
                                         context.index.op(first), node.op);
        finding.runtimeMessage = fmt::format("Node '{}' is not unique", node.name);
        finding.chain = {first, id};
        if (node == context.index[first])
            finding.kinds = {"repeated-node"};
    }
}

} // namespace gm
