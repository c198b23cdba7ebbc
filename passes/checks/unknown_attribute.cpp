#include "checks/check_context.h"

namespace gm {
namespace {

bool holdsDefaultOf(const OpSignature* op, const Attribute& attribute)
{
    const AttrSignature* declared = op != nullptr ? op->findAttr(attribute.name) : nullptr;
    return declared != nullptr && declared->defaultValue == attribute.value;
}

void report(CheckContext& context, NodeId id, const Attribute& attribute)
{
    const Node& node = context.index[id];
    const bool holdsWritersDefault = holdsDefaultOf(context.analysis.ops().findWriterSignature(node.op), attribute);
    const bool holdsDefault = holdsWritersDefault || holdsDefaultOf(findOpInAnyTarget(node.op), attribute);
    // The loader of a MetaGraph strips what the writer's own list of ops calls a default, but not in functions.
    const bool isStripped = holdsWritersDefault && context.graph.id == kMainGraph;
    const bool isRefused = context.target.isTensorFlow1 && !context.target.isConverter && !isStripped;
    // The converter itself reads only the attributes that it knows, but the TensorFlow that it calls on may refuse.
    const Severity ifAccepted = holdsDefault && !context.target.isConverter ? Severity::Note : Severity::Warning;

    Finding& finding = context.report(isRefused ? Severity::Error : ifAccepted, id,
                                      fmt::format("{} has {}={}, which the {} of {} {}", node.name, attribute.name,
                                                  toString(attribute.value), node.op, context.target.title,
                                                  isRefused ? "does not know" : "ignores"));
    finding.attribute = attribute.name;
    finding.cause = fmt::format("{} does not know the attribute {} of {}{}", context.target.title, attribute.name,
                                node.op, holdsDefault ? "" : ", and its value may matter");
    finding.runtimeMessage = fmt::format("NodeDef mentions attr '{}' not in Op<name={}", attribute.name, node.op);
    if (isRefused || holdsDefault || context.target.isConverter)
        finding.repairs = {"drop-newer-attributes"};
}

} // namespace

void checkUnknownAttribute(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const OpSignature* op = context.targetSignature(id);
        if (op == nullptr)
            continue;
        for (const Attribute& attribute : context.index[id].attrs) {
            if (!attribute.name.starts_with('_') && op->findAttr(attribute.name) == nullptr)
                report(context, id, attribute);
        }
    }
}

} // namespace gm
