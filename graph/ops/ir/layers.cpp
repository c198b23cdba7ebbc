#include "ops/ir/layers.h"

#include "base/text.h"
#include "model/layer.h"
#include "ops/work.h"

namespace gm {
namespace {

/// The layers of IR before v10, whose shapes are taken from their ports.
void addLegacyLayers(OpTable& ops)
{
    ops.add("Input", OpKind::Placeholder, Family::Endpoint);
    ops.add("Shape", OpKind::ShapeOf);
    ops.add("Deconvolution", Family::Convolution, layerConvolutionWork);
    ops.add("FullyConnected InnerProduct Gemm GEMM", Family::Dense, productWork);
    ops.add("Pooling", Family::Pooling);
    ops.add("Norm Normalize BatchNormalization ScaleShift", Family::Normalization);
    ops.add("Activation ReLU ReLU6 PReLU ELU TanH", Family::Activation);
    ops.add("SoftMax", Family::Activation, OpKind::Softmax);
    ops.add("Eltwise", Family::Arithmetic);
    ops.add("Permute Flatten Crop Interp Resample", Family::Reshaping);
}

} // namespace

std::int64_t integerOf(const OpContext& context, std::string_view name, std::int64_t fallback)
{
    return parseInteger(trimmed(layer::textOf(context.attr(name)))).value_or(fallback);
}

Dims integersOf(const OpContext& context, std::string_view name)
{
    return layer::integersIn(context.attr(name));
}

Dim entryOf(const OpContext& context, std::string_view name, int nth, Dim fallback)
{
    const Dims values = integersOf(context, name);
    return nth < std::ssize(values) ? std::clamp<Dim>(values[nth], -INT32_MAX, INT32_MAX) : fallback;
}

bool flagOf(const OpContext& context, std::string_view name)
{
    return isOneOf(lowered(layer::textOf(context.attr(name))), {"1", "true"});
}

std::vector<TensorFacts> inputsOf(const OpContext& context)
{
    return mapped(std::views::iota(0, context.inputCount()), [&](int slot) { return context.input(slot); });
}

void applyWith(OpContext& context, const std::vector<TensorFacts>& inputs, const Node& node, const OpRule& rule)
{
    const auto pointers = mapped(inputs, [](const TensorFacts& input) { return &input; });
    OpContext inner(node, nullptr, pointers, context.outputs(), context.settings());
    rule(inner);
}

void applyAs(OpContext& context, const std::string& op, const std::vector<TensorFacts>& inputs, Attributes attrs)
{
    applyWith(context, inputs, {.op = op, .attrs = std::move(attrs)}, tensorFlowOps()[op].rule);
}

TensorFacts factsOf(const Dims& values, bool isScalar)
{
    return {DType::Int64, isScalar ? Shape::scalar() : Shape::of({std::ssize(values)}),
            std::make_shared<const Numbers>(values.begin(), values.end())};
}

TensorFacts asScalar(TensorFacts facts)
{
    facts.shape = Shape::scalar();
    if (facts.values && facts.values->size() != 1)
        facts.values.reset();
    return facts;
}

const OpTable& irOps()
{
    static const OpTable table = [] {
        OpTable ops;
        for (const auto addSubject : {addLayerElementwiseOps, addLayerArrayOps, addLayerIndexingOps, addLayerWindowOps,
                                      addLayerSequenceOps, addLayerDetectionOps, addLegacyLayers})
            addSubject(ops);
        return ops;
    }();
    return table;
}

} // namespace gm
