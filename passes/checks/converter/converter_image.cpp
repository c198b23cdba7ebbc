#include "checks/check_context.h"

#include <array>

namespace gm {
namespace {

bool isSet(const CheckContext& context, NodeId id, std::string_view flag)
{
    return context.index[id].attrs[flag] == Attr::ofBool(true);
}

/// The converter ignores half-pixel centres, and for the nearest neighbour also aligned corners.
bool isResizedDifferently(const CheckContext& context, NodeId id)
{
    if (context.index.op(id) == "ResizeBilinear")
        return isSet(context, id, "half_pixel_centers");
    const Shape& before = context.graph.inputShape(id, 0);
    const Shape& after = context.graph.outputShape(id);
    const auto takesOtherPixels = [&](int axis) {
        const Dim from = before.dim(axis);
        const Dim to = after.dim(axis);
        return from > 0 && to > 0 && (isSet(context, id, "half_pixel_centers") ? to % from != 0 : to < from);
    };
    return isSet(context, id, "align_corners") || takesOtherPixels(1) || takesOtherPixels(2);
}

std::string_view ignoredSetting(const CheckContext& context, NodeId id)
{
    if (isSet(context, id, "half_pixel_centers"))
        return "half_pixel_centers";
    return isSet(context, id, "align_corners") ? "align_corners" : "the rounding of the source pixels";
}

/// Whether SAME cuts more from one side of the result than from the other.
bool cropsUnevenly(const CheckContext& context, NodeId id)
{
    const std::span<const Attr> strides = context.index.attr(id, "strides").items();
    if (context.index.attr(id, "padding") != Attr::ofString("SAME") || strides.size() != 4 ||
        context.index.attr(id, "data_format") != Attr::ofString("NHWC"))
        return false;
    return std::ranges::any_of(std::array{1, 2}, [&](int axis) {
        const Dim steps = context.graph.inputShape(id, 2).dim(axis);
        const Dim kernel = context.graph.inputShape(id, 1).dim(axis - 1);
        const Dim size = context.graph.outputShape(id).dim(axis);
        const Dim stride = valueOr(strides[axis].integer());
        const Dim full = steps > 0 && stride > 0 ? addDims(multiplyDims(steps - 1, stride), kernel) : 0;
        return size > 0 && full > size && (full - size) % 2 == 1;
    });
}

} // namespace

void checkConverterImage(CheckContext& context)
{
    for (const NodeId id : context.convertedNodes({"Conv2D", "DepthwiseConv2dNative"})) {
        if (context.index.attr(id, "padding") != Attr::ofString("EXPLICIT"))
            continue;
        Finding& finding = context.error(id, "{} has padding=EXPLICIT", context.nameOf(id));
        finding.attribute = "explicit_paddings";
        finding.cause = "Model Optimizer knows only SAME and VALID padding";
        finding.kinds = {"newer-attribute"};
    }
    // It is as wrong where it resizes a constant.
    for (const NodeId id : context.index.withOp({"ResizeBilinear", "ResizeNearestNeighbor"})) {
        if (context.graph.id != kMainGraph || !context.isNeeded(id) || !isResizedDifferently(context, id))
            continue;
        Finding& finding =
            context.error(id, "Model Optimizer ignores {} of {}", ignoredSetting(context, id), context.nameOf(id));
        finding.cause = "Model Optimizer converts these resizes wrongly, and does not say so";
        finding.kinds = {"resize"};
    }
    for (const NodeId id : context.convertedNodes({"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"})) {
        if (context.index.attr(id, "is_training") != Attr::ofBool(true))
            continue;
        Finding& finding = context.error(id, "{} has is_training=true", context.nameOf(id));
        finding.cause = "Model Optimizer cannot convert a layer norm, or a batch norm in training mode";
        finding.kinds = {"own-statistics"};
    }
    for (const NodeId id : context.convertedNodes({"Conv2DBackpropInput"})) {
        if (!cropsUnevenly(context, id))
            continue;
        Finding& finding =
            context.warning(id, "{} has padding=SAME, and crops one side more than the other", context.nameOf(id));
        finding.cause = "Once converted, Conv2DBackpropInput with uneven padding is off by a pixel in today's OpenVINO";
        finding.kinds = {"uneven-crop"};
    }
    for (const NodeId id : context.convertedNodes({"ExtractImagePatches"}))
        context.warning(id, "{} becomes a ReorgYolo", context.nameOf(id)).cause =
            "Model Optimizer converts ExtractImagePatches to ReorgYolo, which orders the patches differently";
}

} // namespace gm
