#include "checks/check_context.h"

namespace gm {

void checkRemovedOp(CheckContext& context)
{
    const int producer = context.snapshot().versions.producer;
    for (const NodeId id : context.nodes) {
        const OpSignature* op = context.index.signature(id);
        if (op == nullptr || op->removedInVersion == 0 || producer < op->removedInVersion)
            continue;
        Finding& finding = context.error(id, "{} is a {}, which files of GraphDef version {} and later may not hold",
                                         context.nameOf(id), op->name, op->removedInVersion);
        finding.cause =
            fmt::format("The op {} is deprecated, and the file has GraphDef version {}", op->name, producer);
        finding.runtimeMessage = fmt::format("Op {} is not available in GraphDef version {}", op->name, producer);
        finding.kinds = {"retired"};
    }
}

} // namespace gm
