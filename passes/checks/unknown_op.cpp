#include "checks/check_context.h"

namespace gm {
namespace {

/// TensorFlow 1 has these, but import_meta_graph knows them only once Python has loaded tf.contrib.
bool needsContrib(std::string_view op, const Target& target)
{
    return op.starts_with("Gcs") || op.find("BigQueryReader") != std::string_view::npos ||
           isOneOf(op, {"BlockLSTM", "BlockLSTMGrad", "GRUBlockCell", "GRUBlockCellGrad", "LSTMBlockCell",
                        "LSTMBlockCellGrad", "RemoteFusedGraphExecute", "Rpc", "TryRpc"}) ||
           (target.name == "tf-1.10" &&
            isOneOf(op, {"Batch", "BatchFunction", "DecodeProtoV2", "EncodeProto", "StatelessMultinomial",
                         "StatelessRandomNormal", "StatelessRandomUniform", "StatelessTruncatedNormal", "Unbatch",
                         "UnbatchGrad"}));
}

void checkContribIsLoaded(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    if (!context.target.isTensorFlow1 || context.target.isConverter || !context.analysis.snapshot().metadata ||
        context.graph.id != kMainGraph || !needsContrib(node.op, context.target))
        return;
    Finding& finding = context.warning(id, "{} is a {}, which comes from tf.contrib", node.name, node.op);
    finding.cause = fmt::format("{} loads this MetaGraph only after `import tensorflow.contrib`", context.target.title);
    finding.runtimeMessage = fmt::format("KeyError: '{}'", node.op);
}

} // namespace

void checkUnknownOp(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        if (node.role != NodeRole::Operation || context.targetSignature(id) != nullptr) {
            checkContribIsLoaded(context, id);
            continue;
        }
        if (node.op.empty()) {
            context.error(id, "{} has no op", node.name).runtimeMessage = "does not specify an operation";
            continue;
        }
        const auto all = targets();
        const auto other =
            std::ranges::find_if(all, [&](const Target& target) { return target.findOp(node.op) != nullptr; });
        Finding& finding =
            context.error(id, "{} is a {}, which {} does not have", node.name, node.op, context.target.title);
        finding.runtimeMessage = fmt::format("Op type not registered '{}'", node.op);
        if (other != all.end()) {
            finding.cause =
                fmt::format("{} lacks the op {}, which {} has", context.target.title, node.op, other->title);
            finding.repairs = {isWhile(node.op) || isIf(node.op) || isCase(node.op) ? "lower-control-flow"
                                                                                    : "lower-newer-ops"};
            if (isTensorListOp(node.op))
                finding.repairs = {"lower-tensor-lists"};
        } else {
            finding.cause = fmt::format(
                "{} is no op of TensorFlow and no function of this file: it needs its own library", node.op);
        }
        if (!context.isNeeded(id))
            finding.repairs.emplace_back("prune");
    }
}

} // namespace gm
