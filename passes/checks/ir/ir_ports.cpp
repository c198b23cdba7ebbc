#include "checks/check_context.h"

#include "model/layer.h"

namespace gm {
namespace {

/// A scalar may be declared as [1], which is how it gets past MYRIAD.
bool agree(const Shape& declared, const Shape& inferred)
{
    return unify(declared, inferred) || (inferred.rank() == 0 && declared == Shape::of({1}));
}

/// Converters write the precision that a plug-in will compute in, so floats and integers count as one type each.
bool agree(DType declared, DType inferred)
{
    return declared == inferred || declared == DType::Unknown || inferred == DType::Unknown ||
           (isFloat(declared) && isFloat(inferred)) || (isInteger(declared) && isInteger(inferred));
}

Finding& report(CheckContext& context, NodeId id, bool isAboutDims, std::string message)
{
    const bool matters = isAboutDims && !context.hasOpsets();
    Finding& finding = context.report(errorIf(matters), id, std::move(message));
    finding.cause = matters ? "Port dims or precisions are wrong, and the IR reader uses them"
                            : "Port dims or precisions are wrong, which this IR reader ignores";
    finding.runtimeMessage = "mismatch dimensions of output port";
    finding.kinds = {"stale-port"};
    return finding;
}

void checkEdge(CheckContext& context, NodeId id, int slot, Port source)
{
    const Node& node = context.index[id];
    const Node& producer = context.index[source.node];
    const TensorFacts taken{layer::declaredType(node, layer::kInputs, slot),
                            layer::declaredShape(node, layer::kInputs, slot)};
    const TensorFacts given{layer::declaredType(producer, layer::kOutputs, source.index),
                            layer::declaredShape(producer, layer::kOutputs, source.index)};
    const bool dimsDiffer = !unify(taken.shape, given.shape);
    if (!dimsDiffer && (taken.dtype == DType::Unknown || given.dtype == DType::Unknown || taken.dtype == given.dtype))
        return;
    Finding& finding = report(
        context, id, dimsDiffer,
        fmt::format("{} declares input {} as {}, but {} declares it as {}", node.name, slot,
                    toString(TensorFacts{taken.dtype == DType::Unknown ? given.dtype : taken.dtype, taken.shape}),
                    producer.name, toString(given)));
    finding.input = slot;
    finding.chain = {source.node, id};
}

} // namespace

void checkIrPorts(CheckContext& context)
{
    // A shape that is being tried is not what the ports were written for.
    const bool comparesInference = context.analysis.options().inputShapes.empty();
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        int slot = 0;
        for (const Port& source : context.index.inputs(id)) {
            if (source.exists())
                checkEdge(context, id, slot, source);
            ++slot;
        }
        for (int output = 0; comparesInference && output < layer::portCount(node, layer::kOutputs); ++output) {
            const TensorFacts declared{layer::declaredType(node, layer::kOutputs, output),
                                       layer::declaredShape(node, layer::kOutputs, output)};
            const TensorFacts& inferred = context.graph.facts({id, output});
            if (const bool dimsDiffer = !agree(declared.shape, inferred.shape);
                dimsDiffer || !agree(declared.dtype, inferred.dtype))
                report(context, id, dimsDiffer,
                       fmt::format("{} declares output {} as {}, but it is {}", node.name, output, toString(declared),
                                   toString(inferred)))
                    .output = output;
        }
    }
}

} // namespace gm
