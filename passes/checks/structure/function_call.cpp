#include "checks/check_context.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"

namespace gm {
namespace {

/// Nothing for a function whose lists depend on the attributes of the call.
std::optional<std::vector<DType>> boundaryTypes(const Graph& function, NodeRole role)
{
    const OpSignature& signature = *function.signature;
    if (std::ranges::any_of(role == NodeRole::Argument ? signature.inputs : signature.outputs, &ArgSignature::isList))
        return std::nullopt;
    return mapped(nodesWithRole(function, role),
                  [&](NodeId id) { return valueOr(function.nodes[id].attrs["T"].type(), DType::Unknown); });
}

void compareTypes(CheckContext& context, NodeId id, const Graph& function, NodeRole role, std::span<const DType> ofCall)
{
    const std::optional<std::vector<DType>> declared = boundaryTypes(function, role);
    if (!declared)
        return;
    const std::string_view noun = role == NodeRole::Argument ? "argument" : "result";
    if (declared->size() != ofCall.size()) {
        context.error(id, "{} expects {}, but {} has {}", context.nameOf(id), counted(ofCall.size(), noun),
                      function.name, declared->size());
        return;
    }
    for (std::size_t at = 0; at < ofCall.size(); ++at) {
        const DType type = (*declared)[at];
        if (type != DType::Unknown && ofCall[at] != DType::Unknown && baseType(type) != baseType(ofCall[at]))
            context.error(id, "{} takes {} {} of {} for {}, but it is {}", context.nameOf(id), noun, at, function.name,
                          toString(ofCall[at]), toString(type));
    }
}

void checkFit(CheckContext& context, NodeId id, const Call& call)
{
    const std::optional<std::vector<DType>> inputs = context.graph.expectedTypes(id);
    if (!inputs || std::ssize(*inputs) < call.firstArgumentSlot || !context.index.hasKnownOutputs(id))
        return;
    for (std::size_t nth = 0; nth < call.functions.size(); ++nth) {
        if (call.functions[nth] == kNoGraph)
            continue;
        const Graph& function = *context.snapshot().graphs[call.functions[nth]];
        compareTypes(context, id, function, NodeRole::Argument, std::span(*inputs).subspan(call.firstArgumentSlot));
        if (call.kind != CallKind::Loop || nth == 0)
            compareTypes(context, id, function, NodeRole::Result, context.index.outputTypes(id));
    }
}

void checkFunctionsExist(CheckContext& context, NodeId id)
{
    const OpSignature* op = context.index.signature(id);
    // Attributes that the op does not declare are hints, which may name functions that were left out.
    Node declared;
    for (const Attribute& attribute : context.index[id].attrs) {
        const bool namesFunctions = attribute.value.function() != nullptr || attribute.value.isList();
        if (namesFunctions && op != nullptr && op->findAttr(attribute.name) != nullptr)
            declared.attrs.set(attribute);
    }
    for (const FunctionRef* ref : functionRefs(declared)) {
        if (context.analysis.ops().findSignature(ref->name) != nullptr)
            continue;
        Finding& finding =
            context.error(id, "{} calls {}, and the file has no such function", context.nameOf(id), ref->name);
        finding.cause = context.snapshot().graphs.size() == 1 ? "The function library is missing" : "";
        finding.runtimeMessage = fmt::format("Failed to find function \"{}\"", ref->name);
    }
}

bool reachesPartitionedCall(const Analysis& analysis, const Node& node)
{
    const std::vector<bool> isCalled = graphsCalledFrom(analysis, functionsUsedBy(node, analysis.ops()));
    return std::ranges::any_of(analysis.snapshot().graphIds(), [&](GraphId id) {
        return isCalled[id] && !analysis.graph(id).index.withKind(OpKind::PartitionedCall).empty();
    });
}

void checkCallsInControlFlow(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    if (!context.target.has(Trait::LowersOnlyIfAndWhile) || !opIs(node.op, OpKind::If | OpKind::While | OpKind::Case) ||
        node.attrs["_lower_using_switch_merge"] == Attr::ofBool(true) || !context.isNeeded(id) ||
        !reachesPartitionedCall(context.analysis, node))
        return;
    Finding& finding =
        context.warning(id, "{} ({}) is not lowered, and has a PartitionedCall inside", node.name, node.op);
    finding.cause = fmt::format("{} can crash on a PartitionedCall inside If, While or Case", context.target.title);
    finding.runtimeMessage = "Segmentation fault";
    finding.kinds = {"partitioned-call"};
}

} // namespace

void checkCrashingKernel(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        if (!isPartitionedCall(node.op) || !context.isNeeded(id))
            continue;
        Finding& finding = context.warning(id, "{} is a {}", node.name, node.op);
        finding.cause = fmt::format("The PartitionedCall kernel of {} crashes now and then", context.target.title);
        finding.runtimeMessage = "Segmentation fault";
        finding.kinds = {"partitioned-call"};
    }
}

void checkFunctionCall(CheckContext& context)
{
    const Graph& graph = context.index.graph();
    if (const GraphId first = context.analysis.ops().findFunction(graph.name);
        graph.isFunction() && first != context.graph.id && context.nodes.front() == context.index.ids().front() &&
        !(context.snapshot().graphs[first]->source == graph.source))
        context.error(kNoNode, "Two different functions are called {}", graph.name).severity = Severity::Error;

    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        if (node.role == NodeRole::Result && node.inputs.empty())
            context.error(id, "{} returns nothing for its result {}", graph.name, node.name).runtimeMessage =
                fmt::format("Return {} missing", node.name);
        if (functionRefs(node).empty())
            continue;
        checkFunctionsExist(context, id);
        checkCallsInControlFlow(context, id);
        if (const std::optional<Call> call = callOf(node, context.analysis.ops()))
            checkFit(context, id, *call);
    }
}

} // namespace gm
