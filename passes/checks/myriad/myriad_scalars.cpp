#include "checks/myriad/myriad.h"

namespace gm {
namespace {

constexpr const char* kAssertion = "AssertionFailed: !ieDims.empty()";

/// Most constant scalars become attributes when the compiler lowers their layer. These stay tensors.
bool needsDimension(const MyriadGraph& graph, const Use& use)
{
    const std::string& op = graph.context.index.op(use.node);
    if (graph.hasType(use.node, {"Squeeze", "Unsqueeze", "ReduceMin"}))
        return use.slot == 1;
    if (graph.isLegacy)
        return op == "Eltwise";
    return graph.hasType(use.node, {"Maximum", "SquaredDifference", "FloorMod"}) || opIs(op, OpKind::Comparison) ||
           (op == "Power" && use.slot == 0);
}

bool readerDemandsScalar(const MyriadGraph& graph, NodeId id, int slot)
{
    const auto isFrom = [&](std::string_view type, int first) { return slot >= first && graph.hasType(id, {type}); };
    return !graph.isLegacy && (isFrom("Split", 1) || isFrom("TopK", 1) || isFrom("Pad", 3) || isFrom("OneHot", 1) ||
                               isFrom("Range", 0) || isFrom("HardSigmoid", 1) || isFrom("NonMaxSuppression", 2));
}

void reportIncurable(CheckContext& context, Port port, std::string_view what)
{
    Finding& finding = context.error(port.node, "{} {}", context.nameOf(port.node), what);
    finding.output = port.index;
    finding.cause = "MYRIAD 2020.1 asserts on a 0-D tensor that no edit of a port cures. Keep an axis in the model, or "
                    "use OpenVINO 2020.2 or later, which ends this assertion";
    finding.runtimeMessage = kAssertion;
}

void checkConstantScalar(const MyriadGraph& graph, Port port)
{
    CheckContext& context = graph.context;
    for (const Use& use : context.index.uses(port.node)) {
        if (use.port != port.index || graph.isFolded[use.node] || !context.isNeeded(use.node))
            continue;
        if (graph.hasType(use.node, {"Result", "Select", "TensorIterator"})) {
            reportIncurable(context, port,
                            fmt::format("is a 0-D constant, and goes into the {} {}", context.index.op(use.node),
                                        context.nameOf(use.node)));
        } else if (needsDimension(graph, use)) {
            Finding& finding =
                context.error(port.node, "{} is a 0-D constant, and input {} of the {} {}", context.nameOf(port.node),
                              use.slot, context.index.op(use.node), context.nameOf(use.node));
            finding.output = port.index;
            finding.chain = {port.node, use.node};
            finding.cause = "MYRIAD 2020.1 asserts on 0-D constants that stay tensors; OpenVINO 2020.2 also ends this "
                            "assertion";
            finding.runtimeMessage =
                graph.hasType(use.node, {"Squeeze", "Unsqueeze"}) ? "Incorrect number of 'indices_to_" : kAssertion;
            // The reader wants these axes from a Const itself, so a Reshape between them would not do.
            if (context.index.op(port.node) == "Const" || !graph.hasType(use.node, {"Squeeze", "Unsqueeze"}))
                finding.kinds = {"scalar-constant"};
        }
    }
}

void checkDemandedScalars(const MyriadGraph& graph, NodeId id)
{
    CheckContext& context = graph.context;
    for (int slot = 0; slot < std::ssize(context.index.inputs(id)); ++slot) {
        const Shape& shape = context.graph.inputShape(id, slot);
        if (shape.rank() <= 0 || !readerDemandsScalar(graph, id, slot))
            continue;
        const NodeId source = context.index.producer(id, slot);
        Finding& finding = context.error(id, "{} ({}) needs a scalar at input {}, but {} is {}", context.nameOf(id),
                                         context.index.op(id), slot, context.nameOf(source), toString(shape));
        finding.input = slot;
        finding.chain = {source, id};
        finding.cause = "The reader of OpenVINO 2020.1 demands a scalar where a port has a dimension";
        if (context.index.op(source) == "Const" && shape.elementCount() == 1)
            finding.kinds = {"widened-scalar"};
    }
}

} // namespace

void checkMyriadScalars(const MyriadGraph& graph)
{
    CheckContext& context = graph.context;
    for (const NodeId id : graph.needed) {
        checkDemandedScalars(graph, id);
        for (Port port{id, 0}; port.index < std::ssize(context.index.outputTypes(id)); ++port.index) {
            if (context.graph.facts(port).shape.rank() != 0)
                continue;
            // A sum, a mean or a maximum becomes a pooling, which keeps an axis, and so does all that follows it.
            if (graph.isFolded[id])
                checkConstantScalar(graph, port);
            else if (graph.hasType(id, {"Squeeze", "ReduceMin", "Gather", "StridedSlice", "Reshape"}) ||
                     (context.index.is(id, OpKind::Placeholder) && context.graph.id == kMainGraph))
                reportIncurable(context, port, fmt::format("({}) has a 0-D output", context.index.op(id)));
        }
    }
}

} // namespace gm
