#include "checks/check_context.h"

namespace gm {

void checkSoftmaxRank(CheckContext& context)
{
    for (const NodeId id : context.index.withKind(OpKind::Softmax)) {
        const Shape& shape = context.graph.inputShape(id, 0);
        if (!shape.hasRank() || shape.rank() == 0 || shape.rank() == 2 || !context.isNeeded(id))
            continue;
        Finding& finding = context.warning(id, "{} takes {}", context.nameOf(id), toString(shape));
        finding.cause = fmt::format("{} runs Softmax and LogSoftmax only on logits of rank 2", context.target.title);
        finding.runtimeMessage = "logits must be 2-dimensional";
        finding.kinds = {"not-a-matrix"};
    }
}

} // namespace gm
