#include "checks/check_context.h"

#include "analysis/calls.h"

namespace gm {
namespace {

/// Grappler fuses a convolution with the one bias or batch norm that takes it. Before that it inlines calls, folds
/// factors into the kernel, and drops idle nodes and control edges.
bool isFusedByGrappler(const GraphIndex& index, NodeId id)
{
    for (std::size_t steps = 0; steps < index.ids().size(); ++steps) {
        const auto uses = index.uses(id);
        if (std::ranges::count_if(uses, std::not_fn(&Use::isControl)) != 1)
            return false;
        id = std::ranges::find_if_not(uses, &Use::isControl)->node;
        const std::string& op = index.op(id);
        if (!isOneOf(op, {"Identity", "IdentityN", "Mul", "Snapshot", "Squeeze", "StopGradient"}))
            return isOneOf(op, {"BiasAdd", "_Retval"}) || isFusedBatchNorm(op) || isPartitionedCall(op);
    }
    return false;
}

/// Keras puts such a convolution in a call for XLA, which Grappler leaves alone.
bool isLeftToXla(const Analysis& analysis, GraphId function)
{
    return std::ranges::any_of(analysis.snapshot().graphIds(), [&](GraphId caller) {
        const GraphIndex& index = analysis.graph(caller).index;
        return std::ranges::any_of(index.callers(), [&](NodeId id) {
            return index[id].attrs["_XlaMustCompile"] == Attr::ofBool(true) &&
                   contains(functionsUsedBy(index[id], analysis.ops()), function);
        });
    });
}

} // namespace

void checkGroupedConvolution(CheckContext& context)
{
    const bool lacksKernel = context.target.has(Trait::NoGroupedConvolution);
    for (const NodeId id : context.index.withOp({"Conv2D"})) {
        const bool hasChannelsFirst = context.index.attr(id, "data_format") == Attr::ofString("NCHW");
        const Dim channels = context.graph.inputShape(id, 0).dim(hasChannelsFirst ? 1 : 3);
        const Dim perGroup = context.graph.inputShape(id, 1).dim(2);
        if (perGroup <= 0 || channels <= perGroup || channels % perGroup != 0 || !context.isNeeded(id))
            continue;
        if (!lacksKernel && (!isFusedByGrappler(context.index, id) || isLeftToXla(context.analysis, context.graph.id)))
            continue;
        // A GPU may have a kernel for it.
        Finding& finding =
            context.warning(id, "{} is a Conv2D with {} groups", context.nameOf(id), channels / perGroup);
        finding.cause = fmt::format("{} has no grouped convolution for the CPU{}", context.target.title,
                                    lacksKernel ? "" : " once it has fused it with its bias");
        finding.runtimeMessage = "does not support grouped convolutions";
        finding.kinds = {"groups"};
    }
}

} // namespace gm
