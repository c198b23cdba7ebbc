#include "checks/check_context.h"

namespace gm {
namespace {

/// The converter takes any tensor from this rank on for an image, and moves its last axis to the second place.
constexpr int kImageRank = 4;

bool isMisconverted(const CheckContext& context, NodeId id)
{
    const int rank = context.graph.inputShape(id, 0).rank();
    if (context.index.op(id) == "ReverseV2" && (rank == 1 || context.graph.inputShape(id, 1).dim(0) > 1))
        return true;
    return std::max(rank, context.graph.outputShape(id).rank()) >= kImageRank;
}

} // namespace

void checkConverterLayout(CheckContext& context)
{
    for (const NodeId id :
         context.convertedNodes({"BatchMatMul", "BatchMatMulV2", "Gather", "GatherV2", "ReverseV2"})) {
        if (!isMisconverted(context, id))
            continue;
        Finding& finding =
            context.error(id, "{} ({}) takes {} and gives {}", context.nameOf(id), context.index.op(id),
                          toString(context.graph.inputShape(id, 0)), toString(context.graph.outputShape(id)));
        finding.cause = "Model Optimizer misconverts BatchMatMul, Gather and ReverseV2 where it changes NHWC to NCHW";
        finding.kinds = {"image-rank"};
    }
}

} // namespace gm
