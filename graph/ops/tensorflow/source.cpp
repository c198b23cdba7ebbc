// Ops that make a tensor from an attribute, from a shape, or from the shape of another.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

void constant(OpContext& context)
{
    const Tensor* tensor = context.attr("value").tensor();
    if (tensor == nullptr || !tensor->shape.isFullyKnown())
        return;
    context.setFacts(0, {.shape = tensor->shape, .constant = tensor});
    if (context.wantsValues(0) && tensor->dataFitsShape() && tensor->dtype == context.outputType(0))
        context.setValues(0, tensor->numbers());
}

void placeholder(OpContext& context)
{
    const Shape shape = context.shapeAttr("shape");
    if (shape.rank() != 0 || context.settings().producerVersion >= kFirstVersionWithScalarPlaceholders)
        context.setShape(0, shape);
}

void placeholderWithDefault(OpContext& context)
{
    context.withShape(0, context.shapeAttr("shape"));
    context.setShape(0, context.shapeAttr("shape"));
}

void shapeOf(OpContext& context)
{
    for (int output = 0; output < context.outputCount(); ++output)
        context.setSizes(output, context.shape(output));
}

void setCount(OpContext& context, Dim count)
{
    context.setShape(0, Shape::scalar());
    context.setValues(0, sizesAsValues({count}));
}

void setFilled(OpContext& context, const Shape& shape, double value)
{
    context.setShape(0, shape);
    if (!context.wantsValues(0))
        return;
    context.demand(codecOf(context.outputType(0)) != nullptr);
    Results filled(context);
    for (Dim at = 0; at < filled.size(); ++at)
        filled.set(at, value);
}

void fill(OpContext& context)
{
    context.withRank(0, 1);
    context.withRank(1, 0);
    const Dims sizes = context.integers(0).value_or(Dims());
    if (std::ranges::any_of(sizes, [](Dim size) { return size < 0; }))
        conflictAt(0, "is given a negative size");
    context.setShape(0, context.valuesAsShape(0));
    if (context.hasValues(1))
        pick(context, 0, 1, {{.count = context.outputShape().elementCount()}});
    else
        setFilled(context, context.outputShape(), kUnknownNumber);
}

void range(OpContext& context)
{
    for (int slot = 0; slot < 3; ++slot)
        context.withRank(slot, 0);
    context.setShape(0, Shape::ofRank(1));
    const std::optional<double> start = context.input(0).singleValue();
    const std::optional<double> limit = context.input(1).singleValue();
    const std::optional<double> step = context.input(2).singleValue();
    if (!start || !limit || !step)
        return;
    if (*step == 0 || (*limit - *start) / *step < 0)
        conflict("cannot count from {} to {} in steps of {}", *start, *limit, *step);
    context.demand(context.outputType(0) != DType::Float16 && context.outputType(0) != DType::BFloat16);
    const bool isSingle = context.outputType(0) == DType::Float32;
    const double steps =
        isSingle ? static_cast<float>(*limit - *start) / static_cast<float>(*step) : (*limit - *start) / *step;
    const Dim count = toInteger(std::ceil(steps));
    context.setShape(0, Shape::of({count}));
    if (!context.wantsValues(0) || !(isInteger(context.outputType(0)) || context.isFolding()))
        return;
    Results numbers(context);
    for (Dim at = 0; at < count; ++at) {
        const double distance = static_cast<double>(at) * *step;
        numbers.set(at, *start + (isSingle ? static_cast<float>(distance) : distance));
    }
}

void oneHot(OpContext& context)
{
    const std::int64_t axis = context.intAttr("axis", -1);
    context.withRank(1, 0);

    const Shape& indices = context.shape(0);
    if (axis < -1)
        conflict("is given axis {}", axis);
    if (!indices.hasRank())
        return;
    const std::int64_t at = axis == -1 ? indices.rank() : axis;
    context.setShape(0, spliced(indices, at, at, Shape::of({context.size(1)})));
}

