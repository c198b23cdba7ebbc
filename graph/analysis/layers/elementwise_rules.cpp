// Sources, and the layers that keep, broadcast or reduce a shape.

#include "analysis/layers/layer_rules.h"

#include "base/text.h"
#include "model/layer.h"

namespace gm {
namespace {

void source(ShapeContext& context)
{
    constexpr Dim kMostFollowedElements = 64;
    std::optional<Shape> shape = layer::parseShapeText(layer::textOf(context.attr("shape")));
    if (!shape)
        conflict("has a shape that cannot be read");
    if (const Shape port = layer::declaredShape(context.node(), layer::kOutputs, 0);
        context.settings().constantShapesFromPorts && context.op() != "Parameter" && port.isFullyKnown())
        shape = port;
    context.setShape(0, *shape);
    const Tensor* value = context.attr("value").tensor();
    if (value == nullptr || value->shape.elementCount() != shape->elementCount())
        return;
    TensorFacts facts{.shape = *shape, .constant = value};
    // Axes come in any integer type, and scales may be compressed to f16.
    const Dim count = shape->elementCount();
    if (count >= 0 && count <= (isFloat(value->dtype) ? context.settings().mostTrackedReals : kMostFollowedElements) &&
        value->dataFitsShape()) {
        Numbers values;
        for (Dim at = 0; at < count; ++at)
            values.push_back(value->numberAt(at));
        facts.values = std::make_shared<const Numbers>(std::move(values));
    }
    context.setFacts(0, facts);
}

void broadcastAll(ShapeContext& context)
{
    const std::string mode = lowered(layer::textOf(context.attr("auto_broadcast")));
    Shape shape = context.shape(0);
    for (int slot = 1; slot < context.inputCount() && mode != "pdpd"; ++slot)
        shape = isOneOf(mode, {"none", "explicit"}) ? ShapeContext::same(shape, context.shape(slot))
                                                    : broadcast(shape, context.shape(slot));
    context.setShape(0, shape);
}

/// Sizes are computed with these, so their values are followed too.
ShapeRule arithmetic(std::string op)
{
    return [op = std::move(op)](ShapeContext& context) {
        broadcastAll(context);
        const bool floors = op == "Div" && isInteger(context.outputType(0)) &&
                            (!context.attr("m_pythondiv").isSet() || flagOf(context, "m_pythondiv"));
        if (context.input(0).values && context.input(1).values)
            applyAs(context, floors ? "FloorDiv" : op, inputsOf(context));
    };
}

ShapeRule unaryAs(const char* op)
{
    return [op](ShapeContext& context) { applyAs(context, op, {context.input(0)}); };
}

void softmax(ShapeContext& context)
{
    if (context.shape(0).hasRank() && context.attr("axis").isSet())
        ShapeContext::axisIn(integerOf(context, "axis"), std::max(context.shape(0).rank(), 1));
    context.setShape(0, context.shape(0));
}

/// Before opset 5, the data comes third.
void batchNorm(ShapeContext& context)
{
    const int data = context.shape(0).rank() == 1 ? 2 : 0;
    const Shape shape = context.withRankAtLeast(data, 2);
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        if (slot != data)
            context.withShape(slot, Shape::of({shape.dim(1)}));
    }
    context.setShape(0, shape);
}

void reduce(ShapeContext& context)
{
    if (context.shape(0).rank() == 0 && !flagOf(context, "keep_dims")) {
        for (const Dim axis : context.integers(1).value_or(Dims()))
            ShapeContext::axisIn(axis, 1);
        return context.setShape(0, Shape::scalar());
    }
    const std::string op = context.op().substr(std::string_view("Reduce").size());
    applyAs(context, isOneOf(op, {"Sum", "Prod", "Min", "Max"}) ? op : "Mean", {context.input(0), context.input(1)},
            {{"keep_dims", Attr::ofBool(flagOf(context, "keep_dims"))}});
}

void addComputedRules(ShapeRules& rules)
{
    for (const char* type : {"Add", "Maximum", "Minimum", "Mod", "FloorMod", "Equal", "NotEqual", "Less", "LessEqual",
                             "Greater", "GreaterEqual", "LogicalAnd", "LogicalOr"})
        rules.add(type, arithmetic(type));
    for (const auto& [type, op] :
         {std::pair("Subtract", "Sub"), {"Multiply", "Mul"}, {"Divide", "Div"}, {"Select", "SelectV2"}})
        rules.add(type, arithmetic(op));
    for (const char* type : {"Abs", "Floor", "LogicalNot", "Identity"})
        rules.add(type, unaryAs(type));
    for (const auto& [types, op] :
         {std::pair("Convert ConvertLike", "Cast"), {"Ceiling", "Ceil"}, {"Negative", "Neg"}, {"ShapeOf", "Shape"}})
        rules.add(types, unaryAs(op));
}

} // namespace

void addLayerElementwiseRules(ShapeRules& rules)
{
    addComputedRules(rules);
    rules.add("Parameter Constant", source);
    rules.add("Result", "->");
    rules.add("Acos Acosh Asin Asinh Assign Atan Atanh BitwiseNot Bucketize Clamp Cos Cosh CumSum Elu Erf ErfInv Exp "
              "FakeConvert FakeQuantize GRN Gelu GroupNormalization HSigmoid HSwish HardSigmoid Inverse IsFinite IsInf "
              "IsNaN LRN Log MVN Mish NormalizeL2 PRelu Relu Round Selu Sigmoid Sign Sin Sinh SoftPlus SoftSign Sqrt "
              "Swish Tan Tanh",
              "[S] -> [S]");
    rules.add("ReadValue", [](ShapeContext& context) {
        const Attr& declared = context.attr("variable_shape");
        context.setShape(0, declared.isSet() ? layer::parseShapeText(layer::textOf(declared)).value_or(Shape())
                                             : context.shape(0));
    });
    rules.add("Softmax LogSoftmax", softmax);
    rules.add("BatchNormInference", batchNorm);
    rules.add(
        "Power SquaredDifference LogicalXor Xor BitwiseAnd BitwiseOr BitwiseXor BitwiseLeftShift BitwiseRightShift",
        broadcastAll);
    rules.add("ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr",
              reduce);
    rules.add("RandomUniform", [](ShapeContext& context) { context.setShape(0, context.valuesAsShape(0)); });
    rules.add("Multinomial", [](ShapeContext& context) {
        context.setShape(0, context.shape(0).withDim(-1, context.integer(1).value_or(kUnknownDim)));
    });
}

} // namespace gm
