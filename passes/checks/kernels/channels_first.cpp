#include "checks/check_context.h"

#include "analysis/training.h"

namespace gm {

void checkChannelsFirst(CheckContext& context)
{
    const auto takesImages = [](std::string_view op) {
        return isFusedBatchNorm(op) || isOneOf(op, {"Conv2D", "Conv2DBackpropInput", "DepthwiseConv2dNative", "MaxPool",
                                                    "AvgPool", "BiasAdd", "DepthToSpace", "SpaceToDepth"});
    };
    for (const NodeId id : context.index.withOp(takesImages)) {
        const std::string* format = context.index[id].attrs["data_format"].string();
        if (format == nullptr || *format != "NCHW" || !context.isNeeded(id))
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
