#include "checks/check_context.h"

#include "analysis/calls.h"
#include "analysis/liveness.h"
#include "targets/opsets.h"

namespace gm {
namespace {

/// By node: whether its values depend on what is fed. The converter has TensorFlow compute all the rest.
std::vector<bool> nodesThatDependOnInputs(const GraphIndex& index)
{
    std::vector<bool> depends(index.idLimit());
    for (const NodeId id : index.order()) {
        const std::string& op = index[id].op;
        const bool takesOnlyShape = isOneOf(op, {"Shape", "ShapeN", "Size", "Rank"});
        depends[id] = isPlaceholder(op) || isMerge(op) ||
                      (!takesOnlyShape && std::ranges::any_of(index.inputs(id), [&](Port port) {
                          return port.exists() && depends[port.node];
                      }));
    }
    return depends;
}

} // namespace

void checkConverterOp(CheckContext& context)
{
    if (!context.target.isConverter)
        return;
    const std::vector<bool> dependsOnInputs = nodesThatDependOnInputs(context.index);
    const Liveness liveness(context.graph);
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        if (node.op.find("TensorList") != std::string::npos) {
            Finding& finding = context.error(id, "{} works on a TensorList", node.name);
            finding.cause = "Model Optimizer cannot read TensorLists, whose dtype is variant";
            finding.runtimeMessage = "Tensorflow type 21 not convertible to numpy dtype";
            finding.repairs = {"lower-tensor-lists"};
        } else if (callOf(node, context.analysis.ops())) {
            Finding& finding = context.error(id, "{} ({}) keeps its work in a function", node.name, node.op);
            finding.cause = "Model Optimizer cannot read calls, While and If";
            finding.repairs = {"lower-control-flow"};
        } else if (node.op == "Placeholder" && context.index.uses(id).empty() && context.index.ids().size() > 1) {
            Finding& finding =
                context.error(id, "Nothing takes {}, so the converter makes it an input and an output", node.name);
            finding.cause = "Some placeholders are not used";
            finding.severity = context.graph.facts({id, 0}).shape.isFullyKnown() ? Severity::Warning : Severity::Error;
            finding.repairs = {"drop-unused-inputs"};
        } else if (dependsOnInputs[id] && !liveness.isDead(id) && context.isNeeded(id) &&
                   !isConvertedByModelOptimizer(node.op) && !context.index.outputTypes(id).empty()) {
            context.error(id, "{} is a {}, which the converter has no layer for", node.name, node.op).cause =
                fmt::format("Model Optimizer does not support {}", node.op);
        }
    }
}

} // namespace gm
