#include "checks/check_context.h"

namespace gm {

void checkInputPipeline(CheckContext& context)
{
    for (const NodeId id : context.needed(context.index.withKind(OpKind::PipelineRead))) {
        const bool isQueue = context.index.op(id).starts_with("Queue");
        Finding& finding =
            context.warning(id, "The outputs take their data from {} at {}, which the host would have to {}",
                            isQueue ? "a queue" : "a dataset", context.nameOf(id), isQueue ? "fill" : "start");
        finding.runtimeMessage =
            isQueue ? "is closed and has insufficient elements" : "the iterator has not been initialized";
        finding.kinds = {"pipeline"};
    }
}

} // namespace gm
