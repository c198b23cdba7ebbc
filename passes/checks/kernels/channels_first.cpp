#include "checks/check_context.h"

namespace gm {

void checkChannelsFirst(CheckContext& context)
{
    const auto takesImages = [](std::string_view op) {
        return isFusedBatchNorm(op) || isOneOf(op, {"Conv2D", "Conv2DBackpropInput", "DepthwiseConv2dNative", "MaxPool",
                                                    "AvgPool", "BiasAdd", "DepthToSpace", "SpaceToDepth"});
    };
    for (const NodeId id : context.needed(context.index.withOp(takesImages))) {
        if (context.index[id].attrs["data_format"] != Attr::ofString("NCHW"))
            continue;
        // TensorFlow 2 runs a layer norm on any device.
        const bool normalizesLayer = isLayerNorm(context.graph, id);
        if (normalizesLayer && !context.target.has(Trait::NoChannelsFirstLayerNorm))
            continue;
        Finding& finding = context.warning(id, "{} has data_format=NCHW", context.nameOf(id));
        finding.cause = "The model uses data_format=NCHW, which many builds for the CPU cannot run";
        finding.runtimeMessage = "only supports NHWC";
        finding.kinds = {normalizesLayer ? "own-statistics" : "nchw"};
    }
}

} // namespace gm
