// Element types, and the layers that keep or broadcast shapes.

#include "analysis/layers/layer_rules.h"

#include "analysis/shapes/values.h"
#include "base/text.h"
#include "model/layer.h"
#include "targets/opsets.h"

#include <numeric>

namespace gm {
namespace {

bool isComparison(std::string_view type)
{
    return isOneOf(type, {"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"});
}

void broadcastAll(ShapeContext& context)
{
    const std::string mode = layer::textOf(context.attr("auto_broadcast"));
    Shape shape = context.shape(0);
    for (int slot = 1; slot < context.inputCount() && !isOneOf(mode, {"pdpd", "PDPD"}); ++slot)
        shape = isOneOf(mode, {"none", "NONE"}) ? ShapeContext::same(shape, context.shape(slot))
                                                : broadcast(shape, context.shape(slot));
    context.setShape(0, shape);
}

/// Sizes are computed with these, so their values are followed too.
ShapeRule arithmetic(const char* op)
{
    return [op](ShapeContext& context) {
        broadcastAll(context);
        if (context.input(0).values && context.input(1).values)
            applyAs(context, op == std::string_view("Div") && isInteger(context.outputType(0)) ? "FloorDiv" : op,
                    {context.input(0), context.input(1)});
    };
}

ShapeRule unaryAs(const char* op)
{
    return [op](ShapeContext& context) { applyAs(context, op, {context.input(0)}); };
}

void source(ShapeContext& context)
{
    const std::optional<Shape> shape = layer::parseShapeText(layer::textOf(context.attr("shape")));
    if (!shape)
        conflict("has a shape that cannot be read");
    context.setShape(0, *shape);
    if (const Tensor* value = context.attr("value").tensor();
        value != nullptr && value->shape.elementCount() == shape->elementCount()) {
        TensorFacts facts;
        const RuleSettings settings;
        facts.dtype = context.outputType(0);
        ShapeContext inner(context.node(), nullptr, {}, std::span(&facts, 1), settings);
        (*tensorFlowShapeRules().find("Const"))(inner);
        facts.shape = *shape;
        context.setFacts(0, facts);
    }
}

void matMul(ShapeContext& context)
{
    std::vector<TensorFacts> operands{context.input(0), context.input(1)};
    const bool leftIsVector = operands[0].shape.rank() == 1;
    const bool rightIsVector = operands[1].shape.rank() == 1;
    if (leftIsVector)
        operands[0].shape = concatenate(Shape::of({1}), operands[0].shape);
    if (rightIsVector)
        operands[1].shape = concatenate(operands[1].shape, Shape::of({1}));
    applyAs(context, "BatchMatMulV2", operands,
            {{"adj_x", Attr::ofBool(!leftIsVector && flagOf(context, "transpose_a"))},
             {"adj_y", Attr::ofBool(!rightIsVector && flagOf(context, "transpose_b"))}});
    const Shape product = context.output(0).shape;
    const Shape rows = leftIsVector ? Shape::scalar() : product.slice(-2, -1);
    context.setShape(
        0, concatenate(product.slice(0, -2), concatenate(rows, rightIsVector ? Shape::scalar() : product.slice(-1))));
}

void reduce(ShapeContext& context)
{
    const std::string op = context.op().substr(std::string_view("Reduce").size());
    applyAs(context, isOneOf(op, {"Sum", "Prod", "Min", "Max"}) ? op : "Mean", {context.input(0), context.input(1)},
            {{"keep_dims", Attr::ofBool(flagOf(context, "keep_dims"))}});
}

void sequence(ShapeContext& context)
{
    const Shape state = context.withRank(1, 3);
    const Shape input = context.withRank(0, 3);
    context.setAllShapes(state);
    context.setShape(
        0, Shape::of({ShapeContext::same(input.dim(0), state.dim(0)), state.dim(1), input.dim(1), state.dim(2)}));
}

} // namespace

std::int64_t integerOf(const ShapeContext& context, std::string_view name, std::int64_t fallback)
{
    return parseInteger(trimmed(layer::textOf(context.attr(name)))).value_or(fallback);
}

Dims integersOf(const ShapeContext& context, std::string_view name)
{
    return layer::integersIn(context.attr(name));
}

bool flagOf(const ShapeContext& context, std::string_view name)
{
    return isOneOf(layer::textOf(context.attr(name)), {"1", "true", "True", "TRUE"});
}

int opsetOf(const Node& node)
{
    const std::string version = layer::textOf(node.attrs[layer::kVersion]);
    return version.starts_with("opset")
               ? static_cast<int>(std::clamp<std::int64_t>(parseInteger(version.substr(5)).value_or(0), 0, INT32_MAX))
               : 0;
}

void applyAs(ShapeContext& context, const std::string& op, const std::vector<TensorFacts>& inputs, Attributes attrs)
{
    const Node node{.op = op, .attrs = std::move(attrs)};
    std::vector<const TensorFacts*> pointers;
    for (const TensorFacts& input : inputs)
        pointers.push_back(&input);
    ShapeContext inner(node, nullptr, pointers, context.outputs(), context.settings());
    (*tensorFlowShapeRules().find(op))(inner);
}

TensorFacts factsOf(const Dims& values, bool isScalar)
{
    return {DType::Int64, isScalar ? Shape::scalar() : Shape::of({std::ssize(values)}),
            std::make_shared<const Numbers>(values.begin(), values.end())};
}

bool isElementwiseLayer(std::string_view type)
{
    return isComparison(type) ||
           isOneOf(type, {"Add", "Subtract", "Multiply", "Divide", "Power", "Maximum", "Minimum", "Mod", "FloorMod",
                          "SquaredDifference", "LogicalAnd", "LogicalOr", "LogicalXor", "Xor", "Select"});
}

std::vector<int> operandsOfOneType(const Node& node)
{
    const std::string_view type = canonicalLayerType(node.op);
    if (type == "Select")
        return {1, 2};
    std::vector<int> slots(node.inputs.size());
    std::iota(slots.begin(), slots.end(), 0);
    if (isElementwiseLayer(type) ||
        isOneOf(type, {"Concat", "MatMul", "Convolution", "GroupConvolution", "LSTMCell", "GRUCell", "RNNCell"}))
        return slots;
    return {};
}

DType layerOutputType(const Node& node, std::span<const TensorFacts* const> inputs, int output)
{
    const std::string_view type = canonicalLayerType(node.op);
    const auto named = [&](std::string_view attribute, DType fallback) {
        return node.attrs.find(attribute) != nullptr ? layer::parseElementType(layer::textOf(node.attrs[attribute]))
                                                     : fallback;
    };
    const auto like = [&](std::size_t slot) { return slot < inputs.size() ? inputs[slot]->dtype : DType::Unknown; };
    if (isOneOf(type, {"Parameter", "Constant"}))
        return named("element_type", DType::Unknown);
    if (isComparison(type) || isOneOf(type, {"IsNaN", "IsInf", "IsFinite"}))
        return DType::Bool;
    if (isOneOf(type, {"TopK", "MaxPool"}) && output == 1)
        return named("index_element_type", type == "TopK" ? DType::Int32 : DType::Int64);
    if (isOneOf(type, {"PriorBox", "PriorBoxClustered"}))
        return DType::Float32;
    // Old releases gave f32 whatever it took, and newer ones keep the type.
    if (type == "DetectionOutput" && like(0) != DType::Float32)
        return DType::Unknown;
    if (isOneOf(type, {"Select", "ConvertLike", "OneHot"}))
        return like(type == "OneHot" ? 2 : 1);
    return named(type == "Convert" ? "destination_type" : "output_type",
                 isOneOf(type, {"ShapeOf", "NonZero"}) ? DType::Int64 : like(0));
}

const ShapeRules& layerShapeRules()
{
    static const ShapeRules all = [] {
        ShapeRules rules;
        rules.add("Parameter Constant", source);
        rules.add(
            "Abs Acos Acosh Asin Asinh Assign Atan Atanh BatchNormInference Clamp Cos Cosh CumSum Elu Erf Exp "
            "FakeQuantize "
            "FakeConvert GRN Gelu GroupNormalization HSigmoid HSwish HardSigmoid Identity IsFinite IsInf IsNaN LRN Log "
            "LogSoftmax LogicalNot MVN Mish NormalizeL2 PRelu ReadValue Relu Reverse ReverseSequence Roll Round "
            "ScatterElementsUpdate ScatterNDUpdate ScatterUpdate Selu ShuffleChannels Sigmoid Sign Sin Sinh SoftPlus "
            "SoftSign "
            "Softmax Sqrt Swish Tan Tanh",
            "[S] -> [S]");
        rules.add("Power Mod SquaredDifference LogicalAnd LogicalOr LogicalXor Xor Select NotEqual LessEqual Greater "
                  "GreaterEqual",
                  broadcastAll);
        for (const auto& [type, op] : {std::pair("Add", "Add"),
                                       {"Subtract", "Sub"},
                                       {"Multiply", "Mul"},
                                       {"Divide", "Div"},
                                       {"Maximum", "Maximum"},
                                       {"Minimum", "Minimum"},
                                       {"FloorMod", "FloorMod"},
                                       {"Equal", "Equal"},
                                       {"Less", "Less"}})
            rules.add(type, arithmetic(op));
        for (const auto& [types, op] : {std::pair("Convert ConvertLike", "Cast"),
                                        {"Floor", "Floor"},
                                        {"Ceiling", "Ceil"},
                                        {"Negative", "Neg"},
                                        {"ShapeOf", "Shape"}})
            rules.add(types, unaryAs(op));
        rules.add("MatMul", matMul);
        rules.add(
            "ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr",
            reduce);
        rules.add("LSTMCell GRUCell RNNCell", "[b,?] [b,h] -> [b,h]*");
        rules.add("LSTMSequence GRUSequence RNNSequence", sequence);
        rules.add("GatherElements", "_ [S] -> [S]");
        rules.add("Result", "->");
        addLayerWindowRules(rules);
        addLayerArrayRules(rules);
        return rules;
    }();
    return all;
}

} // namespace gm
