#include "analysis/shapes/rules.h"
#include "analysis/shapes/values.h"

#include <algorithm>

namespace gm {
namespace {

/// False for NaN too. A double rounds the integers beyond this.
bool isHeldExactly(double value)
{
    return std::abs(value) < 0x1p53;
}

void keepShape(ShapeContext& context)
{
    context.setShape(0, context.shape(0));
}

ShapeRule unary(double (*compute)(double))
{
    return [compute](ShapeContext& context) {
        keepShape(context);
        if (!context.input(0).values || !context.wantsValues(0))
            return;
        Numbers values = *context.input(0).values;
        for (double& value : values)
            value = isHeldExactly(value) ? compute(value) : kUnknownNumber;
        context.setValues(0, std::move(values));
    };
}

void broadcastBoth(ShapeContext& context)
{
    context.setShape(0, broadcast(context.shape(0), context.shape(1)));
}

ShapeRule binary(double (*compute)(double, double))
{
    return [compute](ShapeContext& context) {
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

void floorDivide(ShapeContext& context)
{
    // Floats round the quotient before it is floored, which a double would not reproduce.
    static const ShapeRule onIntegers =
        binary([](double left, double right) { return std::floor(quotient(left, right)); });
    if (isInteger(context.outputType(0)))
        onIntegers(context);
    else
        broadcastBoth(context);
}

void setSelected(ShapeContext& context, const Shape& shape)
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

void select(ShapeContext& context)
{
    const Shape data = ShapeContext::same(context.shape(1), context.shape(2));
    const Shape& condition = context.shape(0);
    if (condition.rank() == 1 && data.rank() > 1)
        context.setShape(0, data.withDim(0, ShapeContext::same(condition.dim(0), data.dim(0))));
    else if (condition.rank() > 1 || (condition.rank() == 1 && data.hasRank()))
        setSelected(context, ShapeContext::same(condition, data));
    else
        setSelected(context, data);
}

void sameForAll(ShapeContext& context)
{
    Shape shape;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        shape = ShapeContext::same(shape, context.shape(slot));
    context.setShape(0, std::move(shape));
}

void bitcast(ShapeContext& context)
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
        ShapeContext::same(context.withRankAtLeast(0, 1).dim(-1), to / from);
        context.setShape(0, shape.slice(0, -1));
    }
}

void addComputedRules(ShapeRules& rules)
{
    // Only what a double computes to the same bits as the runtime, so that folding stays exact.
    rules.add("Cast", unary([](double x) { return x; }));
    rules.add("Neg", unary([](double x) { return -x; }));
    rules.add("Abs", unary([](double x) { return std::abs(x); }));
    rules.add("Square", unary([](double x) { return x * x; }));
    rules.add("Floor", unary([](double x) { return std::floor(x); }));
    rules.add("Ceil", unary([](double x) { return std::ceil(x); }));
    rules.add("LogicalNot", unary([](double x) { return truth(x == 0); }));
    rules.add("Add AddV2", binary([](double x, double y) { return x + y; }));
    rules.add("Sub", binary([](double x, double y) { return x - y; }));
    rules.add("Mul", binary([](double x, double y) { return x * y; }));
    rules.add("Div RealDiv", binary(quotient));
    rules.add("FloorDiv", floorDivide);
    rules.add("FloorMod", binary(floorRemainder));
    rules.add("Mod TruncateMod", binary([](double x, double y) { return std::fmod(x, y); }));
    rules.add("Maximum LogicalOr", binary([](double x, double y) { return std::max(x, y); }));
    rules.add("Minimum LogicalAnd", binary([](double x, double y) { return std::min(x, y); }));
    rules.add("Less", binary([](double x, double y) { return truth(x < y); }));
    rules.add("LessEqual", binary([](double x, double y) { return truth(x <= y); }));
    rules.add("Greater", binary([](double x, double y) { return truth(x > y); }));
    rules.add("GreaterEqual", binary([](double x, double y) { return truth(x >= y); }));
    rules.add("Equal", binary([](double x, double y) { return truth(x == y); }));
    rules.add("NotEqual", binary([](double x, double y) { return truth(x != y); }));
}

} // namespace

void addElementwiseRules(ShapeRules& rules)
{
    addComputedRules(rules);
    rules.add(
        "Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 "
        "BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize ClipByValue ComplexAbs Conj Cos Cosh Dawsn "
        "Digamma Elu Erf Erfc Erfinv Exp Expint Expm1 FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf IsNan "
        "LeakyRelu Lgamma Log Log1p Ndtri PopulationCount Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid "
        "Sign Sin Sinh Softplus Softsign Spence Sqrt Tan Tanh CheckNumerics CheckNumericsV2 Print RandomShuffle "
        "StatelessShuffle DeepCopy DebugIdentity DebugIdentityV2 DebugGradientIdentity Copy CopyHost Cumsum Cumprod "
        "CumulativeLogsumexp Roll InvGrad ReciprocalGrad SqrtGrad RsqrtGrad TanhGrad SigmoidGrad InplaceAdd "
        "InplaceSub InplaceUpdate CrossReplicaSum NcclAllReduce CollectiveReduce CollectiveReduceV2",
        keepShape);
    rules.add("Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Igamma Igammac IgammaGradA LeftShift RightShift "
              "MulNoNan NextAfter Polygamma Pow RandomGammaGrad SquaredDifference TruncateDiv Xdivy Xlogy Xlog1py Zeta",
              broadcastBoth);
    rules.add("AddN ApproximateEqual Cross ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad",
              sameForAll);
    rules.add("AccumulateNV2", [](ShapeContext& context) { context.setShape(0, context.shapeAttr("shape")); });
    rules.add("Select", select);
    rules.add("SelectV2", [](ShapeContext& context) {
        setSelected(context, broadcast(context.shape(0), broadcast(context.shape(1), context.shape(2))));
    });
    rules.add("Betainc", [](ShapeContext& context) {
        context.setShape(0, broadcast(context.shape(0), broadcast(context.shape(1), context.shape(2))));
    });
    rules.add("Bitcast", bitcast);
}

} // namespace gm
