#include "checks/check_context.h"

namespace gm {
namespace {

void reportUnresolved(CheckContext& context, NodeId id, const Input& input, int slot)
{
    const std::string& name = context.nameOf(id);
    const bool hasProducer = context.index.find(input.node) != kNoNode;
    Finding& finding = context.error(id, "{} takes {}, {}", name, toString(input),
                                     hasProducer ? "which names no output of that node" : "and there is no such node");
    finding.input = input.isControl() ? -1 : slot;
    finding.runtimeMessage = fmt::format("Node '{}': Unknown input node '{}'", name, toString(input));
    if (!hasProducer)
        finding.cause = fmt::format("The node {} is missing", input.node);
}

void checkNamesResolve(CheckContext& context, NodeId id)
{
    const GraphIndex& index = context.index;
    const std::span<const Port> ports = index.inputs(id);
    const auto controlCount = std::ranges::count_if(index[id].inputs, &Input::isControl);
    if (std::ranges::all_of(ports, &Port::exists) && controlCount == std::ssize(index.controls(id)))
        return;
    int slot = 0;
    for (const Input& input : index[id].inputs) {
        if (input.isControl() ? index.find(input.node) == kNoNode : !index.resolve(input))
            reportUnresolved(context, id, input, slot);
        slot += input.isControl() ? 0 : 1;
    }
}

} // namespace

void checkMissingInput(CheckContext& context)
{
    const GraphIndex& index = context.index;
    for (const NodeId id : context.nodes) {
        checkNamesResolve(context, id);
        for (int slot = 0; slot < std::ssize(index.inputs(id)); ++slot) {
            const Port port = index.input(id, slot);
            if (!port.exists() || index.tensorNumber(port) >= 0 || !index.hasKnownOutputs(port.node))
                continue;
            const std::string& producer = context.nameOf(port.node);
            Finding& finding =
                context.error(id, "{} takes output {} of {}, which has {}", context.nameOf(id), port.index, producer,
                              counted(index.outputTypes(port.node).size(), "output"));
            finding.input = slot;
            finding.chain = {port.node, id};
            finding.runtimeMessage = fmt::format("Node '{}': Connecting to invalid output {} of source node {}",
                                                 context.nameOf(id), port.index, producer);
        }
    }
}

} // namespace gm
