// Layers that move elements about. Most are a TensorFlow op with its arguments elsewhere.

#include "ops/ir/layers.h"

#include "base/text.h"
#include "model/layer.h"
#include "ops/strided_slice.h"
#include "ops/values.h"

namespace gm {
namespace {

void reshape(OpContext& context)
{
    TensorFacts sizes = context.input(1);
    Numbers values = sizes.values ? *sizes.values : Numbers();
    for (int axis = 0; flagOf(context, "special_zero") && axis < std::ssize(values); ++axis) {
        if (values[axis] == 0)
            values[axis] = sizesAsValues({context.shape(0).dim(axis)}).front();
    }
    if (sizes.values)
        sizes = {sizes.dtype, Shape::of({std::ssize(values)}), std::make_shared<const Numbers>(std::move(values))};
    applyAs(context, "Reshape", {context.input(0), sizes});
}

void squeeze(OpContext& context)
{
    const Shape& shape = context.shape(0);
    const std::optional<Dims> axes = context.inputCount() > 1 ? context.integers(1) : Dims();
    if (!axes || !shape.hasRank())
        return;
    // Unlike TensorFlow, the runtime passes over an axis whose size is not 1.
    std::vector<Attr> squeezed;
    for (const Dim axis : *axes) {
        const Dim size = shape.dim(OpContext::axisIn(axis, std::max(shape.rank(), 1)));
        if (size < 0 && shape.rank() > 0 && flagOf(context, "allow_axis_skip"))
            return;
        // Only the port still tells whether the bounds of the size allow a 1.
        const bool mayBeOne = !context.settings().hasBoundedSizes ||
                              layer::declaredShape(context.node(), layer::kOutputs, 0).rank() != shape.rank();
        if ((size == 1 || (size < 0 && mayBeOne)) && shape.rank() > 0)
            squeezed.push_back(Attr::ofInt(axis));
    }
    if (squeezed.empty() && !axes->empty())
        return context.forward(0, 0);
    applyAs(context, "Squeeze", {context.input(0)}, {{"squeeze_dims", Attr::ofList(std::move(squeezed))}});
}

void unsqueeze(OpContext& context)
{
    std::optional<Dims> axes = context.integers(1);
    if (!axes || !context.shape(0).hasRank())
        return;
    Dims dims = context.shape(0).dims();
    std::ranges::sort(*axes);
    axes->erase(std::ranges::unique(*axes).begin(), axes->end());
    for (Dim& axis : *axes)
        axis = OpContext::axisIn(axis, static_cast<int>(dims.size() + axes->size()));
    std::ranges::sort(*axes);
    for (const Dim axis : *axes)
        dims.insert(dims.begin() + std::min(axis, std::ssize(dims)), 1);
    context.setShape(0, Shape(std::move(dims)));
    context.keepValues(0, 0);
}

void concat(OpContext& context)
{
    std::vector<TensorFacts> inputs = inputsOf(context);
    inputs.push_back(factsOf({integerOf(context, "axis")}, true));
    applyAs(context, "ConcatV2", inputs);
}

void transpose(OpContext& context)
{
    const int rank = std::max(context.shape(0).rank(), 0);
    applyAs(
        context, "Transpose",
        {context.input(0), context.shape(1).dim(0) == 0 ? factsOf(indexRange(rank - 1, rank, -1)) : context.input(1)});
}

/// Going backwards, TensorFlow takes nothing from before the first element, and the runtime takes that element.
TensorFacts startsWithinAxes(TensorFacts starts, const TensorFacts& steps, const Dims& sizes)
{
    Numbers values = starts.values && steps.values ? *starts.values : Numbers();
    for (std::size_t at = 0; at < values.size() && at < std::min(sizes.size(), steps.values->size()); ++at) {
        if ((*steps.values)[at] < 0 && sizes[at] > 0 && values[at] < static_cast<double>(-sizes[at]))
            values[at] = 0;
    }
    if (!values.empty())
        starts.values = std::make_shared<const Numbers>(std::move(values));
    return starts;
}

void stridedSlice(OpContext& context)
{
    const SliceMasks masks = masksOf(context, Dialect::OpenVino);
    std::vector<TensorFacts> inputs = inputsOf(context);
    if (Numbers steps = inputs.size() > 3 && inputs[3].values ? *inputs[3].values : Numbers(); !steps.empty()) {
        // The stride of a single index does not count.
        for (std::size_t at = 0; at < std::min<std::size_t>(steps.size(), 63); ++at)
            steps[at] = (masks.shrink >> at & 1U) != 0 ? 1 : steps[at];
        inputs[3].values = std::make_shared<const Numbers>(std::move(steps));
        if ((masks.ellipsis | masks.newAxis | masks.shrink) == 0)
            inputs[1] = startsWithinAxes(inputs[1], inputs[3], context.shape(0).dims());
    }
    applyWith(context, inputs, context.node(), [&](OpContext& inner) { applyStridedSlice(inner, masks); });
    // With both bits set, the runtime takes index 0, where TensorFlow takes the given one.
    if ((masks.begin & masks.shrink) != 0)
        context.setFacts(0, {.shape = context.outputShape()});
}

void slice(OpContext& context)
{
    const int rank = context.shape(0).rank();
    const std::optional<Dims> axes = context.inputCount() > 4
                                         ? context.integers(4)
                                         : indexRange(0, std::min<Dim>(context.shape(1).dim(0), kHighestRank));
    if (rank < 0 || !axes || axes->empty() || rank > 31)
        return context.setShape(0, rankOnly(context.shape(0)));
    std::vector<TensorFacts> inputs{context.input(0)};
    std::int64_t whole = (std::int64_t{1} << rank) - 1;
    for (int slot = 1; slot <= 3; ++slot) {
        Numbers bounds(rank, 1);
        const auto& given = context.input(slot).values;
        for (std::size_t nth = 0; nth < axes->size(); ++nth) {
            const int axis = OpContext::axisIn((*axes)[nth], rank);
            bounds[axis] = given && nth < given->size() ? (*given)[nth] : kUnknownNumber;
            whole &= ~(std::int64_t{1} << axis);
        }
        inputs.push_back({DType::Int64, Shape::of({rank}), std::make_shared<const Numbers>(std::move(bounds))});
    }
    inputs[1] = startsWithinAxes(inputs[1], inputs[3], context.shape(0).dims());
    applyAs(context, "StridedSlice", inputs, {{"begin_mask", Attr::ofInt(whole)}, {"end_mask", Attr::ofInt(whole)}});
}

void broadcastTo(OpContext& context)
{
    const Shape target = context.valuesAsShape(1);
    const bool goesBothWays = lowered(layer::textOf(context.attr("mode"))) == "bidirectional";
    if (goesBothWays || context.inputCount() > 2)
        context.setShape(0, goesBothWays ? broadcast(context.shape(0), target) : target);
    else
        applyAs(context, "BroadcastTo", {context.input(0), context.input(1)});
}

void tile(OpContext& context)
{
    const Dims counts = mapped(context.integers(1).value_or(Dims()), [](Dim count) { return std::max<Dim>(count, 0); });
    const Shape repeats = counts.empty() ? context.valuesAsShape(1) : Shape(counts);
    const Shape& shape = context.shape(0);
    if (!repeats.hasRank() || !shape.hasRank())
        return;
    Dims dims;
    for (int axis = -std::max(repeats.rank(), shape.rank()); axis < 0; ++axis)
        dims.push_back(
            multiplyDims(-axis > shape.rank() ? 1 : shape.dim(axis), -axis > repeats.rank() ? 1 : repeats.dim(axis)));
    context.setShape(0, Shape(std::move(dims)));
}

void setPaddedValues(OpContext& context, Dim before)
{
    const auto& inner = context.input(0).values;
    if (!inner || lowered(layer::textOf(context.attr("pad_mode"))) != "constant")
        return;
    const double filler = context.inputCount() > 3 ? context.input(3).singleValue().value_or(kUnknownNumber) : 0;
    Numbers values(context.outputShape().dim(0));
    for (Dim at = 0; at < std::ssize(values); ++at)
        values[at] = at >= before && at - before < std::ssize(*inner) ? (*inner)[at - before] : filler;
    context.setValues(0, values);
}

void pad(OpContext& context)
{
    const std::optional<Dims> before = context.integers(1);
    const std::optional<Dims> after = context.integers(2);
    Shape shape = context.shape(0);
    context.withShape(2, context.withShape(1, Shape::of({shape.rank()})));
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const bool isKnown =
            before && after && axis < std::min(std::ssize(*before), std::ssize(*after)) && shape.dim(axis) >= 0;
        shape = shape.withDim(axis, isKnown ? toInteger(static_cast<double>(shape.dim(axis)) +
                                                        static_cast<double>((*before)[axis]) +
                                                        static_cast<double>((*after)[axis]))
                                            : kUnknownDim);
    }
    context.setShape(0, shape);
    if (shape.rank() == 1 && before && context.wantsValues(0))
        setPaddedValues(context, before->front());
}

void eye(OpContext& context)
{
    const Shape matrix = Shape::of({context.size(0), context.size(1)});
    context.setShape(0, context.inputCount() > 3 ? concatenate(context.valuesAsShape(3), matrix) : matrix);
}

void range(OpContext& context)
{
    context.setShape(0, Shape::ofRank(1));
    const bool isWhole = isInteger(context.outputType(0));
    const auto bound = [&](int slot) {
        const double value = context.input(slot).singleValue().value_or(kUnknownNumber);
        return isWhole ? std::trunc(value) : value;
    };
    const double steps = (bound(1) - bound(0)) / bound(2);
    if (bound(2) == 0 && layer::opsetOf(context.node()) < 4)
        conflictAt(2, "is given a step of 0");
    if (!std::isfinite(steps))
        return;
    const Dim count = toInteger(std::max(std::ceil(steps), 0.0));
    context.setShape(0, Shape::of({count}));
    if (isWhole && context.wantsValues(0)) {
        const Dims values = indexRange(toInteger(bound(0)), count, toInteger(bound(2)));
        context.setValues(0, Numbers(values.begin(), values.end()));
    }
}

} // namespace

void addLayerArrayOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Reshape", reshape, Reshape, Family::Reshaping);
    ops.add("Squeeze", squeeze, Reshape, Family::Reshaping);
    ops.add("Unsqueeze", unsqueeze, Reshape, Family::Reshaping);
    ops.add("Concat", concat, Concat, Family::Reshaping);
    ops.add("Transpose", transpose, Transpose, Family::Reshaping);
    ops.add("StridedSlice", stridedSlice, Slice, Family::Reshaping);
    ops.add("Slice", slice, Slice, Family::Reshaping);
    ops.add("Broadcast", broadcastTo, Repeat);
    ops.add("Tile", tile, Repeat, Family::Reshaping);
    ops.add("Pad", pad, Pad, Family::Reshaping);
    ops.add("TopK", TopK, [](OpContext& context) {
        context.setAllShapes(context.shape(0).withDim(integerOf(context, "axis"), context.size(1)));
    });
    ops.add("Range", range);
    ops.add("Split", Split, Family::Reshaping,
            [](OpContext& context) { applyAs(context, "Split", {asScalar(context.input(1)), context.input(0)}); });
    ops.add("VariadicSplit", Split, Family::Reshaping, [](OpContext& context) {
        applyAs(context, "SplitV", {context.input(0), context.input(2), asScalar(context.input(1))});
    });
    ops.add("Reverse", "[S] -> [S]", Reverse);
    ops.add("Roll ShuffleChannels", "[S] -> [S]");
    ops.add("SliceScatter", "[S] -> [S]", Family::Reshaping);
    ops.add("ReverseSequence", Reverse, [](OpContext& context) {
        applyAs(context, "ReverseSequence", inputsOf(context),
                {{"batch_dim", Attr::ofInt(integerOf(context, "batch_axis"))},
                 {"seq_dim", Attr::ofInt(integerOf(context, "seq_axis", 1))}});
    });
    ops.add("Eye", eye);
    ops.add("OneHot", [](OpContext& context) {
        if (const Dim axis = integerOf(context, "axis", -1); axis >= -1)
            applyAs(context, "OneHot", {context.input(0), asScalar(context.input(1))}, {{"axis", Attr::ofInt(axis)}});
    });
    ops.add("NonZero", ValueShaped, [](OpContext& context) {
        context.setShape(0, Shape::of({context.shape(0).rank() == 0 ? 1 : context.shape(0).rank(), kUnknownDim}));
    });
}

} // namespace gm
