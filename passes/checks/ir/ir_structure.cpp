#include "checks/check_context.h"

#include "analysis/layers/layer_types.h"
#include "model/layer.h"

#include <unordered_set>
#include <utility>

namespace gm {
namespace {

std::string whyStray(const layer::Record& edge, const Node& node, const std::unordered_set<std::int64_t>& ids)
{
    const auto number = [&](const char* key) { return edge.integer(key).value_or(-1); };
    for (const char* end : {"from-layer", "to-layer"}) {
        if (!ids.contains(number(end)))
            return fmt::format("there is no layer {}", number(end));
    }
    const std::span<const Attr> ports = node.attrs[layer::kInputs.ids].items();
    const auto port = std::ranges::find(ports, Attr::ofInt(number("to-port")));
    if (port == ports.end())
        return fmt::format("it has no input port {}", number("to-port"));
    if (port - ports.begin() < std::ssize(node.inputs) && !node.inputs[port - ports.begin()].node.empty())
        return fmt::format("another edge leads into port {} too", number("to-port"));
    return fmt::format("layer {} has no output port {}", number("from-layer"), number("from-port"));
}

void checkEdges(CheckContext& context, NodeId id, const std::unordered_set<std::int64_t>& ids)
{
    const Node& node = context.index[id];
    const Severity severity = errorIf(context.isNeeded(id));
    const std::vector<layer::Record> strays = layer::recordsOf(node, layer::kStrayEdges);
    for (const layer::Record& edge : strays) {
        // The reader never follows an edge that leads to no layer.
        const bool isFollowed = ids.contains(edge.integer("to-layer").value_or(-1));
        context.report(isFollowed ? severity : Severity::Warning, id, "{} has an edge that does not fit: {}", node.name,
                       whyStray(edge, node, ids));
    }
    // Before opsets, the inputs of a body are ports without an edge.
    const bool allowsOpenPorts = context.graph.id != kMainGraph && !context.hasOpsets();
    const std::span<const Port> inputs = context.index.inputs(id);
    for (int slot = 0; strays.empty() && !allowsOpenPorts && slot < std::ssize(inputs); ++slot) {
        if (context.index.tensorNumber(inputs[slot]) >= 0)
            continue;
        const LayerSignature* signature = signatureOfLayer(node);
        // The reader counts edges and not ports, so a last operand that may be left out is then left out.
        const bool isLeftOut = signature != nullptr && std::cmp_greater_equal(slot, signature->fewestOperands) &&
                               std::ranges::none_of(inputs.subspan(slot), &Port::exists);
        Finding& finding = context.report(isLeftOut ? Severity::Warning : severity, id,
                                          "No edge leads into input {} of {}", slot, node.name);
        finding.input = slot;
    }
}

void checkDeclarations(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    for (const layer::Side& side : {layer::kInputs, layer::kOutputs}) {
        for (int port = 0; port < layer::portCount(node, side); ++port) {
            const bool hasBadDim = std::ranges::any_of(layer::declaredShape(node, side, port).dims(),
                                                       [](Dim size) { return size < kUnknownDim; });
            const std::span<const Attr> precisions = node.attrs[side.precisions].items();
            const std::string precision = port < std::ssize(precisions) ? layer::textOf(precisions[port]) : "";

            const char* fault = hasBadDim ? "a <dim> that is no size; an open one is -1" : "no known precision";
            if (hasBadDim || (!layer::namesElementType(precision) && side.ids == layer::kOutputs.ids))
                context.error(id, "{} {} of {} has {}", side.element, port, node.name, fault).kinds = {"stale-port"};
        }
    }
}

} // namespace

void checkIrStructure(CheckContext& context)
{
    std::unordered_set<std::int64_t> ids;
    for (const NodeId id : context.index.ids()) {
        const std::int64_t* number = context.index[id].attrs[layer::kId].integer();
        if (number == nullptr || *number < 0) {
            context.error(id, "{} has no id", context.nameOf(id)).kinds = {"bad-id"};
        } else if (!ids.insert(*number).second) {
            context
                .report(errorIf(!context.hasOpsets()), id,
                        "{} has the id {} of an earlier layer, and silently takes its edges", context.nameOf(id),
                        *number)
                .kinds = {"bad-id"};
        }
    }
    for (const NodeId id : context.index.ids()) {
        checkEdges(context, id, ids);
        checkDeclarations(context, id);
    }
}

} // namespace gm
