// The layers of object detectors: priors, proposals, pooling of regions and suppression.

#include "ops/ir/layers.h"

#include "base/text.h"
#include "model/layer.h"

#include <set>

namespace gm {
namespace {

std::vector<std::string> itemsOf(const OpContext& context, std::string_view name)
{
    return split(trimmed(layer::textOf(context.attr(name))), ',');
}

Dim sizeOf(const OpContext& context, std::string_view name)
{
    return std::max(entryOf(context, name, 0, kUnknownDim), kUnknownDim);
}

void setPriors(OpContext& context, Dim perCell)
{
    context.setShape(0,
                     Shape::of({2, multiplyDims(context.valuesAsShape(0).elementCount(), multiplyDims(4, perCell))}));
}

/// A ratio of 1 is always there, and ratios count as one where they agree in six places.
Dim countRatios(const OpContext& context)
{
    std::set<double> ratios{1e6};
    for (const std::string& item : itemsOf(context, "aspect_ratio")) {
        const auto ratio = static_cast<float>(parseNumber(trimmed(item)).value_or(1));
        ratios.insert(std::round(ratio * 1e6));
        ratios.insert(flagOf(context, "flip") && ratio != 0 ? std::round(1 / ratio * 1e6) : 1e6);
    }
    return std::ssize(ratios);
}

void priors(OpContext& context)
{
    if (!itemsOf(context, "fixed_size").empty() || !itemsOf(context, "density").empty())
        return setPriors(context, kUnknownDim);
    const Dim smallest = std::ssize(itemsOf(context, "min_size"));
    const bool scalesAll = !context.attr("scale_all_sizes").isSet() || flagOf(context, "scale_all_sizes");
    setPriors(context, scalesAll ? (countRatios(context) * smallest) + std::ssize(itemsOf(context, "max_size"))
                                 : countRatios(context) + smallest - 1);
}

void detectionOutput(OpContext& context)
{
    const Dim kept = sizeOf(context, "keep_top_k");
    context.setShape(0, Shape::of({1, 1, kept > 0 ? multiplyDims(context.shape(0).dim(0), kept) : kUnknownDim, 7}));
}

void proposal(OpContext& context)
{
    const Dim count = multiplyDims(context.shape(0).dim(0), sizeOf(context, "post_nms_topn"));
    context.setShape(0, Shape::of({count, 5}));
    context.setShape(1, Shape::of({count}));
}

void regionYolo(OpContext& context)
{
    const Shape input = context.withRank(0, 4);
    if (!flagOf(context, "do_softmax")) {
        const Dim perBox = addDims(addDims(sizeOf(context, "classes"), sizeOf(context, "coords")), 1);
        return context.setShape(0, input.withDim(1, multiplyDims(perBox, std::ssize(itemsOf(context, "mask")))));
    }
    const int first = OpContext::axisIn(integerOf(context, "axis"), 4);
    const int last = OpContext::axisIn(integerOf(context, "end_axis"), 4);
    const Shape flattened = Shape::of({input.slice(first, last + 1).elementCount()});
    context.setShape(0, spliced(input, first, last + 1, flattened));
}

void reorgYolo(OpContext& context)
{
    const Shape input = context.withRank(0, 4);
    const Dim stride = sizeOf(context, "stride");
    const auto divided = [&](int axis) {
        return input.dim(axis) < 0 || stride <= 0 ? kUnknownDim : input.dim(axis) / stride;
    };
    context.setShape(
        0, Shape::of({input.dim(0), multiplyDims(input.dim(1), multiplyDims(stride, stride)), divided(2), divided(3)}));
}

void nonMaxSuppression(OpContext& context)
{
    static const OpRule unpadded = pattern("[b,n,4] [b,?,n] -> [?,3] [?,3] [1]");
    unpadded(context);
    const int opset = layer::opsetOf(context.node());
    const Shape& scores = context.shape(1);
    const Dim most = std::max(context.inputCount() > 2 ? context.size(2) : 0, kUnknownDim);
    // The early versions fill their result up to a fixed length.
    if (opset < 4)
        context.setShape(0, Shape::of({std::min(scores.dim(2), multiplyDims(most, scores.dim(1))), 3}));
    else if (opset == 4)
        context.setShape(
            0, Shape::of({multiplyDims(std::min(scores.dim(2), most), scores.slice(0, 2).elementCount()), 3}));
}

} // namespace

void addLayerDetectionOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("PriorBox", priors, FromShape);
    ops.add("PriorBoxClustered", FromShape,
            [](OpContext& context) { setPriors(context, std::ssize(itemsOf(context, "width"))); });
    ops.add("DetectionOutput", detectionOutput);
    ops.add("Proposal", proposal);
    ops.add("ROIPooling ROIAlign", "[?,c,S] [n,T] -> [n,c,h,w]; h=pooled_h w=pooled_w", Family::Pooling);
    ops.add("PSROIPooling DeformablePSROIPooling", "_ [n,T] -> [n,c,s,s]; c=output_dim s=group_size", Family::Pooling);
    ops.add("RegionYolo", regionYolo);
    ops.add("ReorgYolo", reorgYolo);
    ops.add("NonMaxSuppression", nonMaxSuppression, Suppression);
    ops.add("ExperimentalDetectronDetectionOutput", "-> [n,4] [n]*; n=max_detections_per_image");
    ops.add("ExperimentalDetectronGenerateProposalsSingleImage", "-> [n,4] [n]*; n=post_nms_count");
    ops.add("ExperimentalDetectronTopKROIs", "-> [n,4] [n]*; n=max_rois");
    ops.add("ExperimentalDetectronROIFeatureExtractor", "[n,S] [?,c,T] -> [n,c,s,s] [n,4]; s=output_size");
    ops.add("MatrixNms MulticlassNms NMSRotated", Suppression);
}

} // namespace gm
