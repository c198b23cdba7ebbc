// Ops that take parts of a tensor.

#include "ops/strided_slice.h"
#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <algorithm>

namespace gm {
namespace {

void stridedSlice(OpContext& context)
{
    const auto mask = [&](std::string_view name) { return static_cast<std::uint32_t>(context.intAttr(name)); };
    applyStridedSlice(context, {mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"),
                                mask("shrink_axis_mask")});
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
    if (!context.wantsValues(0) || !begins.isFullyKnown() || Shape(dims).elementCount() == 0)
        return;
    std::vector<std::optional<Dims>> picks(rank);
    for (int axis = 0; axis < rank; ++axis)
        picks[axis] = indexRange(begins.dim(axis), dims[axis]);
    context.setValues(0, pickElements(context.input(0), picks));
}

void setPieces(OpContext& context, int slot, int axis, const Dims& sizes)
{
    Dim first = 0;
    for (int output = 0; output < context.outputCount(); ++output) {
        context.setShape(output, context.shape(slot).withDim(axis, sizes[output]));
        if (first >= 0 && context.wantsValues(output) && context.shape(slot).elementCount() > 0)
            context.setValues(output, pickAlongAxis(context.input(slot), axis, indexRange(first, sizes[output])));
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
    context.setAllShapes(concatenate(shape.slice(0, axis), shape.slice(axis + 1)));
    for (int output = 0; output < context.outputCount() && context.input(0).values; ++output)
        context.setValues(output, pickAlongAxis(context.input(0), axis, {output}));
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
    context.setShape(0,
                     concatenate(params.slice(0, axis), concatenate(indices.slice(batchDims), params.slice(axis + 1))));
    const std::optional<Dims> picked = context.integers(1);
    if (picked && batchDims == 0 && context.wantsValues(0))
        context.setValues(0, pickAlongAxis(context.input(0), axis, *picked));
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
    const Shape& partitions = context.shape(1);
    if (!partitions.hasRank())
        return;
    const Shape data = context.withRankAtLeast(0, partitions.rank());
    OpContext::same(data.slice(0, partitions.rank()), partitions);
    context.setAllShapes(concatenate(Shape::ofRank(1), data.slice(partitions.rank())));
}

/// Tensordot finds its free axes this way.
void listDifference(OpContext& context)
{
    context.withRank(0, 1);
    context.withRank(1, 1);
    context.setAllShapes(Shape::ofRank(1));
    if (!context.input(0).hasAllValues() || !context.input(1).hasAllValues())
        return;
    const Numbers& all = *context.input(0).values;
    Numbers kept;
    Numbers positions;
    for (int position = 0; position < std::ssize(all); ++position) {
        if (std::ranges::count(*context.input(1).values, all[position]) == 0) {
            kept.push_back(all[position]);
            positions.push_back(position);
        }
    }
    context.setAllShapes(Shape::of({std::ssize(kept)}));
    context.setValues(0, std::move(kept));
    context.setValues(1, std::move(positions));
}

void uniqueAlongAxis(OpContext& context)
{
    context.setAllShapes(Shape::ofRank(1));
    const Shape& shape = context.shape(0);
    const std::optional<std::int64_t> axis = context.shape(1).dim(0) == 0 ? 0 : context.integer(1);
    if (!shape.hasRank() || !axis)
        return context.setShape(0, shape.hasRank() ? Shape::ofRank(shape.rank()) : Shape());
    const int at = OpContext::axisIn(*axis, shape.rank());
    context.setShape(0, shape.withDim(at, kUnknownDim));
    context.setShape(1, Shape::of({shape.dim(at)}));
}

} // namespace

void addSlicingOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("StridedSlice", stridedSlice).is(Slice).in(Family::Reshaping);
    ops.add("StridedSliceGrad", [](OpContext& context) { context.setShape(0, context.valuesAsShape(0)); })
        .in(Family::Reshaping);
    ops.add("Slice", slice).is(Slice).in(Family::Reshaping);
    ops.add("Split", splitEvenly).is(Split).in(Family::Reshaping);
    ops.add("SplitV", splitBySizes).is(Split).in(Family::Reshaping);
    ops.add("Unpack", unpack).is(Unstack).in(Family::Reshaping);
    ops.add("Gather", [](OpContext& context) { gatherFrom(context, context.shape(0), 0); }).is(Gather);
    ops.add("GatherV2",
            [](OpContext& context) {
                context.withRank(2, 0);
                gatherFrom(context, context.shape(0), context.integer(2));
            })
        .is(Gather);
    ops.add("ResourceGather",
            [](OpContext& context) {
                if (context.intAttr("batch_dims") >= 0)
                    gatherFrom(context, variableShape(context), context.intAttr("batch_dims"));
            })
        .is(StateRead);
    ops.add("GatherNd", [](OpContext& context) { gatherNdFrom(context, context.shape(0)); }).is(GatherNd);
    ops.add("ResourceGatherNd", [](OpContext& context) { gatherNdFrom(context, variableShape(context)); })
        .is(StateRead);
    ops.add("DynamicPartition", dynamicPartition);
    ops.add("Where",
            [](OpContext& context) { context.setShape(0, Shape::of({kUnknownDim, context.shape(0).rank()})); });
    ops.add("Unique UniqueWithCounts", "[n] -> [?] [n] [?]");
    ops.add("UniqueV2 UniqueWithCountsV2", uniqueAlongAxis);
    ops.add("ListDiff", listDifference);
    ops.add("LowerBound UpperBound", "[?,?] [b,n] -> [b,n]");
}

} // namespace gm
