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
        value->dataFitsShape()) {
        Numbers values;
        for (Dim at = 0; at < count; ++at)
            values.push_back(value->numberAt(at));
        facts.values = std::make_shared<const Numbers>(std::move(values));
    }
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

/// Sizes are computed with these, so their values are followed too.
OpRule arithmetic(std::string op)
{
    return [op = std::move(op)](OpContext& context) {
        broadcastAll(context);
        const bool floors = op == "Div" && isInteger(context.outputType(0)) &&
                            (!context.attr("m_pythondiv").isSet() || flagOf(context, "m_pythondiv"));
        if (context.input(0).values && context.input(1).values)
            applyAs(context, floors ? "FloorDiv" : op, inputsOf(context));
    };
}

OpRule unaryAs(const char* op)
{
    return [op](OpContext& context) { applyAs(context, op, {context.input(0)}); };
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
    const auto add = [&](const char* type, const char* like) -> OpRow& {
        return ops.add(type, arithmetic(like)).is(Elementwise);
    };
    add("Add", "Add").is(Commutative | Add).in(Family::Arithmetic);
    add("Subtract", "Sub").is(Subtract).in(Family::Arithmetic);
    add("Multiply", "Mul").is(Commutative | Multiply).in(Family::Arithmetic);
    add("Divide", "Div").is(Divide).in(Family::Arithmetic);
    add("Select", "SelectV2").is(Select);
    for (const char* type : {"Maximum", "Minimum"})
        add(type, type).is(Commutative | Clamp).in(Family::Arithmetic);
    for (const char* type : {"Mod", "FloorMod"})
        add(type, type);
    for (const char* type : {"LogicalAnd", "LogicalOr"})
        add(type, type).is(Commutative);
    for (const char* type : {"Equal", "NotEqual"})
        add(type, type).is(Commutative | Comparison);
    for (const char* type : {"Less", "LessEqual", "Greater", "GreaterEqual"})
        add(type, type).is(Comparison);
    ops.add("Power", broadcastAll).is(Elementwise).in(Family::Arithmetic);
    ops.add("SquaredDifference LogicalXor Xor BitwiseAnd BitwiseOr BitwiseXor", broadcastAll)
        .is(Elementwise | Commutative);
    ops.add("BitwiseLeftShift BitwiseRightShift", broadcastAll).is(Elementwise);
}

void addLayerFunctions(OpTable& ops)
{
    using enum OpKind;
    const OpRule keepShape = pattern("[S] -> [S]");
    ops.add("Abs", unaryAs("Abs")).is(Elementwise).in(Family::Arithmetic);
    ops.add("Negative", unaryAs("Neg")).is(Elementwise);
    ops.add("Floor", unaryAs("Floor")).is(Elementwise);
    ops.add("Ceiling", unaryAs("Ceil")).is(Elementwise);
    ops.add("LogicalNot", unaryAs("LogicalNot")).is(Elementwise);
    ops.add("Convert ConvertLike", unaryAs("Cast")).is(Elementwise | Cast);
    ops.add("Acos Acosh Asin Asinh Atan Atanh BitwiseNot Bucketize Cos Cosh Erf ErfInv IsFinite IsInf IsNaN Round Sign "
            "Sin Sinh Tan",
            keepShape)
        .is(Elementwise);
    ops.add("Exp Log Sqrt", keepShape).is(Elementwise).in(Family::Arithmetic);
    ops.add("Elu Gelu HSigmoid HSwish HardSigmoid Mish PRelu Relu Selu Sigmoid SoftPlus SoftSign Swish Tanh", keepShape)
        .is(Elementwise)
        .in(Family::Activation);
    ops.add("Clamp", keepShape).is(Elementwise | Clamp).in(Family::Activation);
    ops.add("GRN GroupNormalization LRN MVN NormalizeL2", keepShape).in(Family::Normalization);
    ops.add("CumSum", keepShape).is(Summation);
    ops.add("Assign", keepShape).is(VariableWrite | Overwrite);
    ops.add("FakeConvert FakeQuantize Inverse", keepShape);
}

} // namespace

void addLayerElementwiseOps(OpTable& ops)
{
    using enum OpKind;
    addLayerArithmetic(ops);
    addLayerFunctions(ops);
    ops.add("Identity", unaryAs("Identity")).is(Identity);
    ops.add("ShapeOf", unaryAs("Shape")).is(ShapeOf);
    ops.add("Parameter", source).is(Placeholder).in(Family::Endpoint);
    ops.add("Constant", source).is(Constant);
    ops.add("Result", "->").is(Result).in(Family::Endpoint);
    ops.add("ReadValue",
            [](OpContext& context) {
                const Attr& declared = context.attr("variable_shape");
                context.setShape(0, declared.isSet() ? layer::parseShapeText(layer::textOf(declared)).value_or(Shape())
                                                     : context.shape(0));
            })
        .is(StateRead);
    ops.add("Softmax LogSoftmax", softmax).in(Family::Activation);
    ops.add("BatchNormInference", batchNorm).in(Family::Normalization);
    ops.add("ReduceSum ReduceL1 ReduceL2", reduce).is(Reduction | Summation).in(Family::Pooling);
    ops.add("ReduceProd ReduceMean", reduce).is(Reduction).in(Family::Pooling);
    ops.add("ReduceMin ReduceMax ReduceLogicalAnd ReduceLogicalOr", reduce)
        .is(Reduction | Extremum)
        .in(Family::Pooling);
    ops.add("RandomUniform", [](OpContext& context) { context.setShape(0, context.valuesAsShape(0)); });
    ops.add("Multinomial", [](OpContext& context) {
        context.setShape(0, context.shape(0).withDim(-1, context.integer(1).value_or(kUnknownDim)));
    });
}

} // namespace gm
