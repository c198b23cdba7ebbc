#include "checks/check_context.h"

#include "analysis/calls.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"

#include <set>

namespace gm {
namespace {

using Defaults = std::vector<AttrSignature>;

/// The converter reads an absent attribute as zero or as empty, whatever the op's default.
Defaults misreadDefaultsOf(const OpSignature& op)
{
    return filtered(op.attrs, [](const AttrSignature& declared) {
        const Attr& value = declared.defaultValue;
        return value.isSet() && value.shape() == nullptr &&
               !isOneOf(declared.name, {"dilations", "use_cudnn_on_gpu"}) &&
               !isOneOf(toString(value), {"0", "false", "[]", "\"\""});
    });
}

void checkDefaultsAreWritten(CheckContext& context, NodeId id, std::map<const OpSignature*, Defaults>& misread)
{
    const OpSignature* op = context.targetSignature(id);
    if (op == nullptr)
        return;
    const auto [entry, isNew] = misread.try_emplace(op);
    if (isNew)
        entry->second = misreadDefaultsOf(*op);
    const AttrSignature* declared =
        findIf(entry->second, [&](const auto& one) { return context.index[id].attrs.find(one.name) == nullptr; });
    if (declared == nullptr)
        return;
    Finding& finding = context.warning(id, "{} leaves out {}, whose default is {}", context.nameOf(id), declared->name,
                                       toString(declared->defaultValue));
    finding.cause = "Attributes are left to their defaults, which Model Optimizer does not know";
    finding.runtimeMessage = "Unexpected exception happened during extracting attributes";
    finding.kinds = {"absent-default"};
}

/// The converter broadcasts a list of values, which is right only for a single value or a single row.
void checkValuesAreDense(CheckContext& context, NodeId id)
{
    const Tensor* value = context.index.op(id) == "Const" ? context.index[id].attrs["value"].tensor() : nullptr;
    if (value == nullptr || value->storedCount() == 1)
        return;
    const bool fallsShort = value->repeatsLast && value->storedCount() < value->shape.elementCount();
    const bool hasSeveralRows = value->isFlatList && value->storedCount() != value->shape.dim(-1);
    if (!fallsShort && !hasSeveralRows)
        return;
    Finding& finding = context.error(id, "{} lists {} values for the shape {}", context.nameOf(id),
                                     value->storedCount(), toString(value->shape));
    finding.cause = "Const nodes lack tensor_content, and Model Optimizer cannot reshape their value lists";
    finding.runtimeMessage = "operands could not be broadcast together";
    finding.kinds = {"listed-values"};
}

/// The converter knows SpaceToBatchND and BatchToSpaceND only right before and after a convolution.
bool isPartOfDilatedConvolution(const GraphIndex& index, NodeId id)
{
    const auto startBefore = [&](NodeId end) {
        const NodeId middle = index.source(end, 0);
        const NodeId start = index.is(middle, OpKind::Convolution) ? index.source(middle, 0) : kNoNode;
        return index.op(start) == "SpaceToBatchND" ? start : kNoNode;
    };
    if (index.op(id) == "BatchToSpaceND")
        return startBefore(id) != kNoNode;
    return contains(index.withOp({"BatchToSpaceND"}), id, startBefore);
}

/// The converter knows GatherNd only with constant indices of which one axis varies, and the others have size 1.
bool gathersAlongOneAxis(const CheckContext& context, NodeId id)
{
    const Shape& data = context.graph.inputShape(id, 0);
    const Port indices = context.index.input(id, 1);
    const Dim depth = context.graph.inputShape(id, 1).dim(-1);
    const auto isLong = [](Dim size) { return size != 1; };
    return indices.exists() && !context.becomesLayer(indices.node) &&
           (depth < 0 || std::ranges::count_if(data.slice(0, depth).dims(), isLong) <= 1);
}

bool hasLayer(const CheckContext& context, NodeId id)
{
    const std::string& op = context.index.op(id);
    if (op == "SpaceToBatchND" || op == "BatchToSpaceND")
        return isPartOfDilatedConvolution(context.index, id);
    if (op == "GatherNd")
        return gathersAlongOneAxis(context, id);
    return context.target.lists(op) || context.index.outputTypes(id).empty();
}

/// Returns the nodes that its findings stand for. Reporting those one by one would hide the dropout.
std::set<NodeId> checkDropouts(CheckContext& context)
{
    std::set<NodeId> reported;
    for (const Dropout& dropout : findDropouts(context.graph)) {
        if (!context.becomesLayer(dropout.noise))
            continue;
        reported.insert({dropout.noise, dropout.mask});
        for (const Use& use : context.index.uses(dropout.mask)) {
            if (context.index.op(use.node) == "SelectV2")
                reported.insert(use.node);
        }
        Finding& finding =
            context.error(dropout.noise, "{} draws the noise of a dropout", context.nameOf(dropout.noise));
        finding.cause = "Model Optimizer does not support random ops";
        finding.runtimeMessage = "List of operations that cannot be converted to Inference Engine IR";
        if (context.use.trainingFlags.contains(dropout.control.node))
            finding.kinds = {"flag"};
        else if (context.graph.facts(dropout.control).singleValue() == dropout.neutralValue)
            finding.kinds = {"idle-dropout"};
    }
    return reported;
}

void checkHasLayer(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    // TensorFlow computes an op for the converter only from values, and not from shapes.
    const auto isLayer = [&](NodeId source) { return context.becomesLayer(source); };
    const bool takesLayer = node.op == "ShapeN" && std::ranges::any_of(context.index.inputs(id), isLayer, &Port::node);
    if (node.op != "NoOp" && !takesLayer && (!context.becomesLayer(id) || hasLayer(context, id)))
        return;
    Finding& finding = context.error(id, "{}: Model Optimizer does not support {}", node.name, node.op);
    finding.cause = fmt::format("Model Optimizer does not support {}", node.op);
    if (takesLayer)
        finding.runtimeMessage = "Stopped shape/value propagation";
    finding.isUnsupportedOp = true;
}

void checkLayerIsRead(CheckContext& context, NodeId id)
{
    const std::string& op = context.index.op(id);
    if (!context.becomesLayer(id) || !context.target.lists(op) ||
        (!isOneOf(op, {"Unique", "Bucketize"}) && !op.starts_with("Sparse")))
        return;
    Finding& finding = context.error(id, "{} becomes a layer outside every opset", context.nameOf(id));
    finding.cause = fmt::format("Model Optimizer converts {}, but today's OpenVINO refuses that IR", op);
    finding.runtimeMessage = "from unsupported opset";
}

/// The converter has layers of its own for these, and so does not have TensorFlow compute them, but cannot either.
NodeId uncomputedSourceOf(const CheckContext& context, Port port)
{
    const GraphIndex& index = context.index;
    const auto isUncomputed = [&](NodeId id) {
        return index.hasOp(id, {"ArgMax", "TopK", "TopKV2", "OneHot"}) || index.is(id, OpKind::Placeholder);
    };
    return findUpstream(index, port.node, isUncomputed,
                        [&](NodeId id) { return index.is(id, OpKind::Measure | OpKind::Merge); });
}

void checkAxesAreComputed(CheckContext& context, NodeId id)
{
    const std::string& op = context.index.op(id);
    if (!context.becomesLayer(id) ||
        !isOneOf(op, {"Sum", "Mean", "Max", "Min", "Prod", "All", "Any", "ArgMax", "ExpandDims", "Transpose", "Reshape",
                      "Tile", "Pad", "ConcatV2", "GatherV2", "Split"}))
        return;
    const int slot = op == "Split" ? 0 : static_cast<int>(context.index.inputs(id).size()) - 1;
    const NodeId source = uncomputedSourceOf(context, context.index.input(id, slot));
    if (source == kNoNode || context.index.op(source) == "PlaceholderWithDefault")
        return;
    Finding& finding = context.error(id, "The axes or sizes of {} come from {} ({})", context.nameOf(id),
                                     context.nameOf(source), context.index.op(source));
    finding.cause = "Model Optimizer needs axes and sizes that it can compute before the model runs";
    finding.runtimeMessage = "Stopped shape/value propagation";
    if (context.graph.inputFacts(id, slot).hasAllValues())
        finding.kinds = {"computed-axes"};
}

void checkConditionOfSelect(CheckContext& context, NodeId id)
{
    const NodeId condition = context.index.op(id) == "Select" ? context.index.producer(id, 0) : kNoNode;
    const Shape& shape = context.graph.inputShape(id, 0);
    if (condition == kNoNode || context.becomesLayer(condition) || !shape.isFullyKnown() || shape.elementCount() < 2)
        return;
    Finding& finding =
        context.error(id, "{} is a Select with {} constant conditions", context.nameOf(id), shape.elementCount());
    finding.cause = "Model Optimizer takes the condition of a Select, if it is constant, for a single value";
    finding.runtimeMessage = "Stopped shape/value propagation";
    finding.isUnsupportedOp = true;
}

} // namespace

void checkConverterOp(CheckContext& context)
{
    const Liveness liveness(context.graph, context.use.trainingFlags);
    const std::set<NodeId> dropouts = checkDropouts(context);
    std::map<const OpSignature*, Defaults> misreadDefaults;
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        checkDefaultsAreWritten(context, id, misreadDefaults);
        checkValuesAreDense(context, id);
        if (isTensorListOp(node.op)) {
            Finding& finding = context.error(id, "{} works on a TensorList", node.name);
            finding.cause = "Model Optimizer cannot read TensorLists, whose dtype is variant";
            finding.runtimeMessage = "Tensorflow type 21 not convertible to numpy dtype";
            finding.kinds = {"tensor-list"};
        } else if (callOf(node, context.analysis.ops())) {
            Finding& finding = context.error(id, "{} ({}) calls a function", node.name, node.op);
            finding.cause = "Model Optimizer cannot read calls, While and If";
            finding.kinds = {"function"};
        } else if (node.op == "Placeholder" && context.index.uses(id).empty() && context.index.ids().size() > 1) {
            Finding& finding =
                context.error(id, "{} has no consumer, so Model Optimizer makes it an input and an output", node.name);
            finding.cause = "Some placeholders are not used";
            finding.severity = errorIf(!context.graph.outputShape(id).isFullyKnown());
            finding.kinds = {"unused-input"};
        } else if (isSummary(node.op) && !context.isNeeded(id)) {
            Finding& finding = context.error(id, "{} is a {}", node.name, node.op);
            finding.cause = "Model Optimizer takes every loose end for an output, and has no layer for a summary";
            finding.runtimeMessage = fmt::format("Cannot infer shapes or values for node \"{}\"", node.name);
            finding.kinds = {"summary"};
        } else if (!liveness.isDead(id) && context.isNeeded(id) && !dropouts.contains(id)) {
            checkHasLayer(context, id);
            checkLayerIsRead(context, id);
            checkAxesAreComputed(context, id);
            checkConditionOfSelect(context, id);
        }
    }
}

} // namespace gm
