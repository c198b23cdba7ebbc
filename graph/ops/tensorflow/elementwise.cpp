#include "ops/formula.h"
#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

/// Turns the remainder of a division that cuts into that of one that floors.
template <typename Number>
Number floored(Number rest, Number divisor)
{
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

constexpr auto kQuotient = [](Whole x, Whole y) { return y == 0 ? std::nullopt : std::optional(x / y); };
constexpr auto kRemainder = [](Whole x, Whole y) { return y == 0 ? std::nullopt : std::optional(x % y); };
constexpr auto kUnchanged = [](auto x) { return x; };

constexpr auto kPower = [](Whole base, Whole exponent) -> std::optional<Whole> {
    std::uint64_t result = 1;
    auto factor = static_cast<std::uint64_t>(base);
    for (Whole rest = exponent; rest > 0; rest /= 2, factor *= factor)
        result *= rest % 2 == 1 ? factor : 1;
    return exponent < 0 ? std::nullopt : std::optional<Whole>(result);
};

void keepShape(OpContext& context)
{
    context.setShape(0, context.shape(0));
}

void broadcastInputs(OpContext& context)
{
    const Shape rest = context.inputCount() > 2 ? broadcast(context.shape(1), context.shape(2)) : context.shape(1);
    context.setShape(0, broadcast(context.shape(0), rest));
}

void sameForAll(OpContext& context)
{
    Shape shape;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        shape = OpContext::same(shape, context.shape(slot));
    context.setShape(0, std::move(shape));
}

/// `condition` is the shape of the first input, as it is broadcast.
void setSelected(OpContext& context, const Shape& condition)
{
    if (!context.wantsValuesFrom(0))
        return;
    const Shape& shape = context.outputShape();
    const std::array<Elements, 3> inputs{{{context, 0}, {context, 1}, {context, 2}}};
    std::array cursors{Cursor(stepsOf(condition, shape)), Cursor(stepsOf(context.shape(1), shape)),
                       Cursor(stepsOf(context.shape(2), shape))};
    Results selected(context);
    forEachIndex(shape, [&](Dim at, const Dims&) {
        const std::array from{cursors[0].next(), cursors[1].next(), cursors[2].next()};
        const int slot = inputs[0][from[0]] == 0 ? 2 : 1;
        selected.copy(at, inputs[slot], std::isnan(inputs[0][from[0]]) ? kOutside : from[slot]);
    });
}

void select(OpContext& context)
{
    Shape data = OpContext::same(context.shape(1), context.shape(2));
    Shape condition = context.shape(0);
    if (condition.rank() == 1 && data.rank() > 1) {
        data = data.withDim(0, OpContext::same(condition.dim(0), data.dim(0)));
        condition = concatenate(condition, Shape(Dims(data.rank() - 1, 1)));
    } else if (condition.rank() > 1 || (condition.rank() == 1 && data.hasRank())) {
        data = OpContext::same(condition, data);
    }
    context.setShape(0, data);
    setSelected(context, condition);
}

void selectBroadcasting(OpContext& context)
{
    broadcastInputs(context);
    setSelected(context, context.shape(0));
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

void cast(OpContext& context)
{
    static const OpRule convert = exact(kUnchanged).rule;
    if (context.boolAttr("Truncate") && isFloat(context.outputType(0)))
        keepShape(context);
    else
        convert(context);
}

/// The row of a test for equality, which also compares two single strings, such as a phase and "train".
OpRow alsoOfStrings(OpRow row, bool ifEqual)
{
    row.rule = [ofNumbers = row.rule, ifEqual](OpContext& context) {
        const std::array sides{context.input(0).constant, context.input(1).constant};
        const auto isText = [](const Tensor* x) { return x != nullptr && x->shape.rank() == 0 && !x->strings.empty(); };
        if (!std::ranges::all_of(sides, isText))
            return ofNumbers(context);
        keepShape(context);
        if (context.wantsValues(0))
            Results(context).set(0, (sides[0]->strings == sides[1]->strings) == ifEqual ? 1 : 0);
    };
    return row;
}

void foldAddN(OpContext& context)
{
    context.demand(context.takesRealNumbers());
    Results sums(context);
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        const Elements terms(context, slot);
        for (Dim at = 0; at < sums.size(); ++at)
            sums.add(at, terms, at);
    }
}

void foldClip(OpContext& context)
{
    const std::array<Elements, 3> inputs{{{context, 0}, {context, 1}, {context, 2}}};
    context.demandFloats();
    for (const int slot : {1, 2})
        context.demand(context.shape(slot).rank() == 0 || context.shape(slot) == context.shape(0));
    const auto bound = [&](int slot, Dim at) { return inputs[slot][inputs[slot].size() == 1 ? 0 : at]; };
    mapElements(context, [&](double x, Dim at) { return larger(smaller(x, bound(2, at)), bound(1, at)); });
}

void foldLeakyRelu(OpContext& context)
{
    mapElements(context, [alpha = context.realAttr("alpha")](double x, Dim) { return x > 0 ? x : x * alpha; });
}

void foldBucketize(OpContext& context)
{
    const auto bounds =
        mapped(context.attr("boundaries").items(), [](const Attr& bound) { return valueOr(bound.real()); });
    mapElements(context, [&](double x, Dim) { return std::ranges::upper_bound(bounds, x) - bounds.begin(); });
}

/// For a function of the two parts of a complex number.
template <auto Function>
void foldComplex(OpContext& context)
{
    const Elements parts(context, 0);
    Results results(context);
    for (Dim at = 0; at < results.size(); ++at)
        results.set(at, Function(parts[2 * at], parts[(2 * at) + 1]));
}

/// `Slope` is the derivative, from the function's result.
template <auto Slope>
void foldGradient(OpContext& context)
{
    context.demand(isFloat(context.outputType(0)) && context.shape(0) == context.shape(1));
    mapElements(context, [gradients = Elements(context, 1)](double y, Dim at) { return gradients[at] * Slope(y); });
}

constexpr auto kSigmoidSlope = [](double y) { return y * (1 - y); };
constexpr auto kTanhSlope = [](double y) { return 1 - (y * y); };
constexpr auto kMagnitude = [](double real, double imaginary) { return std::hypot(real, imaginary); };
constexpr auto kAngle = [](double real, double imaginary) { return std::atan2(imaginary, real); };

void addArithmeticOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Add AddV2", exact([](auto x, auto y) { return x + y; }), Add | Commutative, Family::Arithmetic);
    ops.add("AddN", sameForAll, Elementwise | Commutative, Family::Arithmetic, folds(foldAddN));
    ops.add("Sub", exact([](auto x, auto y) { return x - y; }), Subtract, Family::Arithmetic);
    ops.add("Mul", exact([](auto x, auto y) { return x * y; }), Multiply | Commutative, Family::Arithmetic);
    ops.add("Div RealDiv", exact([](auto x, auto y) { return x / y; }, kQuotient), Divide, Family::Arithmetic);
    ops.add("Maximum", exact([](auto x, auto y) { return larger(x, y); }), Clamp | Commutative, Family::Arithmetic);
    ops.add("Minimum", exact([](auto x, auto y) { return smaller(x, y); }), Clamp | Commutative, Family::Arithmetic);
    ops.add("Neg", exact([](auto x) { return -x; }), Family::Arithmetic);
    ops.add("Abs", exact([](auto x) { return x <= 0 ? 0 - x : x; }), Family::Arithmetic);
    ops.add("Square", exact([](auto x) { return x * x; }), Family::Arithmetic);
    ops.add("Pow", inexact([](double x, double y) { return std::pow(x, y); }, kPower), Power, Family::Arithmetic);
    ops.add("Sqrt", inexact<std::sqrt>(), Root, Family::Arithmetic);
    ops.add("Rsqrt", inexact([](double x) { return 1 / std::sqrt(x); }), Root, Family::Arithmetic);
    ops.add("Exp", inexact<std::exp>(), Family::Arithmetic);
    ops.add("Log", inexact<std::log>(), Family::Arithmetic);
}

