// Ops that build one tensor from several.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <algorithm>

namespace gm {
namespace {

void setJoinedValues(OpContext& context, int firstSlot, int count, const Shape& shape, int axis)
{
    if (!context.wantsValues(0))
        return;
    std::vector<Numbers> parts;
    for (int slot = firstSlot; slot < firstSlot + count; ++slot) {
        const bool isStacked = context.op() == "Pack";
        const Dim length = isStacked ? 1 : context.shape(slot).dim(axis);
        const auto& values = context.input(slot).values;
        parts.push_back(values ? *values : Numbers(shape.withDim(axis, length).elementCount(), kUnknownNumber));
    }
    context.setValues(0, interleave(parts, shape.elementCount() == 0 ? 0 : shape.slice(0, axis).elementCount()));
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
    const Shape shape = others.withDim(axis, length);
    context.setShape(0, shape);
    setJoinedValues(context, firstSlot, count, shape, axis);
}

void pack(OpContext& context)
{
    Shape each;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        each = context.withShape(slot, each);
    if (!each.hasRank())
        return;
    const int axis = OpContext::axisIn(context.intAttr("axis"), each.rank() + 1);
    Dims dims = each.dims();
    dims.insert(dims.begin() + axis, context.inputCount());
    const Shape shape(std::move(dims));
    context.setShape(0, shape);
    setJoinedValues(context, 0, context.inputCount(), shape, axis);
}

void setStitchedValues(OpContext& context, int count, Dim length)
{
    Numbers values(length, kUnknownNumber);
    for (int part = 0; part < count; ++part) {
        const Dims indices = context.integers(part).value_or(Dims());
        const auto& data = context.input(count + part).values;
        for (std::size_t at = 0; at < indices.size(); ++at) {
            if (indices[at] >= 0)
                values[indices[at]] = data && at < data->size() ? (*data)[at] : kUnknownNumber;
        }
    }
    context.setValues(0, std::move(values));
}

void dynamicStitch(OpContext& context)
{
    const int count = context.inputCount() / 2;
    Shape element;
    Dim length = 0;
    for (int part = 0; part < count; ++part) {
        const Shape& indexShape = context.shape(part);
        if (indexShape.hasRank()) {
            const Shape data = context.withRankAtLeast(count + part, indexShape.rank());
            OpContext::same(data.slice(0, indexShape.rank()), indexShape);
            element = OpContext::same(element, data.slice(indexShape.rank()));
        }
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

} // namespace

void addJoiningOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Concat", [](OpContext& context) { concat(context, 0, 1, context.inputCount() - 1); })
        .is(Concat)
        .in(Family::Reshaping);
    ops.add("ConcatV2",
            [](OpContext& context) { concat(context, context.inputCount() - 1, 0, context.inputCount() - 1); })
        .is(Concat)
        .in(Family::Reshaping);
    ops.add("QuantizedConcat",
            [](OpContext& context) {
                context.setShapes(1, std::vector(2, Shape::scalar()));
                concat(context, 0, 1, context.inputCount() / 3);
            })
        .in(Family::Reshaping);
    ops.add("ConcatOffset",
            [](OpContext& context) {
                for (int output = 0; output < context.outputCount(); ++output)
                    context.setShape(output, context.shape(output + 1));
            })
        .in(Family::Reshaping);
    ops.add("ParallelConcat", [](OpContext& context) { context.setShape(0, context.shapeAttr("shape")); })
        .in(Family::Reshaping);
    ops.add("Pack", pack).is(Stack).in(Family::Reshaping);
    ops.add("DynamicStitch ParallelDynamicStitch", dynamicStitch);
    ops.add("ScatterNd", [](OpContext& context) { context.setShape(0, context.valuesAsShape(2)); });
    ops.add("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax "
            "ScatterNdNonAliasingAdd",
            "[S] -> [S]");
    ops.add("TensorStridedSliceUpdate", "[S] -> [S]").in(Family::Reshaping);
}

} // namespace gm
