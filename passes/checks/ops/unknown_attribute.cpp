#include "checks/check_context.h"

#include "analysis/older_kernels.h"

namespace gm {
namespace {

/// Left by drop-newer-attributes on a node that gives the right numbers in older kernels. Runtimes ignore it.
constexpr std::string_view kActsAsWritten = "_fits_older_kernel";

bool holdsDefaultOf(const OpSignature* op, const Attribute& attribute)
{
    const AttrSignature* declared = op != nullptr ? op->findAttr(attribute.name) : nullptr;
    return declared != nullptr && declared->defaultValue == attribute.value;
}

void report(CheckContext& context, NodeId id, const Attribute& attribute)
{
    const Node& node = context.index[id];
    const bool holdsWritersDefault = holdsDefaultOf(context.analysis.ops().findWriterSignature(node.op), attribute);
    const std::optional<ChangedDefault> changed = changedDefaultOf(node);
    const bool hasChanged = changed && changed->attribute == attribute.name;
    const bool holdsDefault = hasChanged
                                  ? changed->actsAsFormerly(node)
                                  : holdsWritersDefault || holdsDefaultOf(findNewestSignature(node.op), attribute);
    // The loader of a MetaGraph strips what the writer's own list of ops calls a default, but not in functions.
    const bool isStripped = holdsWritersDefault && context.graph.id == kMainGraph;
    const bool isRefused = context.target.unknownAttributes == UnknownAttributes::Refused && !isStripped;
    // A converter itself reads only the attributes that it knows, but the TensorFlow that it calls on may refuse.
    const bool mayBeRefused = context.target.unknownAttributes == UnknownAttributes::MayBeRefused;
    const Severity ifAccepted = holdsDefault && !mayBeRefused ? Severity::Note : Severity::Warning;

    Finding& finding = context.report(
        isRefused ? Severity::Error : ifAccepted, id, "{} has {}={}, which the {} of {} {}", node.name, attribute.name,
        toString(attribute.value), node.op, context.target.title, isRefused ? "does not know" : "ignores");
    finding.attribute = attribute.name;
    finding.cause = fmt::format("{} does not know the attribute {} of {}{}", context.target.title, attribute.name,
                                node.op, holdsDefault ? "" : ", and its value may matter");
    finding.runtimeMessage = fmt::format("NodeDef mentions attr '{}' not in Op<name={}", attribute.name, node.op);
    if (isRefused || holdsDefault || hasChanged || mayBeRefused)
        finding.kinds = {"newer-attribute"};
    if (isRefused && !holdsDefault && !hasChanged && !context.graph.isCalled)
        finding.kinds = {"unneeded"};
}

/// A newer TensorFlow that leaves an attribute out means its own default.
void reportStrippedDefault(CheckContext& context, NodeId id, const OpSignature& op)
{
    const Node& node = context.index[id];
    const std::optional<ChangedDefault> changed = changedDefaultOf(node);
    if (!changed || node.attrs.find(changed->attribute) != nullptr || op.findAttr(changed->attribute) != nullptr ||
        context.snapshot().versions.producer <= context.versions().newest || node.attrs.find(kActsAsWritten) != nullptr)
        return;
    Finding& finding =
        context.warning(id, "{} was written for {}={}, but the {} of {} acts as with {}", node.name, changed->attribute,
                        toString(changed->now), node.op, context.target.title, toString(changed->formerly));
    finding.attribute = changed->attribute;
    finding.cause =
        fmt::format("{} computes {} in an older way, and gives other numbers", context.target.title, node.op);
    finding.kinds = {"newer-attribute"};
}

void reportRequestToLower(CheckContext& context, NodeId id)
{
    constexpr std::string_view kRequest = "_lower_using_switch_merge";
    if (!context.target.has(Trait::LowersOnlyIfAndWhile) || context.index[id].attrs[kRequest] != Attr::ofBool(true))
        return;
    const std::string& op = context.index.op(id);
    const bool mayCrash = context.target.lists(op, "crashes-on-lowering");
    if (isOneOf(op, {"If", "While"}) && !mayCrash)
        return;
    Finding& finding = context.report(errorIf(!mayCrash), id, "{} has {}=true", context.nameOf(id), kRequest);
    finding.attribute = kRequest;
    finding.cause = mayCrash ? fmt::format("{} can crash on lowering an {}", context.target.title, op)
                             : fmt::format("{} runs a {}, but cannot lower it", context.target.title, op);
    finding.runtimeMessage = mayCrash ? "Segmentation fault" : "attr set but it does not support lowering";
    // Left as it is, without the request, a call inside it can crash TensorFlow 1.14.
    finding.kinds = {"function"};
}

} // namespace

void checkUnknownAttribute(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const OpSignature* op = context.targetSignature(id);
        if (op == nullptr)
            continue;
        reportStrippedDefault(context, id, *op);
        reportRequestToLower(context, id);
        for (const Attribute& attribute : context.index[id].attrs) {
            if (!attribute.name.starts_with('_') && op->findAttr(attribute.name) == nullptr)
                report(context, id, attribute);
        }
    }
}

} // namespace gm
