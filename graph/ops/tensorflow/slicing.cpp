// Ops that take parts of a tensor.

#include "ops/strided_slice.h"
#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <set>

namespace gm {
namespace {

void pickAlong(OpContext& context, int output, int slot, int axis, Dim first, Dim count)
{
    if (first < 0 || !context.wantsValuesFrom(slot, output))
        return;
    std::vector<Steps> steps = stepsOf(context.shape(slot));
    steps[axis] = steps[axis].slice(first, count);
    pick(context, output, slot, std::move(steps));
}

void slice(OpContext& context)
{
    const Dim rank = OpContext::same(context.withShape(2, context.withRank(1, 1)).dim(0), context.shape(0).rank());
    if (rank < 0 || rank > kHighestRank)
        return;
    const Shape shape = context.withRank(0, static_cast<int>(rank));
    const Shape begins = context.valuesAsShape(1);
    const auto& sizes = context.input(2).values;
    Dims dims(rank, kUnknownDim);
    for (int axis = 0; sizes && axis < rank; ++axis) {
        const double size = (*sizes)[axis];
        const Dim rest = shape.dim(axis) < 0 || begins.dim(axis) < 0 ? kUnknownDim : shape.dim(axis) - begins.dim(axis);
        if (size < -1 || (size == -1 && begins.dim(axis) > shape.dim(axis) && shape.dim(axis) >= 0))
            conflictAt(2, "is asked for a negative size on axis {}", axis);
        if (!std::isnan(size))
            dims[axis] = size == -1 ? rest : toInteger(size);
    }
    context.setShape(0, Shape(dims));
    if (!context.wantsValuesFrom(0) || !begins.isFullyKnown())
        return;
    std::vector<Steps> steps = stepsOf(shape);
    for (int axis = 0; axis < rank; ++axis)
        steps[axis] = steps[axis].slice(begins.dim(axis), dims[axis]);
    pick(context, 0, 0, std::move(steps));
}

void setPieces(OpContext& context, int slot, int axis, const Dims& sizes)
{
    Dim first = 0;
    for (int output = 0; output < context.outputCount(); ++output) {
        context.setShape(output, context.shape(slot).withDim(axis, sizes[output]));
        pickAlong(context, output, slot, axis, first, sizes[output]);
        first = addDims(first, sizes[output]);
    }
}

/// The axis to split, if it is known. Otherwise all that is known of the pieces is their rank.
std::optional<int> splitAxis(OpContext& context, int valueSlot, int axisSlot)
{
    context.withRank(axisSlot, 0);
    const Shape shape = context.withRankAtLeast(valueSlot, 1);
    const std::optional<std::int64_t> axis = context.integer(axisSlot);
    if (!shape.hasRank())
        return std::nullopt;
    context.setAllShapes(Shape::ofRank(shape.rank()));
    return axis ? std::optional(OpContext::axisIn(*axis, shape.rank())) : std::nullopt;
}

void splitEvenly(OpContext& context)
{
    if (const std::optional<int> axis = splitAxis(context, 1, 0)) {
        const Dim size = OpContext::divideEvenly(context.shape(1).dim(*axis), context.outputCount());
        setPieces(context, 1, *axis, Dims(context.outputCount(), size));
    }
}

void splitBySizes(OpContext& context)
{
    const std::optional<int> axis = splitAxis(context, 0, 2);
    if (!axis)
        return;
    const std::optional<Dims> given = context.integers(1);
    if (!given)
        return setPieces(context, 0, *axis, Dims(context.outputCount(), kUnknownDim));
    Dims sizes = *given;
    if (std::ssize(sizes) != context.outputCount())
        conflictAt(1, "is given {} sizes for {} pieces", sizes.size(), context.outputCount());
    const Dim whole = context.shape(0).dim(*axis);
    const auto open = std::ranges::count(sizes, kUnknownDim);
    Dim sum = 0;
    for (const Dim size : sizes)
        sum = addDims(sum, std::max<Dim>(size, 0));
    if (open > 1 || (whole >= 0 && (open == 0 ? sum != whole : sum > whole)))
        conflict("cannot split an axis into the sizes {}", toString(Shape(sizes)));
    if (whole >= 0)
        std::ranges::replace(sizes, kUnknownDim, whole - sum);
    setPieces(context, 0, *axis, sizes);
}

void unpack(OpContext& context)
{
    const Shape& shape = context.shape(0);
    if (!shape.hasRank())
        return;
    const int axis = OpContext::axisIn(context.intAttr("axis"), shape.rank());
    if (shape.dim(axis) >= 0 && shape.dim(axis) != context.outputCount())
        conflictAt(0, "makes {} pieces of an axis of size {}", context.outputCount(), shape.dim(axis));
    context.setAllShapes(spliced(shape, axis, axis + 1));
    for (int output = 0; output < context.outputCount(); ++output)
        pickAlong(context, output, 0, axis, output, 1);
}

void gatherFrom(OpContext& context, const Shape& params, std::optional<std::int64_t> givenAxis)
{
    const Shape& indices = context.shape(1);
    if (params.rank() == 0)
        conflictAt(0, "cannot gather from a scalar");
    if (!params.hasRank() || !indices.hasRank())
        return;
    std::int64_t batchDims = context.intAttr("batch_dims");
    if (batchDims < -indices.rank() || batchDims > indices.rank())
        conflictAt(1, "has {} batch dimensions, but indices of rank {}", batchDims, indices.rank());
    batchDims += batchDims < 0 ? indices.rank() : 0;
    if (!givenAxis)
        return context.setShape(0, Shape::ofRank(params.rank() + indices.rank() - 1 - batchDims));
    const int axis = OpContext::axisIn(*givenAxis, params.rank());
    context.setShape(0, spliced(params, axis, axis + 1, indices.slice(batchDims)));
    std::optional<Dims> picked = context.wantsValuesFrom(0) ? context.integers(1) : std::nullopt;
    if (!picked || batchDims != 0 || params != context.shape(0))
        return;
    std::vector<Steps> steps = stepsOf(params);
    steps[axis] = steps[axis].listed(*std::move(picked));
    pick(context, 0, 0, std::move(steps));
}

void gatherNdFrom(OpContext& context, const Shape& params)
{
    const Shape indices = context.withRankAtLeast(1, 1);
    const Dim depth = indices.dim(-1);
    if (!params.hasRank() || depth < 0)
        return;
    if (depth > params.rank())
        conflictAt(1, "indexes {} axes of a tensor of rank {}", depth, params.rank());
    context.setShape(0, concatenate(indices.slice(0, -1), params.slice(depth)));
}

Shape variableShape(const OpContext& context)
{
    return context.input(0).contents ? context.input(0).contents->shape : Shape();
}

void dynamicPartition(OpContext& context)
{
    context.setAllShapes(concatenate(Shape::ofRank(1), shapeOfItems(context, 0, 1)));
}

/// Tensordot finds its free axes this way.
void listDifference(OpContext& context)
{
    context.withRank(0, 1);
    context.withRank(1, 1);
    context.setAllShapes(Shape::ofRank(1));
    if (!context.isFolding() && !(context.input(0).hasAllValues() && context.input(1).hasAllValues()))
        return;
    context.demand(context.takesRealNumbers());
    const Elements all(context, 0);
    const Elements others(context, 1);
    const auto keyOf = [&](const Elements& list, Dim at) {
        context.demand(!std::isnan(list[at]));
        return std::pair(list[at], list.isWhole() ? list.whole(at) : 0);
    };
    std::set<std::pair<double, Whole>> removed;
    for (Dim at = 0; at < others.size(); ++at)
        removed.insert(keyOf(others, at));
    Dims positions = indexRange(0, all.size());
    std::erase_if(positions, [&](Dim at) { return removed.contains(keyOf(all, at)); });
    context.setAllShapes(Shape::of({std::ssize(positions)}));
    context.setValues(1, sizesAsValues(positions));
    pick(context, 0, 0, {Steps{all.size(), 1}.listed(positions)});
}

void uniqueAlongAxis(OpContext& context)
{
    context.setAllShapes(Shape::ofRank(1));
    const Shape& shape = context.shape(0);
    const std::optional<std::int64_t> axis = context.shape(1).dim(0) == 0 ? 0 : context.integer(1);
    if (!shape.hasRank() || !axis)
        return context.setShape(0, rankOnly(shape));
    const int at = OpContext::axisIn(*axis, shape.rank());
    context.setShape(0, shape.withDim(at, kUnknownDim));
    context.setShape(1, Shape::of({shape.dim(at)}));
}

/// Its rule has taken the elements, unless each member of a batch has indices of its own.
void foldBatchGather(OpContext& context)
{
    const Shape& listed = context.shape(1);
    const Dim batchRank = context.intAttr("batch_dims") + (context.intAttr("batch_dims") < 0 ? listed.rank() : 0);
    if (batchRank == 0)
        return;
    const int axis = OpContext::axisIn(context.integer(2).value_or(kHighestRank), context.shape(0).rank());
    context.demand(batchRank <= axis && listed.slice(0, batchRank) == context.shape(0).slice(0, batchRank));
    const Elements indices(context, 1);
    rearrange(context, [&](Dims& index) {
        const auto own = index.begin() + axis;
        Dims inList(index.begin(), index.begin() + batchRank);
        inList.insert(inList.end(), own, own + listed.rank() - batchRank);
        const Dim taken = indices.index(positionIn(listed, inList));
        context.demand(taken >= 0 && taken < context.shape(0).dim(axis));
        index.insert(index.erase(own, own + listed.rank() - batchRank), taken);
    });
}

void foldStridedSliceGrad(OpContext& context)
{
    Results whole(context);
    const Slicing slicing = sliceOf(context, context.outputShape(), masksOf(context, Dialect::TensorFlow));
    context.demand(slicing.steps && slicing.shape == context.shape(4));
    const Elements part(context, 4);
    Cursor cursor(slicing.steps.value_or(std::vector<Steps>()));
    forEachIndex(slicing.shape, [&](Dim at, const Dims&) { whole.copy(cursor.next(), part, at); });
}

void foldWhere(OpContext& context)
{
    context.demand(context.takesRealNumbers());
    const Elements conditions(context, 0);
    Dim count = 0;
    for (Dim at = 0; at < conditions.size(); ++at)
        count += conditions[at] != 0 ? 1 : 0;
    context.setShape(0, context.outputShape().withDim(0, count));
    Results places(context);
    Dim next = 0;
    forEachIndex(context.shape(0), [&](Dim at, const Dims& index) {
        for (std::size_t axis = 0; axis < index.size() && conditions[at] != 0; ++axis)
            places.setWhole(next++, index[axis]);
    });
}

} // namespace

void addSlicingOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("StridedSlice", Slice | Foldable, Family::Reshaping,
            [](OpContext& context) { applyStridedSlice(context, masksOf(context, Dialect::TensorFlow)); });
    ops.add("StridedSliceGrad", "-> [S]; S=#0", Family::Reshaping, folds(foldStridedSliceGrad));
    ops.add("Slice", slice, Slice | Foldable, Family::Reshaping);
    ops.add("Split", splitEvenly, Split | Foldable, Family::Reshaping);
    ops.add("SplitV", splitBySizes, Split | Foldable, Family::Reshaping);
    ops.add("Unpack", unpack, Unstack | Foldable, Family::Reshaping);
    ops.add("Gather", Gather | Foldable, [](OpContext& context) { gatherFrom(context, context.shape(0), 0); });
    ops.add("GatherV2", Gather, folds(foldBatchGather), [](OpContext& context) {
        context.withRank(2, 0);
        gatherFrom(context, context.shape(0), context.integer(2));
    });
    ops.add("ResourceGather", StateRead, [](OpContext& context) {
        if (context.intAttr("batch_dims") >= 0)
            gatherFrom(context, variableShape(context), context.intAttr("batch_dims"));
    });
    ops.add("GatherNd", GatherNd, [](OpContext& context) { gatherNdFrom(context, context.shape(0)); });
    ops.add("ResourceGatherNd", StateRead, [](OpContext& context) { gatherNdFrom(context, variableShape(context)); });
    ops.add("DynamicPartition", dynamicPartition);
    ops.add("Where", ValueShaped, folds(foldWhere),
            [](OpContext& context) { context.setShape(0, Shape::of({kUnknownDim, context.shape(0).rank()})); });
    ops.add("Unique UniqueWithCounts", "[n] -> [?] [n] [?]", ValueShaped);
    ops.add("UniqueV2 UniqueWithCountsV2", uniqueAlongAxis, ValueShaped);
    ops.add("ListDiff", listDifference, Foldable);
    ops.add("LowerBound UpperBound", "[?,?] [b,n] -> [b,n]");
}

} // namespace gm
