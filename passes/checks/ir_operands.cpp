#include "checks/check_context.h"

#include "analysis/layers/layer_rules.h"
#include "model/layer.h"
#include "targets/opsets.h"

namespace gm {
namespace {

void checkTypes(CheckContext& context, NodeId id, std::vector<int> slots)
{
    // A constant is the likelier one to be wrong, so the first operand that is none sets the type.
    const auto computed =
        std::ranges::find_if(slots, [&](int slot) { return context.graph.inputFacts(id, slot).constant == nullptr; });
    const DType wanted = context.graph.inputFacts(id, computed != slots.end() ? *computed : slots.front()).dtype;
    for (const int slot : slots) {
        const DType actual = context.graph.inputFacts(id, slot).dtype;
        if (actual == wanted || actual == DType::Unknown || wanted == DType::Unknown)
            continue;
        const NodeId source = context.index.input(id, slot).node;
        Finding& finding = context.report(context.isNeeded(id) ? Severity::Error : Severity::Warning, id,
                                          fmt::format("{} ({}) works on {}, but {} supplies {}", context.nameOf(id),
                                                      context.index.op(id), toString(wanted), context.nameOf(source),
                                                      toString(actual)));
        finding.input = slot;
        finding.chain = {source, id};
        finding.runtimeMessage = "Arguments do not have the same element type";
        finding.repairs = {"insert-convert"};
    }
}

} // namespace

void checkIrOperands(CheckContext& context)
{
    if (context.analysis.snapshot().versions.producer < kFirstIrWithOpsets)
        return;
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        const std::string_view type = canonicalLayerType(node.op);
        const std::size_t needed = type == "Select" ? 3 : 2;
        if ((isElementwiseLayer(type) ||
             isOneOf(type, {"MatMul", "Convolution", "GroupConvolution", "Reshape", "Transpose"})) &&
            node.inputs.size() != needed)
            context.error(id, "{} has {}, and a {} takes {}", node.name, counted(node.inputs.size(), "operand"),
                          node.op, needed);
        else if (const std::vector<int> slots = operandsOfOneType(node); !slots.empty())
            checkTypes(context, id, slots);
    }
}

} // namespace gm
