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
    // These are no fault where the target can run them.
    if (!context.target.hasOpList(Dialect::TensorFlow) || !context.graph.isAlwaysCalled ||
        !context.use.isGraphNeeded[context.graph.id])
        return;
    for (const NodeId id :
         context.needed(context.index.withOp({"DecodeWav", "ParseExample", "ParseExampleV2", "ParseSingleExample"}))) {
        const bool isWav = context.index.op(id) == "DecodeWav";
        if (!context.target.takes(Dialect::TensorFlow, context.index.op(id)))
            context
                .warning(id, "{} {}; the host can feed {} instead", context.nameOf(id),
                         isWav ? "decodes a WAV file" : "parses serialized Examples",
                         isWav ? "its samples" : "each feature")
                .kinds = {"pipeline"};
    }
}

} // namespace gm