void addActivationOps(OpTable& ops)
{
    ops.add("Relu", exact([](auto x) { return larger<decltype(x)>(x, 0); }), Family::Activation);
    ops.add("Relu6", exact([](auto x) { return smaller<decltype(x)>(larger<decltype(x)>(x, 0), 6); }),
            Family::Activation);
    ops.add("LeakyRelu", keepShape, OpKind::Elementwise, Family::Activation, folds(foldLeakyRelu));
    ops.add("ClipByValue", keepShape, OpKind::Elementwise | OpKind::Clamp, Family::Activation, folds(foldClip));
    ops.add("Elu", inexact([](double x) { return x < 0 ? std::expm1(x) : x; }), Family::Activation);
    ops.add("Selu",
            inexact([](double x) { return x < 0 ? 1.7580993408473768 * std::expm1(x) : 1.0507009873554805 * x; }),
            Family::Activation);
    ops.add("Sigmoid", inexact([](double x) { return 1 / (1 + std::exp(-x)); }), Family::Activation);
    ops.add("Softplus", inexact([](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }),
            Family::Activation);
    ops.add("Softsign", inexact([](double x) { return x / (std::abs(x) + 1); }), Family::Activation);
    ops.add("Tanh", inexact<std::tanh>(), Family::Activation);
}

void addExactOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Cast", cast, Elementwise | Cast | Foldable);
    ops.add("Floor", exact([](auto x) { return std::floor(x); }, kUnchanged), Rounding);
    ops.add("Ceil", exact([](auto x) { return std::ceil(x); }, kUnchanged), Rounding);
    // TensorFlow 2.18 rounds every integer to 0.
    ops.add("Round Rint", exact([](auto x) { return std::nearbyint(x); }, [](Whole) { return std::nullopt; }),
            Rounding);
    ops.add("Sign", exact([](auto x) { return x > 0 || x < 0 ? (x > 0) - (x < 0) : x; }));
    ops.add("SquaredDifference",
            exact([](auto x, auto y) { return (x - y) * (x - y); }, [](Whole x, Whole y) { return kPower(x - y, 2); }),
            Commutative);
    ops.add("DivNoNan", exact([](auto x, auto y) { return y == 0 ? 0 : x / y; }), Divide);
    ops.add("MulNoNan", exact([](auto x, auto y) { return y == 0 ? 0 : x * y; }), Multiply);
    ops.add("TruncateDiv", exact([](auto x, auto y) { return std::trunc(x / y); }, kQuotient), IntegerDivide);
    ops.add("FloorDiv",
            exact([](auto x, auto y) { return std::floor(x / y); },
                  [](Whole x, Whole y) { return kQuotient(x - floored(kRemainder(x, y).value_or(0), y), y); }),
            IntegerDivide);
    ops.add("Mod TruncateMod", exact([](auto x, auto y) { return std::fmod(x, y); }, kRemainder), Remainder);
    ops.add("FloorMod",
            exact([](auto x, auto y) { return floored(std::fmod(x, y), y); },
                  [](Whole x, Whole y) { return y == 0 ? std::nullopt : std::optional(floored(x % y, y)); }),
            Remainder);
    ops.add("Less", exact([](auto x, auto y) { return x < y; }), Comparison);
    ops.add("LessEqual", exact([](auto x, auto y) { return x <= y; }), Comparison);
    ops.add("Greater", exact([](auto x, auto y) { return x > y; }), Comparison);
    ops.add("GreaterEqual", exact([](auto x, auto y) { return x >= y; }), Comparison);
    ops.add("Equal", alsoOfStrings(exact([](auto x, auto y) { return x == y; }), true), Comparison | Commutative);
    ops.add("NotEqual", alsoOfStrings(exact([](auto x, auto y) { return x != y; }), false), Comparison | Commutative);
    ops.add("LogicalNot", exactOnIntegers([](Whole x) { return x == 0; }), Logical);
    ops.add("LogicalAnd BitwiseAnd", exactOnIntegers([](Whole x, Whole y) { return x & y; }), Commutative | Logical);
    ops.add("LogicalOr BitwiseOr", exactOnIntegers([](Whole x, Whole y) { return x | y; }), Commutative | Logical);
    ops.add("BitwiseXor", exactOnIntegers([](Whole x, Whole y) { return x ^ y; }), Commutative | Logical);
    ops.add("Select", select, Elementwise | Select | Foldable);
    ops.add("SelectV2", selectBroadcasting, Elementwise | Select | Foldable);
    ops.add("Bucketize", keepShape, Elementwise, folds(foldBucketize));
}

