#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <algorithm>

namespace gm {
namespace {

/// False for NaN too. A double rounds the integers beyond this.
bool isHeldExactly(double value)
{
    return std::abs(value) < 0x1p53;
}

void keepShape(OpContext& context)
{
    context.setShape(0, context.shape(0));
}

OpRule unary(double (*compute)(double))
{
    return [compute](OpContext& context) {
        keepShape(context);
        if (!context.input(0).values || !context.wantsValues(0))
            return;
        Numbers values = *context.input(0).values;
        for (double& value : values)
            value = isHeldExactly(value) ? compute(value) : kUnknownNumber;
        context.setValues(0, std::move(values));
    };
}

void broadcastBoth(OpContext& context)
{
    context.setShape(0, broadcast(context.shape(0), context.shape(1)));
}

OpRule binary(double (*compute)(double, double))
{
    return [compute](OpContext& context) {
        const bool* mustBroadcast = context.attr("incompatible_shape_error").boolean();
        if (mustBroadcast != nullptr && !*mustBroadcast) {
            // Shapes that do not broadcast then give a scalar, so only a sure match tells the result.
            if (context.shape(0).rank() == 0 || context.shape(1).rank() == 0 ||
                (context.shape(0).isFullyKnown() && context.shape(0) == context.shape(1)))
                broadcastBoth(context);
            return;
        }
        const Shape shape = broadcast(context.shape(0), context.shape(1));
        context.setShape(0, shape);
        if (!context.input(0).values || !context.input(1).values || !context.wantsValues(0))
            return;
        Numbers values = broadcastElements(context.input(0), shape);
        const Numbers others = broadcastElements(context.input(1), shape);
        for (std::size_t at = 0; at < values.size(); ++at) {
            const bool isKnown = isHeldExactly(values[at]) && isHeldExactly(others[at]);
            values[at] = isKnown ? compute(values[at], others[at]) : kUnknownNumber;
        }
        context.setValues(0, std::move(values));
    };
}

double truth(bool holds)
{
    return holds ? 1 : 0;
}

double quotient(double left, double right)
{
    return right == 0 ? kUnknownNumber : left / right;
}

double floorRemainder(double left, double right)
{
    const double rest = std::fmod(left, right);
    return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

void floorDivide(OpContext& context)
{
    // Floats round the quotient before it is floored, which a double would not reproduce.
    static const OpRule onIntegers =
        binary([](double left, double right) { return std::floor(quotient(left, right)); });
    if (isInteger(context.outputType(0)))
        onIntegers(context);
    else
        broadcastBoth(context);
}

void setSelected(OpContext& context, const Shape& shape)
{
    context.setShape(0, shape);
    if (!context.input(0).values || !context.wantsValues(0))
        return;
    const Numbers conditions = broadcastElements(context.input(0), shape);
    Numbers values = broadcastElements(context.input(1), shape);
    const Numbers others = broadcastElements(context.input(2), shape);
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (conditions[at] != 1)
            values[at] = conditions[at] == 0 ? others[at] : kUnknownNumber;
    }
    context.setValues(0, std::move(values));
}

void select(OpContext& context)
{
    const Shape data = OpContext::same(context.shape(1), context.shape(2));
    const Shape& condition = context.shape(0);
    if (condition.rank() == 1 && data.rank() > 1)
        context.setShape(0, data.withDim(0, OpContext::same(condition.dim(0), data.dim(0))));
    else if (condition.rank() > 1 || (condition.rank() == 1 && data.hasRank()))
        setSelected(context, OpContext::same(condition, data));
    else
        setSelected(context, data);
}

void sameForAll(OpContext& context)
{
    Shape shape;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        shape = OpContext::same(shape, context.shape(slot));
    context.setShape(0, std::move(shape));
}

void bitcast(OpContext& context)
{
    const int from = elementSize(baseType(context.input(0).dtype));
    const int to = elementSize(context.outputType(0));
    const Shape& shape = context.shape(0);
    if (from == 0 || to == 0)
        return;
    if (from == to) {
        keepShape(context);
    } else if (from > to) {
        context.setShape(0, concatenate(shape, Shape::of({from / to})));
    } else {
        OpContext::same(context.withRankAtLeast(0, 1).dim(-1), to / from);
        context.setShape(0, shape.slice(0, -1));
    }
}

void addComputedOps(OpTable& ops)
{
    using enum OpKind;
    // Only what a double computes to the same bits as the runtime, so that folding stays exact.
    ops.add("Cast", unary([](double x) { return x; })).is(Elementwise | Cast);
    ops.add("Neg", unary([](double x) { return -x; })).is(Elementwise).in(Family::Arithmetic);
    ops.add("Abs", unary([](double x) { return std::abs(x); })).is(Elementwise).in(Family::Arithmetic);
    ops.add("Square", unary([](double x) { return x * x; })).is(Elementwise).in(Family::Arithmetic);
    ops.add("Floor", unary([](double x) { return std::floor(x); })).is(Elementwise);
    ops.add("Ceil", unary([](double x) { return std::ceil(x); })).is(Elementwise);
    ops.add("LogicalNot", unary([](double x) { return truth(x == 0); })).is(Elementwise);
    ops.add("Add AddV2", binary([](double x, double y) { return x + y; }))
        .is(Elementwise | Commutative | Add)
        .in(Family::Arithmetic);
    ops.add("Sub", binary([](double x, double y) { return x - y; })).is(Elementwise | Subtract).in(Family::Arithmetic);
    ops.add("Mul", binary([](double x, double y) { return x * y; }))
        .is(Elementwise | Commutative | Multiply)
        .in(Family::Arithmetic);
    ops.add("Div RealDiv", binary(quotient)).is(Elementwise | Divide).in(Family::Arithmetic);
    ops.add("FloorDiv", floorDivide).is(Elementwise | IntegerDivide);
    ops.add("FloorMod", binary(floorRemainder)).is(Elementwise);
    ops.add("Mod TruncateMod", binary([](double x, double y) { return std::fmod(x, y); })).is(Elementwise);
    ops.add("Maximum", binary([](double x, double y) { return std::max(x, y); }))
        .is(Elementwise | Commutative | Clamp)
        .in(Family::Arithmetic);
    ops.add("LogicalOr", binary([](double x, double y) { return std::max(x, y); })).is(Elementwise | Commutative);
    ops.add("Minimum", binary([](double x, double y) { return std::min(x, y); }))
        .is(Elementwise | Commutative | Clamp)
        .in(Family::Arithmetic);
    ops.add("LogicalAnd", binary([](double x, double y) { return std::min(x, y); })).is(Elementwise | Commutative);
    ops.add("Less", binary([](double x, double y) { return truth(x < y); })).is(Elementwise | Comparison);
    ops.add("LessEqual", binary([](double x, double y) { return truth(x <= y); })).is(Elementwise | Comparison);
    ops.add("Greater", binary([](double x, double y) { return truth(x > y); })).is(Elementwise | Comparison);
    ops.add("GreaterEqual", binary([](double x, double y) { return truth(x >= y); })).is(Elementwise | Comparison);
    ops.add("Equal", binary([](double x, double y) { return truth(x == y); }))
        .is(Elementwise | Commutative | Comparison);
    ops.add("NotEqual", binary([](double x, double y) { return truth(x != y); }))
        .is(Elementwise | Commutative | Comparison);
}

} // namespace

void addElementwiseOps(OpTable& ops)
{
    using enum OpKind;
    addComputedOps(ops);
    ops.add("Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 "
            "BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize ComplexAbs Conj Cos Cosh Dawsn "
            "Digamma Erf Erfc Erfinv Expint Expm1 FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf IsNan "
            "Lgamma Log1p Ndtri PopulationCount Real Reciprocal Rint Round Sign Sin Sinh Spence Tan",
            keepShape)
        .is(Elementwise);
    ops.add("ClipByValue", keepShape).is(Elementwise | Clamp).in(Family::Activation);
    ops.add("Elu LeakyRelu Relu Relu6 Selu Sigmoid Softplus Softsign Tanh", keepShape)
        .is(Elementwise)
        .in(Family::Activation);
    ops.add("Exp Log Rsqrt Sqrt", keepShape).is(Elementwise).in(Family::Arithmetic);
    ops.add("CheckNumerics", keepShape).is(PassThrough);
    ops.add("CheckNumericsV2 Print RandomShuffle StatelessShuffle DeepCopy DebugIdentity DebugIdentityV2 "
            "DebugGradientIdentity Copy CopyHost Cumprod CumulativeLogsumexp Roll InvGrad ReciprocalGrad SqrtGrad "
            "RsqrtGrad TanhGrad SigmoidGrad InplaceAdd InplaceSub InplaceUpdate CrossReplicaSum NcclAllReduce "
            "CollectiveReduce CollectiveReduceV2",
            keepShape);
    ops.add("Cumsum", keepShape).is(Summation);
    ops.add("Atan2 Complex Igamma Igammac IgammaGradA LeftShift RightShift NextAfter Polygamma RandomGammaGrad "
            "Xdivy Xlogy Xlog1py Zeta",
            broadcastBoth)
        .is(Elementwise);
    ops.add("BitwiseAnd BitwiseOr BitwiseXor SquaredDifference", broadcastBoth).is(Elementwise | Commutative);
    ops.add("DivNoNan", broadcastBoth).is(Elementwise | Divide);
    ops.add("MulNoNan", broadcastBoth).is(Elementwise | Multiply);
    ops.add("Pow", broadcastBoth).is(Elementwise).in(Family::Arithmetic);
    ops.add("TruncateDiv", broadcastBoth).is(Elementwise | IntegerDivide);
    ops.add("AddN", sameForAll).is(Elementwise | Commutative).in(Family::Arithmetic);
    ops.add("ApproximateEqual Cross ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad",
            sameForAll);
    ops.add("AccumulateNV2", [](OpContext& context) { context.setShape(0, context.shapeAttr("shape")); });
    ops.add("Select", select).is(Elementwise | Select);
    ops.add("SelectV2",
            [](OpContext& context) {
                setSelected(context, broadcast(context.shape(0), broadcast(context.shape(1), context.shape(2))));
            })
        .is(Elementwise | Select);
    ops.add("Betainc",
            [](OpContext& context) {
                context.setShape(0, broadcast(context.shape(0), broadcast(context.shape(1), context.shape(2))));
            })
        .is(Elementwise);
    ops.add("Bitcast", bitcast);
}

} // namespace gm