void fromShapeInput(OpContext& context)
{
    context.setShape(0, context.valuesAsShape(context.slotOf("shape")));
}

void foldOneHot(OpContext& context)
{
    const Elements indices(context, 0);
    const Elements on(context, 2);
    const Elements off(context, 3);
    context.demand(context.shape(2).rank() == 0 && context.shape(3).rank() == 0);
    Results marks(context);
    const Shape& shape = context.outputShape();
    const int axis = OpContext::axisIn(context.intAttr("axis", -1), shape.rank());
    Cursor inIndices(stepsOf(shape.withDim(axis, 1), shape));
    forEachIndex(shape, [&](Dim at, const Dims& index) {
        marks.copy(at, indices.index(inIndices.next()) == index[axis] ? on : off, 0);
    });
}

} // namespace

void addSourceOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Const HostConst", constant, Constant);
    ops.add("Placeholder", placeholder, Placeholder, Family::Endpoint);
    ops.add("PlaceholderWithDefault", placeholderWithDefault, Placeholder, Family::Endpoint);
    ops.add("PlaceholderV2", "-> [S]; S=shape", Placeholder, Family::Endpoint);
    ops.add("ImmutableConst TemporaryVariable InfeedDequeue _ParallelConcatStart", "-> [S]; S=shape");
    ops.add("Shape ShapeN", shapeOf, ShapeOf | Foldable);
    ops.add("Size", SizeOf | Foldable, [](OpContext& context) { setCount(context, context.shape(0).elementCount()); });
    ops.add("Rank", SizeOf | Foldable, [](OpContext& context) { setCount(context, context.shape(0).rank()); });
    ops.add("ZerosLike", FromShape | Foldable, [](OpContext& context) { setFilled(context, context.shape(0), 0); });
    ops.add("OnesLike", FromShape | Foldable, [](OpContext& context) { setFilled(context, context.shape(0), 1); });
    ops.add("Fill", fill, Foldable);
    ops.add("Range", range, Foldable);
    ops.add("LinSpace", "[]* -> [n]; n=#2");
    ops.add("OneHot", oneHot, folds(foldOneHot));
    ops.add("Empty RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal "
            "StatelessRandomUniformInt StatelessRandomUniformFullInt StatelessRandomNormal "
            "StatelessTruncatedNormal StatelessRandomUniformIntV2 StatelessRandomNormalV2 "
            "StatelessRandomUniformFullIntV2 StatelessTruncatedNormalV2 StatelessRandomGammaV2 "
            "StatelessRandomGammaV3 StatelessRandomPoisson StatelessRandomBinomial "
            "StatelessParameterizedTruncatedNormal StatefulUniform StatefulUniformInt StatefulUniformFullInt "
            "StatefulStandardNormalV2 StatefulTruncatedNormal",
            fromShapeInput);
    ops.add("RandomUniform StatelessRandomUniform StatelessRandomUniformV2", fromShapeInput, UniformNoise);
    ops.add("RandomGamma RandomPoisson RandomPoissonV2", "_ [P] -> [S,P]; S=#0");
    ops.add("Multinomial StatelessMultinomial", "[b,?] [] -> [b,n]; n=#1");
    ops.add("StatelessRandomGetKeyCounter", "[2] -> [1] [2]");
    ops.add("StatelessRandomGetKeyCounterAlg", "[2] -> [1] [2] []");
    ops.add("StatelessRandomGetAlg Timestamp", "-> []");
    ops.add("RngReadAndSkip", "-> [3]");
    ops.add("UniformCandidateSampler LogUniformCandidateSampler LearnedUnigramCandidateSampler "
            "AllCandidateSampler ThreadUnsafeUnigramCandidateSampler FixedUnigramCandidateSampler",
            "[b,?] -> [n] [b,t] [n]; n=num_sampled t=num_true");
    ops.add("ComputeAccidentalHits", "[?,?] [?] -> [?]*");
}

} // namespace gm
