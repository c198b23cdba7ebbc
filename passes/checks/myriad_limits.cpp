#include "checks/check_context.h"

#include "model/layer.h"

namespace gm {
namespace {

constexpr int kHighestDeviceRank = 8;

bool isDeclaredScalar(const Node& node, const layer::Side& side, int port)
{
    return layer::declaredShape(node, side, port).rank() == 0;
}

void checkScalar(CheckContext& context, Port port)
{
    const GraphIndex& index = context.index;
    bool isScalar = isDeclaredScalar(index[port.node], layer::kOutputs, port.index);
    std::vector<NodeId> chain{port.node};
    for (const Use& use : index.uses(port.node)) {
        if (use.port == port.index && isDeclaredScalar(index[use.node], layer::kInputs, use.slot) &&
            context.graph.facts(port).shape.rank() <= 0) {
            isScalar = true;
            chain.resize(1);
            chain.push_back(use.node);
        }
    }
    if (!isScalar)
        return;
    Finding& finding = context.error(port.node, "{} has a 0-D output", context.nameOf(port.node));
    finding.output = port.index;
    finding.chain = std::move(chain);
    finding.cause = "MYRIAD refuses ports without dimensions";
    finding.runtimeMessage = "AssertionFailed: !ieDims.empty()";
    finding.repairs = {"widen-scalar-ports"};
}

void checkTensor(CheckContext& context, Port port)
{
    const Node& node = context.index[port.node];
    const TensorFacts& facts = context.graph.facts(port);
    const bool isInput = isPlaceholder(node.op) && context.graph.id == kMainGraph;
    if (isInput && !facts.shape.isFullyKnown()) {
        context.error(port.node, "{} is {}, and MYRIAD needs every size of an input", node.name, toString(facts.shape))
            .repairs = {"set-input-shape"};
    } else if (facts.shape.rank() > kHighestDeviceRank) {
        context.error(port.node, "{} has rank {}, and MYRIAD takes at most {}", node.name, facts.shape.rank(),
                      kHighestDeviceRank);
    } else if (!facts.shape.isFullyKnown() && std::ranges::all_of(context.index.inputs(port.node), [&](Port input) {
                   return context.graph.facts(input).shape.isFullyKnown();
               })) {
        context.warning(port.node, "{} has a dynamic shape, which MYRIAD takes only for some layers", node.name);
    }
    if (isInput && facts.dtype != DType::Float32 && facts.dtype != DType::Float16 && facts.dtype != DType::UInt8)
        context.warning(port.node, "{} is {}, and MYRIAD lists only FP32, FP16 and U8 inputs", node.name,
                        toString(facts.dtype));
    const bool isWideWeight = node.op == "Const" && (facts.dtype == DType::Float32 || facts.dtype == DType::Float64) &&
                              facts.shape.rank() > 1;
    if (isWideWeight || node.op == "FakeQuantize")
        context.warning(port.node, "{} is {}", node.name, isWideWeight ? toString(facts.dtype) : "quantized").cause =
            "MYRIAD lists only FP16 models as supported";
    if (port.index == 0 && isOneOf(node.op, {"GRUCell", "GRUSequence", "RNNCell", "RNNSequence"}))
        context.warning(port.node, "{} is a {}, which MYRIAD does not list as supported", node.name, node.op);
}

} // namespace

void checkMyriadLimits(CheckContext& context)
{
    if (!context.target.goesByPorts)
        return;
    for (const Port& port : context.index.tensors()) {
        checkScalar(context, port);
        checkTensor(context, port);
    }
}

} // namespace gm
