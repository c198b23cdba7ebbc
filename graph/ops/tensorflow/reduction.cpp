#include "ops/tensorflow/ops.h"

#include "ops/values.h"

#include <numeric>

namespace gm {
namespace {

/// Calls `visit` for each element of a result, with the positions of the first input that are reduced to it.
void forEachLane(const OpContext& context, const Dims& axes, Dim lanes,
                 const std::function<void(Dim, Cursor&, Dim)>& visit)
{
    Cursor cursor(withAxesLast(stepsOf(context.shape(0)), axes));
    for (Dim lane = 0; lane < lanes; ++lane)
        visit(lane, cursor, context.shape(0).elementCount() / lanes);
}

void reduce(OpContext& context)
{
    constexpr int kFirstVersionWithFlatAxes = 21;
    if (context.settings().producerVersion >= kFirstVersionWithFlatAxes)
        context.withRankAtMost(1, 1);
    const Shape& shape = context.shape(0);
    const bool keepsDims = context.boolAttr("keep_dims");
    const std::optional<Dims> axes = context.integers(1);
    if (!axes || !shape.hasRank())
        return context.setShape(0, keepsDims ? rankOnly(shape) : Shape());
    std::vector<bool> isReduced(shape.rank());
    for (const Dim axis : *axes)
        isReduced[OpContext::axisIn(axis, shape.rank())] = true;
    Dims dims;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (!isReduced[axis] || keepsDims)
            dims.push_back(isReduced[axis] ? 1 : shape.dim(axis));
    }
    context.setShape(0, Shape(std::move(dims)));
}

/// Floats are left to folding, since kernels add them in any order. Sizes are computed from integers.
template <typename Combine>
OpRule reduction(Combine combine, std::optional<int> ofNothing = {}, bool averages = false)
{
    return [=](OpContext& context) {
        reduce(context);
        const bool isReal = isFloat(context.outputType(0));
        const std::optional<Dims> axes = context.wantsValuesFrom(0) ? context.integers(1) : std::nullopt;
        if (!axes || !context.takesRealNumbers() ||
            (!context.isFolding() && (isReal || !context.input(0).hasAllValues())))
            return;
        const Elements terms(context, 0);
        Results results(context);
        forEachLane(context, *axes, results.size(), [&](Dim at, Cursor& cursor, Dim count) {
            const auto total = [&](auto next) {
                auto sum = next();
                for (Dim nth = 1; nth < count; ++nth)
                    sum = combine(sum, next());
                return averages ? sum / static_cast<decltype(sum)>(count) : sum;
            };
            if (count == 0)
                results.setWhole(at, ofNothing);
            else if (isReal)
                results.set(at, total([&] { return terms[cursor.next()]; }));
            else
                results.setWhole(at, total([&] { return static_cast<std::int64_t>(terms.whole(cursor.next())); }));
        });
    };
}

// For doubles, and for integers that wrap around.
constexpr auto kPlus = []<typename T>(T x, T y) {
    return static_cast<T>(std::conditional_t<std::is_integral_v<T>, Whole, T>{x} + y);
};
constexpr auto kTimes = []<typename T>(T x, T y) {
    return static_cast<T>(std::conditional_t<std::is_integral_v<T>, Whole, T>{x} * y);
};
constexpr auto kLargest = [](auto x, auto y) { return larger(x, y); };
constexpr auto kSmallest = [](auto x, auto y) { return smaller(x, y); };

void setPositionsOfExtremes(OpContext& context, int axis)
{
    const Elements terms(context, 0);
    Results positions(context);
    const bool seeksLargest = context.op() == "ArgMax";
    forEachLane(context, {axis}, positions.size(), [&](Dim at, Cursor& cursor, Dim count) {
        Dim best = cursor.next();
        Dim position = 0;
        bool isTied = false;
        bool hasNan = std::isnan(terms[best]);
        for (Dim nth = 1; nth < count; ++nth) {
            const Dim other = cursor.next();
            const bool isBetter = seeksLargest ? terms.isLess(best, other) : terms.isLess(other, best);
            isTied = !isBetter && (isTied || terms[best] == terms[other]);
            hasNan = hasNan || std::isnan(terms[other]);
            best = isBetter ? other : best;
            position = isBetter ? nth : position;
        }
        // TensorFlow takes the first of equal values, but a consumer need not.
        const bool isOpen = hasNan || (isTied && !context.isFolding());
        positions.setWhole(at, isOpen ? std::nullopt : std::optional<Whole>(position));
    });
}

void positionOfExtreme(OpContext& context)
{
    context.withRank(1, 0);
    const Shape& shape = context.shape(0);
    const std::optional<std::int64_t> givenAxis = context.integer(1);
    if (!shape.hasRank())
        return;
    if (shape.rank() == 0 || !givenAxis)
        context.setShape(0, Shape::ofRank(std::max(shape.rank() - 1, 0)));
    if (shape.rank() == 0 || (shape.rank() > 1 && !givenAxis))
        return;
    const int axis = shape.rank() == 1 ? 0 : OpContext::axisIn(*givenAxis, shape.rank());
    context.setShape(0, spliced(shape, axis, axis + 1));
    const bool namesAxis = givenAxis == axis || givenAxis == axis - shape.rank();
    if (namesAxis && context.wantsValuesFrom(0) && shape.dim(axis) > 0)
        setPositionsOfExtremes(context, axis);
}

void topK(OpContext& context)
{
    context.withRank(1, 0);
    const Shape shape = context.withRankAtLeast(0, 1);
    const Dim count = context.integer(1).value_or(context.intAttr("k", kUnknownDim));
    if (shape.dim(-1) >= 0 && count > shape.dim(-1))
        conflictAt(0, "takes the top {} of {} elements", count, shape.dim(-1));
    context.setAllShapes(shape.withDim(-1, count));
}

void unsortedSegments(OpContext& context)
{
    context.withRank(2, 0);
    context.setShape(0, concatenate(Shape::of({context.size(2)}), shapeOfItems(context, 0, 1)));
}

void denseBincount(OpContext& context)
{
    const Shape values = context.withRankAtMost(0, 2);
    context.setShape(0, (values.rank() == 0 ? Shape::ofRank(1) : values).withDim(-1, context.size(1)));
}

void foldTopK(OpContext& context)
{
    const Elements terms(context, 0);
    Results values(context, 0);
    Results positions(context, 1);
    for (Dim at = 0; at < terms.size(); ++at)
        context.demand(!std::isnan(terms[at]) && context.boolAttr("sorted"));
    const Dim width = context.shape(0).dim(-1);
    const Dim kept = context.outputShape().dim(-1);
    for (Dim at = 0; at < values.size(); at += kept) {
        const Dim first = at / kept * width;
        Dims order = indexRange(first, width);
        std::ranges::stable_sort(order, [&](Dim left, Dim right) { return terms.isLess(right, left); });
        for (Dim nth = 0; nth < kept; ++nth) {
            values.copy(at + nth, terms, order[nth]);
            positions.setWhole(at + nth, order[nth] - first);
        }
    }
}

void foldCumsum(OpContext& context)
{
    context.demand(context.takesRealNumbers());
    const int axis = OpContext::axisIn(context.integer(1).value_or(kHighestRank), context.shape(0).rank());
    const Elements terms(context, 0);
    Results sums(context);
    std::vector<Steps> steps = withAxesLast(stepsOf(context.shape(0)), {axis});
    const Dim length = steps.back().count;
    if (context.boolAttr("reverse") && sums.size() > 0)
        steps.back() = steps.back().slice(length - 1, length, -1);
    const bool isExclusive = context.boolAttr("exclusive");
    Cursor cursor(std::move(steps));
    for (Dim nth = 0, last = 0; nth < sums.size(); ++nth) {
        const Dim at = cursor.next();
        if (nth % length > 0)
            sums.copy(at, sums, last);
        if (nth % length > 0 || !isExclusive)
            sums.add(at, terms, isExclusive ? last : at);
        last = at;
    }
}

void foldBincount(OpContext& context)
{
    const Elements values(context, 0);
    const Elements weights(context, 2);
    context.demand(weights.size() == 0 || context.shape(2) == context.shape(0));
    Results bins(context);
    const Dim count = context.outputShape().dim(-1);
    const bool isBinary = context.boolAttr("binary_output");
    for (Dim at = 0; at < values.size(); ++at) {
        context.demand(values[at] >= 0);
        if (values.index(at) >= count)
            continue;
        const Dim bin = values.index(at) + (context.shape(0).rank() == 2 ? at / context.shape(0).dim(1) * count : 0);
        if (isBinary || weights.size() == 0)
            bins.set(bin, isBinary ? 1 : bins[bin] + 1);
        else
            bins.add(bin, weights, at);
    }
}

} // namespace

void addReductionOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Sum", reduction(kPlus, 0), Reduction | Summation | Foldable, Family::Pooling);
    ops.add("EuclideanNorm", reduce, Reduction | Summation, Family::Pooling);
    ops.add("Prod", reduction(kTimes, 1), Reduction | Foldable | Inexact, Family::Pooling);
    ops.add("Mean", reduction(kPlus, {}, true), Reduction | Foldable | Inexact, Family::Pooling);
    ops.add("Min", reduction(kSmallest), Reduction | Extremum | Foldable, Family::Pooling);
    ops.add("Max", reduction(kLargest), Reduction | Extremum | Foldable, Family::Pooling);
    ops.add("All", reduction(kSmallest, 1), Reduction | Extremum | Foldable, Family::Pooling);
    ops.add("Any", reduction(kLargest, 0), Reduction | Extremum | Foldable, Family::Pooling);
    ops.add("Cumsum", "[S] -> [S]", Summation, folds(foldCumsum));
    ops.add("ReduceJoin", reduce);
    ops.add("ArgMax ArgMin", positionOfExtreme, Foldable | ArgExtreme);
    ops.add("TopK", topK, TopK);
    ops.add("TopKV2", topK, TopK, folds(foldTopK));
    ops.add("NthElement", "[S,?] [] -> [S]");
    ops.add("L2Loss", "-> []", Summation);
    ops.add("SegmentSum SegmentMean SegmentProd SegmentMin SegmentMax SegmentSumV2 SegmentProdV2 SegmentMinV2 "
            "SegmentMaxV2",
            "[?,S] [?] -> [?,S]");
    ops.add("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", "[?,S] [n] [n] -> [?,S]");
    ops.add("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments "
            "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad",
            "[?,S] [n] [n] [] -> [k,S]; k=#3");
    ops.add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMin UnsortedSegmentMax UnsortedSegmentJoin",
            unsortedSegments);
    ops.add("Bincount", "-> [n]; n=#1");
    ops.add("DenseBincount", denseBincount, folds(foldBincount));
    ops.add("RaggedBincount", "-> [?,n]; n=#2");
    ops.add("HistogramFixedWidth", "-> [n]; n=#2");
}

} // namespace gm
