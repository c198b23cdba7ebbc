#include "checks/check_context.h"

namespace gm {

void checkSoftmaxRank(CheckContext& context)
{
    constexpr int kLastVersionWithMatricesOnly = 26;
    if (context.target.graphVersion > kLastVersionWithMatricesOnly)
        return;
    for (const NodeId id :
         context.index.withOp([](std::string_view op) { return isOneOf(op, {"Softmax", "LogSoftmax"}); })) {
        const Shape& shape = context.graph.inputFacts(id, 0).shape;
        if (!shape.hasRank() || shape.rank() == 0 || shape.rank() == 2 || !context.isNeeded(id))
            continue;
        Finding& finding = context.warning(id, "{} takes {}", context.nameOf(id), toString(shape));
        finding.cause =
            fmt::format("{} loads a softmax of any rank, but runs it only on a matrix", context.target.title);
        finding.runtimeMessage = "logits must be 2-dimensional";
        finding.repairs = {"flatten-softmax"};
    }
}

} // namespace gm
