#include "checks/check_context.h"

#include "analysis/endpoints.h"

namespace gm {

/// The converter's outputs are the loose ends that a Placeholder leads to. It drops all else.
void checkConverterOutput(CheckContext& context)
{
    constexpr const char* kRefusal = "resulting IR will be empty";
    const GraphIndex& index = context.index;
    const auto canBeInput = [](std::string_view op) { return isPlaceholder(op) || isPipelineRead(op); };
    std::vector<NodeId> inputs = index.withOp(canBeInput);
    if (inputs.empty() || index.ids().size() == 1) {
        context.error(kNoNode, "No node depends on a Placeholder, so Model Optimizer is left with an empty graph")
            .runtimeMessage = kRefusal;
        return;
    }
    // It puts in the default, unless --input names the node.
    std::erase_if(inputs, [&](NodeId id) { return index.op(id) == "PlaceholderWithDefault"; });
    const std::vector<bool> isReached = downstreamOf(index, inputs);
    for (const Port& output : findEndpoints(context.analysis).outputs) {
        if (isReached[output.node] || output.index > 0)
            continue;
        Finding& finding = context.warning(output.node, "{} depends on no Placeholder, so Model Optimizer drops it",
                                           context.nameOf(output.node));
        finding.cause = "Model Optimizer drops an output that depends on no Placeholder";
        finding.runtimeMessage = inputs.empty() ? kRefusal : "";
        finding.isUncertain = true;
    }
}

} // namespace gm
