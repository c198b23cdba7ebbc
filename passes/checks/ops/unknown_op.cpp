#include "checks/check_context.h"

namespace gm {
namespace {

void checkContribIsLoaded(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    if (!context.snapshot().metadata || context.graph.id != kMainGraph || !context.target.lists(node.op, "contrib"))
        return;
    Finding& finding = context.warning(id, "{} is a {}, which comes from tf.contrib", node.name, node.op);
    finding.cause = fmt::format("{} loads this MetaGraph only after `import tensorflow.contrib`", context.target.title);
    finding.runtimeMessage = fmt::format("KeyError: '{}'", node.op);
}

} // namespace

void checkUnknownOp(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        if (node.role != NodeRole::Operation || context.targetSignature(id) != nullptr) {
            checkContribIsLoaded(context, id);
            continue;
        }
        if (node.op.empty()) {
            context.error(id, "{} has no op", node.name).runtimeMessage = "does not specify an operation";
            continue;
        }
        const TargetPtr* other =
            findIf(builtInTargets(), [&](const TargetPtr& target) { return target->findOp(node.op) != nullptr; });
        Finding& finding =
            context.error(id, "{} is a {}, which {} does not have", node.name, node.op, context.target.title);
        finding.runtimeMessage = fmt::format("Op type not registered '{}'", node.op);
        finding.isUnsupportedOp = true;
        finding.cause =
            other != nullptr
                ? fmt::format("{} lacks the op {}, which {} has", context.target.title, node.op, (*other)->title)
                : fmt::format("{} is no op of TensorFlow and no function of this file: it needs its own library",
                              node.op);
        if (!context.isNeeded(id) || !context.graph.isCalled)
            finding.kinds.emplace_back("unneeded");
    }
}

} // namespace gm
