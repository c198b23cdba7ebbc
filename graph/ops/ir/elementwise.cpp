// Sources, and the layers that keep, broadcast or reduce a shape.

#include "ops/ir/layers.h"

#include "base/text.h"
#include "model/layer.h"

namespace gm {
namespace {

void source(OpContext& context)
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
        value->dataFitsShape())
        facts.values = std::make_shared<const Numbers>(value->numbers());
    context.setFacts(0, facts);
}

void broadcastAll(OpContext& context)
{
    const std::string mode = lowered(layer::textOf(context.attr("auto_broadcast")));
    Shape shape = context.shape(0);
    for (int slot = 1; slot < context.inputCount() && mode != "pdpd"; ++slot)
        shape = isOneOf(mode, {"none", "explicit"}) ? OpContext::same(shape, context.shape(slot))
                                                    : broadcast(shape, context.shape(slot));
    context.setShape(0, shape);
}

/// A layer that computes what that TensorFlow op does. Sizes are computed with these, so their values are followed too.
OpRow like(const char* op, int operands)
{
    const auto rule = [op, operands](OpContext& context) {
        if (operands == 1)
            return applyAs(context, op, {context.input(0)});
        broadcastAll(context);
        const bool floors = std::string_view(op) == "Div" && isInteger(context.outputType(0)) &&
                            (!context.attr("m_pythondiv").isSet() || flagOf(context, "m_pythondiv"));
        if (context.input(0).values && context.input(1).values)
            applyAs(context, floors ? "FloorDiv" : op, inputsOf(context));
    };
    const OpRow& twin = tensorFlowOps()[op];
    const KindBits kinds = static_cast<KindBits>(twin.kinds) & ~static_cast<KindBits>(OpKind::Foldable);
    return {rule, static_cast<OpKind>(kinds), twin.family};
}

void softmax(OpContext& context)
{
    if (context.shape(0).hasRank() && context.attr("axis").isSet())
        OpContext::axisIn(integerOf(context, "axis"), std::max(context.shape(0).rank(), 1));
    context.setShape(0, context.shape(0));
}

/// Before opset 5, the data comes third.
void batchNorm(OpContext& context)
{
    const int data = context.shape(0).rank() == 1 ? 2 : 0;
    const Shape shape = context.withRankAtLeast(data, 2);
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        if (slot != data)
            context.withShape(slot, Shape::of({shape.dim(1)}));
    }
    context.setShape(0, shape);
}

void reduce(OpContext& context)
{
    if (context.shape(0).rank() == 0 && !flagOf(context, "keep_dims")) {
        for (const Dim axis : context.integers(1).value_or(Dims()))
            OpContext::axisIn(axis, 1);
        return context.setShape(0, Shape::scalar());
    }
    const std::string op = context.op().substr(std::string_view("Reduce").size());
    // The others lend only their shape.
    applyAs(context, isOneOf(op, {"Sum", "Prod", "Min", "Max"}) ? op : "EuclideanNorm",
            {context.input(0), context.input(1)}, {{"keep_dims", Attr::ofBool(flagOf(context, "keep_dims"))}});
}

void addLayerArithmetic(OpTable& ops)
{
    using enum OpKind;
    for (const char* type : {"Add", "Maximum", "Minimum", "Mod", "FloorMod", "LogicalAnd", "LogicalOr", "Equal",
                             "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"})
        ops.add(type, like(type, 2));
    ops.add("Subtract", like("Sub", 2));
    ops.add("Multiply", like("Mul", 2));
    ops.add("Divide", like("Div", 2));
    ops.add("Select", like("SelectV2", 3));
    ops.add("Power", broadcastAll, Elementwise | Power | Inexact, Family::Arithmetic);
    ops.add("SquaredDifference", broadcastAll, Elementwise | Commutative);
    ops.add("LogicalXor Xor BitwiseAnd BitwiseOr BitwiseXor", broadcastAll, Elementwise | Commutative | Logical);
    ops.add("BitwiseLeftShift BitwiseRightShift", broadcastAll, Elementwise);
}

void addLayerFunctions(OpTable& ops)
{
    using enum OpKind;
    const OpRule keepShape = pattern("[S] -> [S]");
    for (const char* type : {"Abs", "Floor", "LogicalNot", "Identity"})
        ops.add(type, like(type, 1));
    ops.add("Negative", like("Neg", 1));
    ops.add("Ceiling", like("Ceil", 1));
    ops.add("Convert ConvertLike", like("Cast", 1));
    ops.add("Acos Acosh Asin Asinh Atan Atanh Bucketize Cosh ErfInv IsFinite IsInf IsNaN Sign Sinh Tan", keepShape,
            Elementwise);
    ops.add("BitwiseNot", keepShape, Elementwise | Logical);
    ops.add("Cos Erf Sin", keepShape, Elementwise | Inexact);
    ops.add("Round", keepShape, Elementwise | Rounding);
    ops.add("Exp Log", keepShape, Elementwise | Inexact, Family::Arithmetic);
    ops.add("Sqrt", keepShape, Elementwise | Root | Inexact, Family::Arithmetic);
    ops.add("Elu Selu Sigmoid Tanh", keepShape, Elementwise | Inexact, Family::Activation);
    ops.add("Gelu HSigmoid HSwish HardSigmoid Mish PRelu Relu SoftPlus SoftSign Swish", keepShape, Elementwise,
            Family::Activation);
    ops.add("Clamp", keepShape, Elementwise | Clamp, Family::Activation);
    ops.add("GRN GroupNormalization LRN MVN NormalizeL2", keepShape, Family::Normalization);
    ops.add("CumSum", keepShape, Summation);
    ops.add("Assign", keepShape, VariableWrite | Overwrite);
    ops.add("FakeConvert FakeQuantize Inverse", keepShape);
}

} // namespace

void addLayerElementwiseOps(OpTable& ops)
{
    using enum OpKind;
    addLayerArithmetic(ops);
    addLayerFunctions(ops);
    ops.add("ShapeOf", like("Shape", 1));
    ops.add("Parameter", source, Placeholder, Family::Endpoint);
    ops.add("Constant", source, Constant);
    ops.add("Result", "->", Result, Family::Endpoint);
    ops.add("ReadValue", StateRead, [](OpContext& context) {
        const Attr& declared = context.attr("variable_shape");
        context.setShape(0, declared.isSet() ? layer::parseShapeText(layer::textOf(declared)).value_or(Shape())
                                             : context.shape(0));
    });
    ops.add("Softmax LogSoftmax", softmax, Softmax, Family::Activation);
    ops.add("BatchNormInference", batchNorm, Family::Normalization);
    ops.add("ReduceSum ReduceL1 ReduceL2", reduce, Reduction | Summation, Family::Pooling);
    ops.add("ReduceProd ReduceMean", reduce, Reduction | Inexact, Family::Pooling);
    ops.add("ReduceMin ReduceMax ReduceLogicalAnd ReduceLogicalOr", reduce, Reduction | Extremum, Family::Pooling);
    ops.add("RandomUniform", "-> [S]; S=#0", UniformNoise);
    ops.add("Multinomial", "[S,?] -> [S,n]; n=#1");
}

} // namespace gm
