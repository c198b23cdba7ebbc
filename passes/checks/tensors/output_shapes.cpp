#include "checks/check_context.h"

#include "analysis/reachability.h"

namespace gm {
namespace {

/// TensorFlow 1 changed the shapes of these handles, and forgives old notes on them.
bool isForgivenByTensorFlow1(std::string_view op)
{
    static const std::vector<std::string> forgiven = split(
        "Barrier BarrierIncompleteSize BarrierReadySize ConditionalAccumulator FIFOQueue FixedLengthRecordReader "
        "HashTable IdentityReader LMDBReader MutableHashTable MutableHashTableOfTensors Mutex PaddingFIFOQueue "
        "PriorityQueue QueueSize RandomShuffleQueue SparseConditionalAccumulator Stack TFRecordReader TextLineReader "
        "WholeFileReader",
        ' ');
    return (op.starts_with("Ref") && isForwarder(op) && !isExit(op)) || contains(forgiven, op);
}

/// Only an importer reads notes, and only the loader of a TensorFlow 2 SavedModel imports function bodies.
Severity severityIn(const CheckContext& context)
{
    return errorIf(context.graph.id == kMainGraph || context.snapshot().hasObjectGraph());
}

void reportStale(CheckContext& context, const StaleNote& note)
{
    const Node& node = context.index[note.tensor.node];
    Finding& finding =
        context.report(severityIn(context), note.tensor.node, "{} has {} in _output_shapes, but is {}",
                       tensorName(context.index, note.tensor), toString(note.recorded), toString(note.inferred));
    finding.output = note.tensor.index;
    finding.runtimeMessage =
        fmt::format("Node '{}' has an _output_shapes attribute inconsistent with the GraphDef for output #{}",
                    node.name, note.tensor.index);
    finding.chain = forwardingPathTo(context.index, note.tensor);
    finding.kinds = {"stale-shape"};
    const NodeId source = finding.chain.front();
    if (note.recorded.rank() == 0 && context.index.is(source, OpKind::Constant)) {
        finding.cause = fmt::format("{} was frozen to {}, but _output_shapes still has the scalar shape of its handle",
                                    context.nameOf(source), toString(note.inferred));
        finding.input = source == finding.node ? -1 : 0;
    } else {
        finding.cause = fmt::format("_output_shapes is stale on {} nodes", node.op);
    }
}

} // namespace

void checkOutputShapes(CheckContext& context)
{
    for (const StaleNote& note : context.graph.imported.staleNotes) {
        if (!context.target.has(Trait::ForgivesHandleShapes) ||
            !isForgivenByTensorFlow1(context.index.op(note.tensor.node)))
            reportStale(context, note);
    }
    for (const NodeId id : context.index.annotated()) {
        const Attr& notes = context.index[id].attrs[kShapeNotes];
        const std::size_t outputs = context.index.outputTypes(id).size();
        if (!notes.isList() || notes.items().size() >= outputs || context.targetSignature(id) == nullptr ||
            !context.index.hasKnownOutputs(id))
            continue;
        Finding& finding = context.report(severityIn(context), id, "{} has {}, but _output_shapes lists {}",
                                          context.nameOf(id), counted(outputs, "output"), notes.items().size());
        finding.runtimeMessage = "but the _output_shapes attribute specifies shapes for";
        finding.kinds = {"stale-shape"};
    }
}

} // namespace gm
