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
        const std::string& op = index.op(id);
        const bool takesOnlyShape = isOneOf(op, {"Shape", "ShapeN", "Size", "Rank"});
        depends[id] = isPlaceholder(op) || isMerge(op) ||
                      (!takesOnlyShape && std::ranges::any_of(index.inputs(id), [&](Port port) {
                          return port.exists() && depends[port.node];
                      }));
    }
    return depends;
}

/// The converter reads an absent attribute as zero or as empty, whatever the op's default.
void checkDefaultsAreSpelledOut(CheckContext& context, NodeId id)
{
    const OpSignature* op = context.targetSignature(id);
    for (const AttrSignature& declared : op != nullptr ? std::span(op->attrs) : std::span<const AttrSignature>()) {
        const Attr& value = declared.defaultValue;
        const bool readsTheSame =
            !value.isSet() || isOneOf(toString(value), {"0", "false", "[]", "\"\""}) || value.shape() != nullptr;
        if (readsTheSame || context.index[id].attrs.find(declared.name) != nullptr)
            continue;
        Finding& finding = context.warning(id, "{} leaves out {}, whose default is {}", context.nameOf(id),
                                           declared.name, toString(value));
        finding.cause = "Attributes are left to their defaults, which Model Optimizer does not know";
        finding.runtimeMessage = "Unexpected exception happened during extracting attributes";
        finding.repairs = {"add-default-attributes"};
        return;
    }
}

/// The converter repeats a single value, and knows no other way in which a list may fall short of its shape.
void checkValuesAreSpelledOut(CheckContext& context, NodeId id)
{
    const Tensor* value = context.index.op(id) == "Const" ? context.index[id].attrs["value"].tensor() : nullptr;
    if (value == nullptr || !value->repeatsLast || value->storedCount() == 1 ||
        value->storedCount() >= value->shape.elementCount())
        return;
    Finding& finding = context.error(id, "{} lists {} of its {} values", context.nameOf(id), value->storedCount(),
                                     value->shape.elementCount());
    finding.cause = "Constants leave out zeros or repeats, which Model Optimizer cannot fill in";
    finding.runtimeMessage = "operands could not be broadcast together";
    finding.repairs = {"spell-out-constants"};
}

/// The converter knows this op only as the start of a dilated convolution, and not of one over a single axis.
bool isLoneSpaceToBatch(const GraphIndex& index, NodeId id)
{
    return index.op(id) == "SpaceToBatchND" && std::ranges::none_of(index.uses(id), [&](const Use& use) {
               return isOneOf(index.op(use.node), {"Conv2D", "Conv3D", "DepthwiseConv2dNative", "Identity"});
           });
}

void checkHasLayer(CheckContext& context, NodeId id, bool dependsOnInputs)
{
    const Node& node = context.index[id];
    const bool lacksLayer = dependsOnInputs && !context.index.outputTypes(id).empty() &&
                            (!isConvertedByModelOptimizer(node.op) || isLoneSpaceToBatch(context.index, id));
    if (!lacksLayer && node.op != "NoOp")
        return;
    Finding& finding = context.error(id, "{} is a {}, which the converter has no layer for", node.name, node.op);
    finding.cause = fmt::format("Model Optimizer does not support {}", node.op);
    if (isOneOf(node.op, {"NoOp", "IdentityN"}))
        finding.repairs = {"dissolve-groups"};
    if (isOneOf(node.op,
                {"SelectV2", "DivNoNan", "MulNoNan", "BatchMatMulV3", "Einsum", "EnsureShape", "NonMaxSuppressionV5"}))
        finding.repairs = {"lower-newer-ops"};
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
        checkDefaultsAreSpelledOut(context, id);
        checkValuesAreSpelledOut(context, id);
        if (isTensorListOp(node.op)) {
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
        } else if (!liveness.isDead(id) && context.isNeeded(id)) {
            checkHasLayer(context, id, dependsOnInputs[id]);
        }
    }
}

} // namespace gm
