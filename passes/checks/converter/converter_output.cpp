#include "checks/check_context.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"

namespace gm {
namespace {

/// Freezing in TensorFlow 2 leaves one in this form, which is not among the outputs that we guess. The end of a saver
/// has the form too, with the name of a file.
bool mayBeConstantOutput(const CheckContext& context, NodeId id)
{
    if (!context.index.uses(id).empty() || context.index.op(id) != "Identity")
        return false;
    const TensorFacts& facts = context.graph.facts({id, 0});
    return facts.constant != nullptr && facts.dtype != DType::String;
}

} // namespace

/// The converter's outputs are the loose ends that a Placeholder leads to. It drops all else.
void checkConverterOutput(CheckContext& context)
{
    constexpr const char* kRefusal = "resulting IR will be empty";
    const GraphIndex& index = context.index;
    std::vector<NodeId> inputs = index.withKind(OpKind::Fed);
    if (inputs.empty() || index.ids().size() == 1) {
        context.error(kNoNode, "No node depends on a Placeholder, so Model Optimizer is left with an empty graph")
            .runtimeMessage = kRefusal;
        return;
    }
    // It puts in the default, unless --input names the node.
    std::erase_if(inputs, [&](NodeId id) { return index.op(id) == "PlaceholderWithDefault"; });
    const std::vector<bool> isReached = downstreamOf(index, inputs);
    std::vector<bool> isOutput(index.idLimit());
    for (const Port& output : interfaceOf(context.analysis).outputs)
        isOutput[output.node] = true;
    for (const NodeId id : index.ids()) {
        if (isReached[id] || (!isOutput[id] && !mayBeConstantOutput(context, id)))
            continue;
        Finding& finding =
            context.warning(id, "{} depends on no Placeholder, so Model Optimizer drops it", context.nameOf(id));
        finding.cause = "Model Optimizer drops an output that depends on no Placeholder";
        finding.runtimeMessage = inputs.empty() ? kRefusal : "";
        finding.isUncertain = isOutput[id];
    }
}

} // namespace gm
