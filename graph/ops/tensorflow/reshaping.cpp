// Ops that rearrange, repeat or pad the elements of one tensor.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <array>

namespace gm {
namespace {

void setReshaped(OpContext& context, Shape shape)
{
    context.setShape(0, std::move(shape));
    context.keepValues(0, 0);
}

void reshape(OpContext& context)
{
    context.setAllShapes(Shape::scalar());
    Shape shape = context.valuesAsShape(1);
    const Dim count = context.shape(0).elementCount();
    const auto unknowns = std::ranges::count(shape.dims(), kUnknownDim);
    if (shape.hasRank() && count >= 0 && unknowns <= 1) {
        const auto open = std::ranges::find(shape.dims(), kUnknownDim) - shape.dims().begin();
        const Dim known = shape.withDim(open, 1).elementCount();
        if (unknowns == 0 ? known != count : known > 0 && count % known != 0)
            conflict("cannot give {} elements the shape {}", count, toString(shape));
        if (known > 0)
            shape = shape.withDim(open, count / known);
    }
    setReshaped(context, std::move(shape));
}

void expandDims(OpContext& context)
{
    if (context.shape(1).elementCount() > 1)
        conflictAt(1, "needs a single axis");
    const std::optional<std::int64_t> axis = context.integer(1);
    const Shape& shape = context.shape(0);
    if (!axis || !shape.hasRank())
        return context.setShape(0, concatenate(rankOnly(shape), Shape::ofRank(1)));
    const int at = OpContext::axisIn(*axis, shape.rank() + 1);
    setReshaped(context, spliced(shape, at, at, Shape::of({1})));
}

void squeeze(OpContext& context)
{
    const Shape& shape = context.shape(0);
    if (!shape.hasRank())
        return;
    Dims axes = context.intsAttr("squeeze_dims");
    for (Dim& axis : axes)
        axis = OpContext::axisIn(axis, shape.rank());
    if (axes.empty() && !shape.isFullyKnown())
        return;
    Dims dims;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const bool isListed = contains(axes, axis);
        if (isListed && shape.dim(axis) != 1 && shape.dim(axis) != kUnknownDim)
            conflictAt(0, "cannot squeeze axis {}, whose size is {}", axis, shape.dim(axis));
        if (!isListed && (!axes.empty() || shape.dim(axis) != 1))
            dims.push_back(shape.dim(axis));
    }
    setReshaped(context, Shape(std::move(dims)));
}

/// The rank that input 0 must have, given a list with one entry per axis.
Shape withOneAxisPerEntry(const OpContext& context, Dim entries)
{
    if (entries > kHighestRank)
        conflictAt(1, "is asked for {} dimensions", entries);
    return entries < 0 ? context.shape(0) : context.withRank(0, static_cast<int>(entries));
}

void transpose(OpContext& context)
{
    if (context.shape(0).rank() == 0 || context.shape(0).rank() == 1)
        return setReshaped(context, context.shape(0));
    const Shape shape = withOneAxisPerEntry(context, context.withRank(1, 1).dim(0));
    std::optional<Dims> permutation = context.integers(1);
    if (!permutation || !shape.hasRank())
        return context.setShape(0, rankOnly(shape));
    for (Dim& axis : *permutation)
        axis = OpContext::axisIn(axis, shape.rank());
    context.setShape(0, Shape(mapped(*permutation, [&](Dim axis) { return shape.dim(axis); })));
    if (!context.wantsValuesFrom(0) || !std::ranges::is_permutation(*permutation, indexRange(0, shape.rank())))
        return;
    const std::vector<Steps> own = stepsOf(shape);
    pick(context, 0, 0, mapped(*permutation, [&](Dim axis) { return own[axis]; }));
}

void tile(OpContext& context)
{
    const Shape multiples = context.valuesAsShape(1);
    const Shape shape = withOneAxisPerEntry(context, multiples.rank());
    if (!shape.hasRank())
        return;
    Dims dims;
    for (int axis = 0; axis < shape.rank(); ++axis)
        dims.push_back(multiplyDims(shape.dim(axis), multiples.dim(axis)));
    context.setShape(0, Shape(dims));
    if (!context.wantsValuesFrom(0))
        return;
    std::vector<Steps> steps;
    for (const Steps& axis : stepsOf(shape))
        steps.insert(steps.end(), {{.count = multiples.dim(std::ssize(steps) / 2)}, axis});
    pick(context, 0, 0, std::move(steps));
}

void broadcastTo(OpContext& context)
{
    context.withRank(1, 1);
    Shape shape = context.valuesAsShape(1);
    if (!shape.hasRank())
        return;
    const Shape from = context.withRankAtMost(0, shape.rank());
    for (int axis = -from.rank(); axis < 0; ++axis) {
        if (from.dim(axis) != 1)
            shape = shape.withDim(axis, OpContext::same(from.dim(axis), shape.dim(axis)));
    }
    context.setShape(0, shape);
    if (context.wantsValuesFrom(0))
        pick(context, 0, 0, stepsOf(from, shape));
}

void broadcastArgs(OpContext& context)
{
    context.withRank(0, 1);
    context.withRank(1, 1);
    context.setSizes(0, broadcast(context.valuesAsShape(0), context.valuesAsShape(1)));
}

/// The axes over which each operand's gradient is summed.
void broadcastGradientArgs(OpContext& context)
{
    context.withRank(0, 1);
    context.withRank(1, 1);
    context.setAllShapes(Shape::ofRank(1));
    if (!context.input(0).hasAllValues() || !context.input(1).hasAllValues())
        return;
    const std::array shapes{context.valuesAsShape(0), context.valuesAsShape(1)};
    if (!shapes[0].isFullyKnown() || !shapes[1].isFullyKnown())
        return;
    const int rank = std::max(shapes[0].rank(), shapes[1].rank());
    for (int output = 0; output < 2; ++output) {
        Numbers axes;
        for (int axis = 0; axis < rank && shapes[0] != shapes[1]; ++axis) {
            if (rank - axis > shapes[output].rank() || shapes[output].dim(axis - rank) == 1)
                axes.push_back(axis);
        }
        context.setShape(output, Shape::of({std::ssize(axes)}));
        context.setValues(output, axes);
    }
}

/// The elements added to each axis by the [n,2] list at `slot`.
Dims paddingPerAxis(const OpContext& context, int slot, int axes)
{
    context.withShape(slot, Shape::of({axes, 2}));
    Dims sums(axes, kUnknownDim);
    const auto& values = context.input(slot).values;
    for (std::size_t axis = 0; values && axis < sums.size(); ++axis) {
        const double before = (*values)[2 * axis];
        const double after = (*values)[(2 * axis) + 1];
        if (before < 0 || after < 0)
            conflictAt(slot, "is given a negative padding");
        if (!std::isnan(before + after))
            sums[axis] = toInteger(before + after);
    }
    return sums;
}

Dim subtractDims(Dim size, Dim removed)
{
    if (size >= 0 && removed > size)
        conflict("cannot take {} from the size {}", removed, size);
    return size < 0 || removed < 0 ? kUnknownDim : size - removed;
}

void pad(OpContext& context)
{
    const Shape shape = withOneAxisPerEntry(context, context.withShape(1, Shape::of({kUnknownDim, 2})).dim(0));
    if (!shape.hasRank())
        return;
    Dims dims = paddingPerAxis(context, 1, shape.rank());
    const auto combine = context.op() == "MirrorPadGrad" ? subtractDims : addDims;
    for (int axis = 0; axis < shape.rank(); ++axis)
        dims[axis] = combine(shape.dim(axis), dims[axis]);
    context.setShape(0, Shape(std::move(dims)));
}

void moveBetweenSpaceAndBatch(OpContext& context)
{
    const bool hasBlockInput = context.op().ends_with("ND");
    const Dim side = context.intAttr("block_size");
    const Shape block = hasBlockInput ? context.valuesAsShape(1) : Shape::of({side, side});
    if (!block.hasRank())
        return;
    Shape shape = hasBlockInput ? context.withRankAtLeast(0, block.rank() + 1) : context.withRank(0, 4);
    const Dims margins = paddingPerAxis(context, hasBlockInput ? 2 : 1, block.rank());
    const bool toBatch = context.op().starts_with("Space");
    for (int axis = 0; axis < block.rank(); ++axis) {
        const Dim size = shape.dim(axis + 1);
        shape = shape.withDim(axis + 1, toBatch ? OpContext::divideEvenly(addDims(size, margins[axis]), block.dim(axis))
                                                : subtractDims(multiplyDims(size, block.dim(axis)), margins[axis]));
    }
    const auto scale = toBatch ? multiplyDims : OpContext::divideEvenly;
    context.setShape(0, shape.withDim(0, scale(shape.dim(0), block.elementCount())));
}

void moveBetweenSpaceAndDepth(OpContext& context)
{
    const std::string_view format = context.stringAttr("data_format");
    if (format == "NCHW_VECT_C")
        return;
    Shape shape = context.withRank(0, 4);
    const Dim side = context.intAttr("block_size");
    const bool toDepth = context.op() == "SpaceToDepth";
    const int depthAxis = format == "NCHW" ? 1 : 3;
    for (int axis = 1; axis < 4; ++axis) {
        const Dim factor = axis == depthAxis ? multiplyDims(side, side) : side;
        const auto scale = toDepth == (axis == depthAxis) ? multiplyDims : OpContext::divideEvenly;
        shape = shape.withDim(axis, scale(shape.dim(axis), factor));
    }
    context.setShape(0, shape);
}

void reverse(OpContext& context)
{
    context.withRank(1, 1);
    const Shape& shape = context.shape(0);
    context.setShape(0, shape);
    const std::optional<Dims> axes = context.integers(1);
    if (!axes || !shape.hasRank())
        return;
    std::vector<Steps> steps = stepsOf(shape);
    for (const Dim listed : *axes) {
        Steps& axis = steps[OpContext::axisIn(listed, shape.rank())];
        context.demand(axis.stride >= 0);
        axis = {axis.count, -std::abs(axis.stride), (axis.count - 1) * std::abs(axis.stride)};
    }
    pick(context, 0, 0, std::move(steps));
}

void reverseSequence(OpContext& context)
{
    const Dim batch = context.withRank(1, 1).dim(0);
    const Shape& shape = context.shape(0);
    if (!shape.hasRank())
        return;
    OpContext::axisIn(context.intAttr("seq_dim"), shape.rank());
    const int axis = OpContext::axisIn(context.intAttr("batch_dim"), shape.rank());
    context.setShape(0, shape.withDim(axis, OpContext::same(shape.dim(axis), batch)));
}

void invertPermutation(OpContext& context)
{
    context.setShape(0, context.withRank(0, 1));
    const std::optional<Dims> permutation = context.integers(0);
    if (!permutation)
        return;
    Numbers inverse(permutation->size(), kUnknownNumber);
    for (int position = 0; position < std::ssize(inverse); ++position) {
        if (const Dim target = (*permutation)[position]; target >= 0 && target < std::ssize(inverse))
            inverse[target] = position;
    }
    context.setValues(0, inverse);
}

void foldPad(OpContext& context)
{
    const Elements margins(context, 1);
    context.demand(context.shape(2).rank() <= 0);
    Results padded(context);
    const std::string_view mode = context.stringAttr("mode");
    const Dim repeatsEdge = mode == "SYMMETRIC" ? 1 : 0;
    std::vector<Steps> steps = stepsOf(context.shape(0));
    for (Dim axis = 0; axis < std::ssize(steps); ++axis) {
        const Dim size = steps[axis].count;
        Dims indices = indexRange(-margins.index(2 * axis), context.outputShape().dim(axis));
        for (Dim& index : indices) {
            if (!mode.empty() && (index < 0 || index >= size))
                index = index < 0 ? -index - repeatsEdge : (2 * (size - 1)) + repeatsEdge - index;
        }
        steps[axis] = steps[axis].listed(std::move(indices));
    }
    const Elements inner(context, 0);
    const Elements filler(context, context.inputCount() > 2 ? 2 : 0);
    Cursor cursor(std::move(steps));
    for (Dim at = 0, count = context.outputShape().elementCount(); at < count; ++at) {
        if (const Dim from = cursor.next(); from >= 0 || !mode.empty())
            padded.copy(at, inner, from);
        else if (context.inputCount() > 2)
            padded.copy(at, filler, 0);
    }
}

/// The batch of the smaller images counts the place in the block first, and then the image.
void foldSpaceAndBatch(OpContext& context)
{
    const bool toBatch = context.op().starts_with("Space");
    const Shape& whole = toBatch ? context.shape(0) : context.outputShape();
    const Dims block = context.integers(1).value_or(Dims());
    const Elements source(context, 0);
    const Elements margins(context, 2);
    Results results(context);
    Dims index;
    forEachIndex(toBatch ? context.outputShape() : context.shape(0), [&](Dim inBatch, const Dims& own) {
        index = own;
        Dim place = index[0] / whole.dim(0);
        index[0] %= whole.dim(0);
        for (Dim axis = std::ssize(block) - 1; axis >= 0; place /= block[axis--])
            index[axis + 1] = (index[axis + 1] * block[axis]) + (place % block[axis]) - margins.index(2 * axis);
        if (const Dim inWhole = positionIn(whole, index); inWhole >= 0)
            results.copy(toBatch ? inBatch : inWhole, source, toBatch ? inWhole : inBatch);
    });
}

void foldReverseSequence(OpContext& context)
{
    const int time = OpContext::axisIn(context.intAttr("seq_dim"), context.shape(0).rank());
    const int batch = OpContext::axisIn(context.intAttr("batch_dim"), context.shape(0).rank());
    const Elements lengths(context, 1);
    rearrange(context, [&](Dims& index) {
        const Dim length = lengths.index(index[batch]);
        context.demand(time != batch && length >= 0 && length <= context.shape(0).dim(time));
        index[time] = index[time] < length ? length - 1 - index[time] : index[time];
    });
}

} // namespace

void addReshapingOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Reshape", reshape, Reshape | Foldable, Family::Reshaping);
    ops.add("QuantizedReshape", reshape, Family::Reshaping);
    ops.add("EnsureShape", PassThrough | Foldable,
            [](OpContext& context) { setReshaped(context, context.withShape(0, context.shapeAttr("shape"))); });
    ops.add("ExpandDims", expandDims, Reshape | Foldable, Family::Reshaping);
    ops.add("Squeeze", squeeze, Reshape | Foldable, Family::Reshaping);
    ops.add("Transpose", transpose, Transpose | Foldable, Family::Reshaping);
    ops.add("ConjugateTranspose", transpose, Family::Reshaping);
    ops.add("Tile", tile, Repeat | Foldable, Family::Reshaping);
    ops.add("BroadcastTo", broadcastTo, Repeat | Foldable);
    ops.add("BroadcastArgs", broadcastArgs, Foldable);
    ops.add("BroadcastGradientArgs", broadcastGradientArgs, Foldable);
    ops.add("Pad PadV2 MirrorPad", pad, Pad, Family::Reshaping, folds(foldPad));
    ops.add("MirrorPadGrad", pad);
    ops.add("SpaceToBatch BatchToSpace", moveBetweenSpaceAndBatch, Family::Reshaping);
    ops.add("SpaceToBatchND BatchToSpaceND", moveBetweenSpaceAndBatch, Family::Reshaping, folds(foldSpaceAndBatch));
    ops.add("SpaceToDepth DepthToSpace", moveBetweenSpaceAndDepth, Family::Reshaping);
    ops.add("ReverseV2", reverse, Reverse | Foldable, Family::Reshaping);
    ops.add("Reverse", "[S] [?] -> [S]", Reverse);
    ops.add("ReverseSequence", reverseSequence, Reverse, folds(foldReverseSequence));
    ops.add("InvertPermutation", invertPermutation, Foldable);
    ops.add("DataFormatDimMap DataFormatVecPermute", "[S] -> [S]");
}

} // namespace gm
