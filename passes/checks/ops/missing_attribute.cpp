#include "checks/check_context.h"

namespace gm {

void checkMissingAttribute(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const OpSignature* op = context.targetSignature(id);
        if (op == nullptr)
            continue;
        const Node& node = context.index[id];
        for (const AttrSignature& declared : op->attrs) {
            if (declared.defaultValue.isSet() || node.attrs.find(declared.name) != nullptr)
                continue;
            Finding& finding =
                context.error(id, "{} lacks the attribute {}, which {} needs", node.name, declared.name, node.op);
            finding.attribute = declared.name;
            finding.cause = fmt::format("{} nodes lack the attribute {}", node.op, declared.name);
            finding.runtimeMessage = fmt::format("NodeDef missing attr '{}' from Op<name={}", declared.name, node.op);
            finding.kinds = {"inferable"};
        }
    }
}

} // namespace gm
