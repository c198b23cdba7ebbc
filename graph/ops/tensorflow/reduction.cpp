#include "ops/tensorflow/ops.h"

#include "base/text.h"

#include <algorithm>
#include <numeric>

namespace gm {
namespace {

/// Reductions of integers to one number, which is how graphs compute sizes.
void setReducedValue(OpContext& context)
{
    if (!context.input(0).hasAllValues() || isFloat(context.outputType(0)))
        return;
    const Numbers& values = *context.input(0).values;
    const std::string& op = context.op();
    const auto addMagnitude = [](double total, double value) { return total + std::abs(value); };
    if (op == "Sum" && std::accumulate(values.begin(), values.end(), 0.0, addMagnitude) < 0x1p53)
        context.setValues(0, {std::accumulate(values.begin(), values.end(), 0.0)});
    else if (op == "Prod" || op == "All")
        context.setValues(0, {std::accumulate(values.begin(), values.end(), 1.0, std::multiplies())});
    else if (isOneOf(op, {"Max", "Any"}) && !values.empty())
        context.setValues(0, {std::ranges::max(values)});
    else if (op == "Min" && !values.empty())
        context.setValues(0, {std::ranges::min(values)});
}

void reduce(OpContext& context)
{
    constexpr int kFirstVersionWithFlatAxes = 21;
    if (context.settings().producerVersion >= kFirstVersionWithFlatAxes)
        context.withRankAtMost(1, 1);
    const Shape& shape = context.shape(0);
    const bool keepsDims = context.boolAttr("keep_dims");
    const std::optional<Dims> axes = context.integers(1);
    if (!shape.hasRank())
        return;
    if (!axes)
        return context.setShape(0, keepsDims ? Shape::ofRank(shape.rank()) : Shape());
    std::vector<bool> isReduced(shape.rank());
    for (const Dim axis : *axes)
        isReduced[OpContext::axisIn(axis, shape.rank())] = true;
    Dims dims;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (!isReduced[axis] || keepsDims)
            dims.push_back(isReduced[axis] ? 1 : shape.dim(axis));
    }
    context.setShape(0, Shape(std::move(dims)));
    setReducedValue(context);
}

void positionOfExtreme(OpContext& context)
{
    context.withRank(1, 0);
    const Shape& shape = context.shape(0);
    const std::optional<std::int64_t> givenAxis = context.integer(1);
    if (!shape.hasRank())
        return;
    if (shape.rank() <= 1 || !givenAxis) {
        context.setShape(0, Shape::ofRank(std::max(shape.rank() - 1, 0)));
        if (shape.rank() == 1 && shape.dim(0) > 0 && context.input(0).hasAllValues()) {
            const Numbers& values = *context.input(0).values;
            const auto extreme =
                context.op() == "ArgMax" ? std::ranges::max_element(values) : std::ranges::min_element(values);
            // Which of equal values it takes is left open.
            if (std::ranges::count(values, *extreme) == 1)
                context.setValues(0, {static_cast<double>(extreme - values.begin())});
        }
        return;
    }
    const int axis = OpContext::axisIn(*givenAxis, shape.rank());
    context.setShape(0, concatenate(shape.slice(0, axis), shape.slice(axis + 1)));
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
    const Shape& ids = context.shape(1);
    if (!ids.hasRank())
        return;
    const Shape data = context.withRankAtLeast(0, ids.rank());
    OpContext::same(data.slice(0, ids.rank()), ids);
    context.setShape(0, concatenate(Shape::of({context.integer(2).value_or(kUnknownDim)}), data.slice(ids.rank())));
}

/// `segments` is a pattern that leaves the number of segments open; the input at `slot` tells it.
OpRule withSegmentCount(std::string_view segments, int slot)
{
    return [check = pattern(segments), slot](OpContext& context) {
        check(context);
        context.setShape(0, context.shape(0).withDim(0, context.integer(slot).value_or(kUnknownDim)));
    };
}

void denseBincount(OpContext& context)
{
    const Shape values = context.withRankAtMost(0, 2);
    context.setShape(
        0, (values.rank() == 0 ? Shape::ofRank(1) : values).withDim(-1, context.integer(1).value_or(kUnknownDim)));
}

} // namespace

void addReductionOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Sum EuclideanNorm", reduce).is(Reduction | Summation).in(Family::Pooling);
    ops.add("Prod Mean", reduce).is(Reduction).in(Family::Pooling);
    ops.add("Min Max All Any", reduce).is(Reduction | Extremum).in(Family::Pooling);
    ops.add("ReduceJoin", reduce);
    ops.add("ArgMax ArgMin", positionOfExtreme);
    ops.add("TopK TopKV2", topK);
    ops.add("NthElement", "[S,?] [] -> [S]");
    ops.add("L2Loss", "-> []").is(Summation);
    ops.add("SegmentSum SegmentMean SegmentProd SegmentMin SegmentMax SegmentSumV2 SegmentProdV2 SegmentMinV2 "
            "SegmentMaxV2",
            "[?,S] [?] -> [?,S]");
    ops.add("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", "[?,S] [n] [n] -> [?,S]");
    ops.add("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments "
            "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad",
            withSegmentCount("[?,S] [n] [n] [] ->", 3));
    ops.add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMin UnsortedSegmentMax UnsortedSegmentJoin",
            unsortedSegments);
    ops.add("Bincount",
            [](OpContext& context) { context.setShape(0, Shape::of({context.integer(1).value_or(kUnknownDim)})); });
    ops.add("DenseBincount", denseBincount);
    ops.add("HistogramFixedWidth",
            [](OpContext& context) { context.setShape(0, Shape::of({context.integer(2).value_or(kUnknownDim)})); });
}

} // namespace gm
