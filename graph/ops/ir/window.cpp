// Convolution, pooling and resizing, all with channels first.

#include "ops/ir/layers.h"
#include "ops/values.h"
#include "ops/work.h"

#include "base/text.h"
#include "model/layer.h"
#include "targets/opsets.h"

namespace gm {
namespace {

/// How often a window fits into an axis that has been padded.
Dim countPositions(const OpContext& context, Dim paddedSize, Dim reach, Dim stride, Dim endPad)
{
    const std::string rounding = lowered(layer::textOf(context.attr("rounding_type")));
    if (paddedSize < reach)
        conflictAt(0, "cannot fit a window of {} into an axis of size {}", reach, paddedSize);
    const Dim last = (paddedSize - reach + (rounding.starts_with("ceil") ? stride - 1 : 0)) / stride;
    const bool startsInPadding = last * stride >= paddedSize - endPad;
    return rounding == "ceil_torch" && startsInPadding ? last : last + 1;
}

/// The sizes behind batch and channels.
Shape slide(const OpContext& context, const Shape& window, bool isTransposed = false)
{
    const std::string padding = lowered(layer::textOf(context.attr("auto_pad")));
    const std::string_view dilations = context.attr("rates").isSet() ? "rates" : "dilations";
    Dims sizes;
    for (int nth = 0; nth < window.rank(); ++nth) {
        const Dim size = context.shape(0).dim(nth + 2);
        const Dim stride = entryOf(context, "strides", nth, 1);
        const Dim reach = addDims(multiplyDims(window.dim(nth) - 1, entryOf(context, dilations, nth, 1)), 1);
        const Dim endPad = padding == "valid" ? 0 : entryOf(context, "pads_end", nth, 0);
        const Dim pads = padding == "valid" ? 0 : entryOf(context, "pads_begin", nth, 0) + endPad;
        if (stride <= 0)
            conflict("has a stride below 1");
        if (size < 0 || size > INT32_MAX || reach < 0 || reach > INT32_MAX)
            sizes.push_back(kUnknownDim);
        else if (isTransposed)
            sizes.push_back((stride * (size - 1)) + reach - (padding.starts_with("same") ? 0 : pads) +
                            entryOf(context, "output_padding", nth, 0));
        else if (padding.starts_with("same"))
            sizes.push_back((size + stride - 1) / stride);
        else
            sizes.push_back(countPositions(context, size + pads, reach, stride, endPad));
    }
    return window.hasRank() ? Shape(std::move(sizes)) : Shape();
}

void convolution(OpContext& context)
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

void pool(OpContext& context)
{
    const Shape window(integersOf(context, "kernel"));
    context.setAllShapes(concatenate(context.withRank(0, window.rank() + 2).slice(0, 2), slide(context, window)));
}

void interpolate(OpContext& context)
{
    Shape shape = context.shape(0);
    if (!shape.hasRank())
        return;
    const int opset = layer::opsetOf(context.node());
    const bool byScales = lowered(layer::textOf(context.attr("shape_calculation_mode"))) == "scales";
    const int axesSlot = opset >= 11 ? 2 : 3;
    std::optional<Dims> axes = opset < 4 ? integersOf(context, "axes") : context.integers(axesSlot);
    if (opset >= 4 && axesSlot >= context.inputCount())
        axes = indexRange(0, shape.rank());
    if (!axes)
        return context.setShape(0, Shape::ofRank(shape.rank()));
    const Shape sizes = byScales ? Shape() : context.valuesAsShape(1);
    const auto& given = context.input(opset >= 11 ? 1 : 2).values;
    const Numbers scales = byScales && given ? *given : Numbers();
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const Dim pads = entryOf(context, "pads_begin", axis, 0) + entryOf(context, "pads_end", axis, 0);
        shape = shape.withDim(axis, addDims(shape.dim(axis), opset < 4 ? 0 : pads));
    }
    for (int nth = 0; nth < std::ssize(*axes); ++nth) {
        const Dim size = shape.dim((*axes)[nth]);
        const double scaled = nth < std::ssize(scales) && size >= 0
                                  ? std::floor((static_cast<float>(size) * static_cast<float>(scales[nth])) + 1e-6F)
                                  : kUnknownNumber;
        shape = shape.withDim((*axes)[nth], scaled >= 0 ? toInteger(scaled) : sizes.dim(nth));
    }
    context.setShape(0, shape);
}

void extractPatches(OpContext& context)
{
    const Shape input = context.withRank(0, 4);
    const Shape window(integersOf(context, "sizes"));
    context.setShape(0, concatenate(Shape::of({input.dim(0), multiplyDims(input.dim(1), window.elementCount())}),
                                    slide(context, window)));
}

void moveBetweenSpaceAndDepth(OpContext& context)
{
    Shape shape = context.withRankAtLeast(0, 3);
    const Dim side = integerOf(context, "block_size", 1);
    const bool toDepth = canonicalLayerType(context.op()) == "SpaceToDepth";
    const auto scaleSpace = toDepth ? OpContext::divideEvenly : multiplyDims;
    const auto scaleDepth = toDepth ? multiplyDims : OpContext::divideEvenly;
    for (int axis = 2; axis < shape.rank(); ++axis)
        shape = shape.withDim(axis, scaleSpace(shape.dim(axis), side)).withDim(1, scaleDepth(shape.dim(1), side));
    context.setShape(0, shape);
}

/// TensorFlow's op leaves the batch out of its lists, and has both margins in one.
void moveBetweenSpaceAndBatch(OpContext& context)
{
    const std::optional<Dims> block = context.integers(1);
    const std::optional<Dims> before = context.integers(2);
    const std::optional<Dims> after = context.integers(3);
    if (!block || !before || !after || block->empty())
        return context.setShape(0, rankOnly(context.shape(0)));
    OpContext::same(context.withShape(3, context.withShape(2, context.shape(1))).dim(0), context.shape(0).rank());
    Dims margins;
    for (std::size_t axis = 1; axis < block->size(); ++axis)
        margins.insert(margins.end(), {(*before)[axis], (*after)[axis]});
    TensorFacts pairs = factsOf(margins);
    pairs.shape = Shape::of({std::ssize(*block) - 1, 2});
    applyAs(context, std::string(canonicalLayerType(context.op())) + "ND",
            {context.input(0), factsOf(Dims(block->begin() + 1, block->end())), pairs});
}

} // namespace

void addLayerWindowOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Convolution BinaryConvolution GroupConvolution", convolution, Convolution, Family::Convolution,
            layerConvolutionWork);
    ops.add("ConvolutionBackpropData GroupConvolutionBackpropData", convolution, TransposedConvolution,
            Family::Convolution, layerConvolutionWork);
    ops.add("MaxPool AvgPool", pool, Pool, Family::Pooling);
    ops.add("AdaptiveAvgPool AdaptiveMaxPool", "[b,c,S] -> [b,c,T]*; T=#1", Family::Pooling);
    ops.add("Interpolate", interpolate, Resize | Inexact, Family::Reshaping);
    ops.add("GridSample", "[b,c,?,?] [b,h,w,2] -> [b,c,h,w]");
    ops.add("DeformableConvolution", Family::Convolution, layerConvolutionWork, [](OpContext& context) {
        context.setShape(0, concatenate(Shape::of({context.shape(0).dim(0), context.shape(2).dim(0)}),
                                        slide(context, context.shape(2).slice(2))));
    });
    ops.add("ExtractImagePatches", extractPatches);
    ops.add("SpaceToBatch BatchToSpace", moveBetweenSpaceAndBatch, Family::Reshaping);
    ops.add("SpaceToDepth DepthToSpace", moveBetweenSpaceAndDepth, Family::Reshaping);
}

} // namespace gm
