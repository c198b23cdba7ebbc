#include "checks/check_context.h"

#include "analysis/calls.h"

namespace gm {
namespace {

void checkDefaultsOfCallee(CheckContext& context, NodeId call, GraphId function)
{
    const GraphIndex& body = context.analysis.graph(function).index;
    for (const NodeId id : body.ids()) {
        const OpSignature* op = context.target.findOp(body.op(id));
        if (op == nullptr)
            continue;
        const AttrSignature* absent = findIf(op->attrs, [&](const AttrSignature& declared) {
            return declared.defaultValue.isSet() && body[id].attrs.find(declared.name) == nullptr;
        });
        if (absent == nullptr)
            continue;
        Finding& finding = context.warning(call, "{} calls {}, in which {} leaves {} to its default",
                                           context.nameOf(call), body.graph().name, body[id].name, absent->name);
        finding.cause = fmt::format("Grappler in {} does not fill in defaults in a function", context.target.title);
        finding.runtimeMessage = "NodeDef missing attr";
        finding.kinds = {"absent-default"};
        return;
    }
}

} // namespace

void checkAbsentDefaults(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        if (!context.isNeeded(id))
            continue;
        for (const GraphId function : functionsUsedBy(context.index[id], context.analysis.ops()))
            checkDefaultsOfCallee(context, id, function);
    }
}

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
