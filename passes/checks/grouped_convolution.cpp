#include "checks/check_context.h"

namespace gm {

void checkGroupedConvolution(CheckContext& context)
{
    if (!context.target.isTensorFlow1)
        return;
    for (const NodeId id : context.index.withOp([](std::string_view op) { return op == "Conv2D"; })) {
        const bool hasChannelsFirst = context.index.attr(id, "data_format") == Attr::ofString("NCHW");
        const Dim channels = context.graph.inputFacts(id, 0).shape.dim(hasChannelsFirst ? 1 : 3);
        const Dim perGroup = context.graph.inputFacts(id, 1).shape.dim(2);
        if (perGroup <= 0 || channels <= perGroup || channels % perGroup != 0 || !context.isNeeded(id))
            continue;
        // A GPU may have a kernel for it.
        Finding& finding =
            context.report(context.target.isConverter ? Severity::Error : Severity::Warning, id,
                           fmt::format("{} convolves {} groups of channels", context.nameOf(id), channels / perGroup));
        finding.cause = fmt::format("{} has no grouped convolution for the CPU", context.target.title);
        finding.runtimeMessage = "does not support grouped convolutions";
        finding.repairs = {"split-grouped-convolutions"};
    }
}

} // namespace gm
