#include "analysis/layers/layer_rules.h"

#include "base/text.h"
#include "model/layer.h"

#include <algorithm>

namespace gm {

std::int64_t integerOf(const ShapeContext& context, std::string_view name, std::int64_t fallback)
{
    return parseInteger(trimmed(layer::textOf(context.attr(name)))).value_or(fallback);
}

Dims integersOf(const ShapeContext& context, std::string_view name)
{
    return layer::integersIn(context.attr(name));
}

Dim entryOf(const ShapeContext& context, std::string_view name, int nth, Dim fallback)
{
    const Dims values = integersOf(context, name);
    return nth < std::ssize(values) ? std::clamp<Dim>(values[nth], -INT32_MAX, INT32_MAX) : fallback;
}

bool flagOf(const ShapeContext& context, std::string_view name)
{
    return isOneOf(lowered(layer::textOf(context.attr(name))), {"1", "true"});
}

std::vector<TensorFacts> inputsOf(const ShapeContext& context)
{
    std::vector<TensorFacts> inputs;
    inputs.reserve(context.inputCount());
    for (int slot = 0; slot < context.inputCount(); ++slot)
        inputs.push_back(context.input(slot));
    return inputs;
}

void applyWith(ShapeContext& context, const std::vector<TensorFacts>& inputs, const Node& node, const ShapeRule& rule)
{
    std::vector<const TensorFacts*> pointers;
    for (const TensorFacts& input : inputs)
        pointers.push_back(&input);
    ShapeContext inner(node, nullptr, pointers, context.outputs(), context.settings());
    rule(inner);
}

void applyAs(ShapeContext& context, const std::string& op, const std::vector<TensorFacts>& inputs, Attributes attrs)
{
    applyWith(context, inputs, {.op = op, .attrs = std::move(attrs)}, *tensorFlowShapeRules().find(op));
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

const ShapeRules& layerShapeRules()
{
    static const ShapeRules all = [] {
        ShapeRules rules;
        for (const auto addFamily : {addLayerElementwiseRules, addLayerArrayRules, addLayerIndexingRules,
                                     addLayerWindowRules, addLayerSequenceRules, addLayerDetectionRules})
            addFamily(rules);
        return rules;
    }();
    return all;
}

} // namespace gm