void addInexactOps(OpTable& ops)
{
    ops.add("Sin", inexact<std::sin>());
    ops.add("Cos", inexact<std::cos>());
    ops.add("Tan", inexact<std::tan>());
    ops.add("Asin", inexact<std::asin>());
    ops.add("Acos", inexact<std::acos>());
    ops.add("Atan", inexact<std::atan>());
    ops.add("Atan2", inexact([](double y, double x) { return std::atan2(y, x); }));
    ops.add("Sinh", inexact<std::sinh>());
    ops.add("Cosh", inexact<std::cosh>());
    ops.add("Erf", inexact<std::erf>());
    ops.add("Erfc", inexact<std::erfc>());
    ops.add("Expm1", inexact<std::expm1>());
    ops.add("Log1p", inexact<std::log1p>());
    ops.add("Reciprocal Inv", inexact([](double x) { return 1 / x; }));
    ops.add("SigmoidGrad", keepShape, OpKind::Inexact, folds(foldGradient<kSigmoidSlope>));
    ops.add("TanhGrad", keepShape, OpKind::Inexact, folds(foldGradient<kTanhSlope>));
    ops.add("ComplexAbs", keepShape, OpKind::Elementwise | OpKind::Inexact, folds(foldComplex<kMagnitude>));
    ops.add("Angle", keepShape, OpKind::Elementwise | OpKind::Inexact, folds(foldComplex<kAngle>));
}

} // namespace

void addElementwiseOps(OpTable& ops)
{
    using enum OpKind;
    for (const auto addGroup : {addArithmeticOps, addActivationOps, addExactOps, addInexactOps})
        addGroup(ops);
    ops.add("Acosh Asinh Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 "
            "BesselK1e BesselY0 BesselY1 Conj Dawsn Digamma Erfinv Expint FresnelCos FresnelSin Imag Invert IsFinite "
            "IsInf IsNan Lgamma Ndtri PopulationCount Real Spence",
            keepShape, Elementwise);
    ops.add("Betainc Complex Igamma Igammac IgammaGradA LeftShift RightShift NextAfter Polygamma RandomGammaGrad Xdivy "
            "Xlogy Xlog1py Zeta",
            broadcastInputs, Elementwise);
    ops.add("CheckNumerics", keepShape, PassThrough | Assertion);
    ops.add("CheckNumericsV2", keepShape, Assertion);
    ops.add("Print RandomShuffle StatelessShuffle DeepCopy DebugIdentity DebugIdentityV2 "
            "DebugGradientIdentity Copy CopyHost Cumprod CumulativeLogsumexp Roll InvGrad ReciprocalGrad SqrtGrad "
            "RsqrtGrad InplaceAdd InplaceSub InplaceUpdate CrossReplicaSum NcclAllReduce CollectiveReduce "
            "CollectiveReduceV2",
            keepShape);
    ops.add("ApproximateEqual Cross ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad",
            sameForAll);
    ops.add("AccumulateNV2", "-> [S]; S=shape");
    ops.add("Bitcast", bitcast);
}

} // namespace gm
