// Convolution, pooling, resizing and detection, all with channels first.

#include "analysis/layers/layer_rules.h"

#include "base/text.h"
#include "model/layer.h"

namespace gm {
namespace {

Dim entryOf(const ShapeContext& context, std::string_view name, int nth, Dim fallback)
{
    const Dims values = integersOf(context, name);
    return nth < std::ssize(values) ? std::clamp<Dim>(values[nth], -INT32_MAX, INT32_MAX) : fallback;
}

/// The sizes behind batch and channels.
Shape slide(const ShapeContext& context, const Shape& window, bool isTransposed = false)
{
    const std::string padding = layer::textOf(context.attr("auto_pad"));
    const bool roundsUp = layer::textOf(context.attr("rounding_type")).starts_with("ceil");
    Dims sizes;
    for (int nth = 0; nth < window.rank(); ++nth) {
        const Dim size = context.shape(0).dim(nth + 2);
        const Dim stride = entryOf(context, "strides", nth, 1);
        const Dim reach = addDims(multiplyDims(window.dim(nth) - 1, entryOf(context, "dilations", nth, 1)), 1);
        const Dim pads =
            padding == "valid" ? 0 : entryOf(context, "pads_begin", nth, 0) + entryOf(context, "pads_end", nth, 0);
        if (stride <= 0)
            conflict("has a stride below 1");
        if (size < 0 || size > INT32_MAX || reach < 0 || reach > INT32_MAX)
            sizes.push_back(kUnknownDim);
        else if (isTransposed)
            sizes.push_back((stride * (size - 1)) + reach - (padding.starts_with("same") ? 0 : pads) +
                            entryOf(context, "output_padding", nth, 0));
        else if (padding.starts_with("same"))
            sizes.push_back((size + stride - 1) / stride);
        else if (size + pads < reach)
            conflictAt(0, "cannot fit a window of {} into an axis of size {}", reach, size + pads);
        else
            sizes.push_back(((size + pads - reach + (roundsUp ? stride - 1 : 0)) / stride) + 1);
    }
    return window.hasRank() ? Shape(std::move(sizes)) : Shape();
}

void convolution(ShapeContext& context)
{
    const int groupAxes = context.op().starts_with("Group") ? 1 : 0;
    const bool isTransposed = context.op().ends_with("Data");
    const Shape filter = context.withRankAtLeast(1, 3 + groupAxes);
    if (!filter.hasRank())
        return;
    const Shape input = context.withRank(0, filter.rank() - groupAxes);
    const Dim groups = groupAxes == 1 ? filter.dim(0) : 1;
    const Dim taken = multiplyDims(groups, filter.dim(groupAxes + (isTransposed ? 0 : 1)));
    if (taken >= 0 && input.dim(1) >= 0 && taken != input.dim(1))
        conflict("has a filter for {} channels, but an input with {}", taken, input.dim(1));
    const Shape sizes = context.inputCount() > 2 && isTransposed
                            ? context.valuesAsShape(2)
                            : slide(context, filter.slice(groupAxes + 2), isTransposed);
    context.setShape(
        0, concatenate(Shape::of({input.dim(0), multiplyDims(groups, filter.dim(groupAxes + (isTransposed ? 1 : 0)))}),
                       sizes));
}

void pool(ShapeContext& context)
{
    const Shape window(integersOf(context, "kernel"));
    context.setAllShapes(concatenate(context.withRank(0, window.rank() + 2).slice(0, 2), slide(context, window)));
}

void interpolate(ShapeContext& context)
{
    Shape shape = context.shape(0);
    if (!shape.hasRank())
        return;
    const int opset = opsetOf(context.node());
    const bool byScales = layer::textOf(context.attr("shape_calculation_mode")) == "scales";
    const int axesSlot = opset >= 11 ? 2 : 3;
    std::optional<Dims> axes = opset < 4 ? integersOf(context, "axes") : context.integers(axesSlot);
    for (int axis = 0; opset >= 4 && axesSlot >= context.inputCount() && axis < shape.rank(); ++axis)
        (axes ? *axes : axes.emplace()).push_back(axis);
    if (!axes)
        return context.setShape(0, Shape::ofRank(shape.rank()));
    const Shape sizes = byScales ? Shape() : context.valuesAsShape(1);
    const Tensor* scales = byScales ? context.input(opset >= 11 ? 1 : 2).constant : nullptr;
    for (int axis = 0; axis < shape.rank(); ++axis)
        shape = shape.withDim(axis, addDims(shape.dim(axis), opset < 4 ? 0
                                                                       : entryOf(context, "pads_begin", axis, 0) +
                                                                             entryOf(context, "pads_end", axis, 0)));
    for (int nth = 0; nth < std::ssize(*axes); ++nth) {
        const Dim size = shape.dim((*axes)[nth]);
        const double scaled = scales != nullptr && size >= 0
                                  ? std::floor((static_cast<double>(size) * scales->numberAt(nth)) + 1e-5)
                                  : kUnknownNumber;
        shape = shape.withDim((*axes)[nth], scaled >= 0 ? toInteger(scaled) : sizes.dim(nth));
    }
    context.setShape(0, shape);
}

void clusteredPriors(ShapeContext& context)
{
    const auto widths = std::ssize(split(layer::textOf(context.attr("width")), ','));
    context.setShape(0, Shape::of({2, multiplyDims(context.valuesAsShape(0).elementCount(), 4 * widths)}));
}

void detectionOutput(ShapeContext& context)
{
    const Dim kept = entryOf(context, "keep_top_k", 0, kUnknownDim);
    context.setShape(0, Shape::of({1, 1, kept > 0 ? multiplyDims(context.shape(0).dim(0), kept) : kUnknownDim, 7}));
}

void moveBetweenSpaceAndDepth(ShapeContext& context)
{
    if (context.shape(0).rank() == 4)
        applyAs(context, context.op(), {context.input(0)},
                {{"block_size", Attr::ofInt(integerOf(context, "block_size", 1))},
                 {"data_format", Attr::ofString("NCHW")}});
}

} // namespace

void addLayerWindowRules(ShapeRules& rules)
{
    rules.add("Convolution GroupConvolution ConvolutionBackpropData GroupConvolutionBackpropData", convolution);
    rules.add("MaxPool AvgPool", pool);
    rules.add("AdaptiveAvgPool AdaptiveMaxPool", [](ShapeContext& context) {
        context.setAllShapes(concatenate(context.shape(0).slice(0, 2), context.valuesAsShape(1)));
    });
    rules.add("Interpolate", interpolate);
    rules.add("PriorBoxClustered", clusteredPriors);
    rules.add("DetectionOutput", detectionOutput);
    rules.add("SpaceToDepth DepthToSpace", moveBetweenSpaceAndDepth);
}

} // namespace gm
