// Ops that build one tensor from several.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

/// Each part has one run of elements for each index before the axis, whether it is concatenated or stacked.
void setJoinedValues(OpContext& context, int firstSlot, int count, int axis)
{
    if (!context.wantsValues(0))
        return;
    Results joined(context);
    if (joined.size() == 0)
        return;
    const Shape& shape = context.outputShape();
    const Dim rounds = shape.slice(0, axis).elementCount();
    const Dim inner = shape.slice(axis + 1).elementCount();
    Dim start = 0;
    for (int slot = firstSlot; slot < firstSlot + count; ++slot) {
        const Dim run = (context.op() == "Pack" ? 1 : context.shape(slot).dim(axis)) * inner;
        const Elements part(context, slot);
        for (Dim round = 0; round < rounds; ++round)
            joined.copy(start + (round * shape.dim(axis) * inner), part, round * run, run);
        start += run;
    }
}

void concat(OpContext& context, int axisSlot, int firstSlot, int count)
{
    context.withRank(axisSlot, 0);
    int rank = -1;
    for (int slot = firstSlot; slot < firstSlot + count && rank < 0; ++slot)
        rank = context.withRankAtLeast(slot, 1).rank();
    if (rank < 0)
        return;
    const std::optional<std::int64_t> givenAxis = context.integer(axisSlot);
    if (!givenAxis)
        return context.setShape(0, Shape::ofRank(rank));
    const int axis = OpContext::axisIn(*givenAxis, rank);
    Shape others = Shape::ofRank(rank);
    Dim length = 0;
    for (int slot = firstSlot; slot < firstSlot + count; ++slot) {
        const Shape shape = context.withShape(slot, others);
        others = shape.withDim(axis, kUnknownDim);
        length = addDims(length, shape.dim(axis));
    }
    context.setShape(0, others.withDim(axis, length));
    setJoinedValues(context, firstSlot, count, axis);
}

void pack(OpContext& context)
{
    Shape each;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        each = context.withShape(slot, each);
    if (!each.hasRank())
        return;
    const int axis = OpContext::axisIn(context.intAttr("axis"), each.rank() + 1);
    context.setShape(0, spliced(each, axis, axis, Shape::of({context.inputCount()})));
    setJoinedValues(context, 0, context.inputCount(), axis);
}

void setStitchedValues(OpContext& context, int count, Dim length)
{
    Results stitched(context);
    for (Dim at = 0; at < length && !context.isFolding(); ++at)
        stitched.set(at, kUnknownNumber);
    for (int part = 0; part < count; ++part) {
        const Dims indices = context.integers(part).value_or(Dims());
        const Elements data(context, count + part);
        for (Dim at = 0; at < std::ssize(indices); ++at)
            stitched.copy(indices[at], data, at);
    }
}

void dynamicStitch(OpContext& context)
{
    const int count = context.inputCount() / 2;
    Shape element;
    Dim length = 0;
    for (int part = 0; part < count; ++part) {
        element = OpContext::same(element, shapeOfItems(context, count + part, part));
        const std::optional<Dims> indices = context.integers(part);
        if (!indices)
            length = kUnknownDim;
        else if (length >= 0 && !indices->empty())
            length = std::max(length, std::ranges::max(*indices) + 1);
    }
    context.setShape(0, concatenate(Shape::of({length}), element));
    if (element.rank() == 0 && context.wantsValues(0))
        setStitchedValues(context, count, length);
}

void foldConcatOffset(OpContext& context)
{
    Dims offsets(context.shape(1).elementCount());
    const int axis = OpContext::axisIn(context.integer(0).value_or(kHighestRank), static_cast<int>(offsets.size()));
    for (int output = 0; output < context.outputCount(); ++output) {
        context.setValues(output, sizesAsValues(offsets));
        offsets[axis] = addDims(offsets[axis], Elements(context, output + 1).index(axis));
    }
}

/// Each row of the first input is an index into the first axes of the result. What meets there is added up.
void foldScatterNd(OpContext& context)
{
    const Shape& shape = context.outputShape();
    const Dim depth = context.shape(0).dim(-1);
    context.demand(context.takesRealNumbers() && context.shape(0).rank() > 1 && depth > 0 &&
                   context.shape(1) == concatenate(context.shape(0).slice(0, -1), shape.slice(depth)));
    const Dims indices = context.integers(0).value_or(Dims());
    const Elements updates(context, 1);
    const Dim inner = shape.slice(depth).elementCount();
    Results sums(context);
    for (Dim row = 0; row < std::ssize(indices) / depth; ++row) {
        const Dim place = positionIn(shape.slice(0, depth), std::span(indices).subspan(row * depth, depth));
        context.demand(place >= 0);
        for (Dim at = 0; at < inner; ++at)
            sums.add((place * inner) + at, updates, (row * inner) + at);
    }
}

} // namespace

void addJoiningOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Concat", Concat | Foldable, Family::Reshaping,
            [](OpContext& context) { concat(context, 0, 1, context.inputCount() - 1); });
    ops.add("ConcatV2", Concat | Foldable, Family::Reshaping,
            [](OpContext& context) { concat(context, context.inputCount() - 1, 0, context.inputCount() - 1); });
    ops.add("QuantizedConcat", Family::Reshaping, [](OpContext& context) {
        context.setShapes(1, std::vector(2, Shape::scalar()));
        concat(context, 0, 1, context.inputCount() / 3);
    });
    ops.add("ConcatOffset", Family::Reshaping, folds(foldConcatOffset), [](OpContext& context) {
        for (int output = 0; output < context.outputCount(); ++output)
            context.setShape(output, context.shape(output + 1));
    });
    ops.add("ParallelConcat", "-> [S]; S=shape", Family::Reshaping);
    ops.add("Pack", pack, Stack | Foldable, Family::Reshaping);
    ops.add("DynamicStitch ParallelDynamicStitch", dynamicStitch, Foldable);
    ops.add("ScatterNd", "-> [S]; S=#2", folds(foldScatterNd));
    ops.add("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax "
            "ScatterNdNonAliasingAdd",
            "[S] -> [S]");
    ops.add("TensorStridedSliceUpdate", "[S] -> [S]", Family::Reshaping);
}

} // namespace gm
