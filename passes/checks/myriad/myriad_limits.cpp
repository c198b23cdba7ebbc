#include "checks/check_context.h"

namespace gm {
namespace {

constexpr int kHighestDeviceRank = 8;

bool isInput(const CheckContext& context, NodeId id)
{
    return context.index.is(id, OpKind::Placeholder) && context.graph.id == kMainGraph;
}

void checkShape(CheckContext& context, Port port)
{
    const std::string& name = context.nameOf(port.node);
    const Shape& shape = context.graph.facts(port).shape;
    if (isInput(context, port.node) && !shape.isFullyKnown()) {
        context.error(port.node, "{} is {}, and MYRIAD needs every size of an input", name, toString(shape)).kinds = {
            "open-sizes"};
    } else if (shape.rank() > kHighestDeviceRank) {
        context.error(port.node, "{} has rank {}, and MYRIAD takes at most {}", name, shape.rank(), kHighestDeviceRank)
            .runtimeMessage = "storedDesc.numDims() <= MAX_DIMS_32";
    } else if (!shape.isFullyKnown() && std::ranges::all_of(context.index.inputs(port.node), [&](Port input) {
                   return context.graph.facts(input).shape.isFullyKnown();
               })) {
        context.warning(port.node, "{} has a dynamic shape, which MYRIAD takes only for some layers", name);
    }
}

/// The published tables have doubtful entries, so they give no errors.
void checkPublishedLimits(CheckContext& context, Port port)
{
    const Node& node = context.index[port.node];
    const TensorFacts& facts = context.graph.facts(port);
    if (isInput(context, port.node) && facts.dtype != DType::Float32 && facts.dtype != DType::Float16 &&
        facts.dtype != DType::UInt8)
        context.warning(port.node, "{} is {}, and MYRIAD lists only FP32, FP16 and U8 inputs", node.name,
                        toString(facts.dtype));
    const bool isWideWeight = node.op == "Const" && (facts.dtype == DType::Float32 || facts.dtype == DType::Float64) &&
                              facts.shape.rank() > 1;
    if (isWideWeight || node.op == "FakeQuantize")
        context.warning(port.node, "{} is {}", node.name, isWideWeight ? toString(facts.dtype) : "quantized").cause =
            "MYRIAD lists only FP16 models as supported";
    const int rank = facts.shape.rank();
    if (port.index == 0 && isOneOf(node.op, {"GRUCell", "GRUSequence", "RNNCell", "RNNSequence", "If"}))
        context.warning(port.node, "{} is a {}, which MYRIAD does not list as supported", node.name, node.op);
    else if (port.index == 0 && ((node.op == "Pad" && rank >= 0 && rank != 4) ||
                                 (rank == 5 && isOneOf(node.op, {"Convolution", "MaxPool", "AvgPool"}))))
        context.warning(port.node, "{} is a {} of rank {}, which MYRIAD does not list as supported", node.name, node.op,
                        rank);
}

} // namespace

void checkMyriadLimits(CheckContext& context)
{
    for (const Port& port : context.index.tensors())
        checkShape(context, port);
}

void checkPublishedMyriadLimits(CheckContext& context)
{
    for (const Port& port : context.index.tensors())
        checkPublishedLimits(context, port);
}

} // namespace gm
