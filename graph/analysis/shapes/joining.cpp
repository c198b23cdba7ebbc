// Ops that build one tensor from several.

#include "analysis/shapes/rules.h"
#include "analysis/shapes/values.h"

#include <algorithm>

namespace gm {
namespace {

void setJoinedValues(ShapeContext& context, int firstSlot, int count, const Shape& shape, int axis)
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

void concat(ShapeContext& context, int axisSlot, int firstSlot, int count)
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
    const int axis = ShapeContext::axisIn(*givenAxis, rank);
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

void pack(ShapeContext& context)
{
    Shape each;
    for (int slot = 0; slot < context.inputCount(); ++slot)
        each = context.withShape(slot, each);
    if (!each.hasRank())
        return;
    const int axis = ShapeContext::axisIn(context.intAttr("axis"), each.rank() + 1);
    Dims dims = each.dims();
    dims.insert(dims.begin() + axis, context.inputCount());
    const Shape shape(std::move(dims));
    context.setShape(0, shape);
    setJoinedValues(context, 0, context.inputCount(), shape, axis);
}

void setStitchedValues(ShapeContext& context, int count, Dim length)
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

void dynamicStitch(ShapeContext& context)
{
    const int count = context.inputCount() / 2;
    Shape element;
    Dim length = 0;
    for (int part = 0; part < count; ++part) {
        const Shape& indexShape = context.shape(part);
        if (indexShape.hasRank()) {
            const Shape data = context.withRankAtLeast(count + part, indexShape.rank());
            ShapeContext::same(data.slice(0, indexShape.rank()), indexShape);
            element = ShapeContext::same(element, data.slice(indexShape.rank()));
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

void addJoiningRules(ShapeRules& rules)
{
    rules.add("Concat", [](ShapeContext& context) { concat(context, 0, 1, context.inputCount() - 1); });
    rules.add("ConcatV2",
              [](ShapeContext& context) { concat(context, context.inputCount() - 1, 0, context.inputCount() - 1); });
    rules.add("QuantizedConcat", [](ShapeContext& context) {
        context.setShapes(1, std::vector(2, Shape::scalar()));
        concat(context, 0, 1, context.inputCount() / 3);
    });
    rules.add("ConcatOffset", [](ShapeContext& context) {
        for (int output = 0; output < context.outputCount(); ++output)
            context.setShape(output, context.shape(output + 1));
    });
    rules.add("ParallelConcat", [](ShapeContext& context) { context.setShape(0, context.shapeAttr("shape")); });
    rules.add("Pack", pack);
    rules.add("DynamicStitch ParallelDynamicStitch", dynamicStitch);
    rules.add("ScatterNd", [](ShapeContext& context) { context.setShape(0, context.valuesAsShape(2)); });
    rules.add("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax "
              "ScatterNdNonAliasingAdd TensorStridedSliceUpdate",
              "[S] -> [S]");
}

} // namespace gm
