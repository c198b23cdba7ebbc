#include "analysis/calls.h"

#include "analysis/reachability.h"
#include "ops/dialect.h"
#include "ops/op_table.h"

namespace gm {

std::optional<Call> callOf(const Node& node, const OpLookup& ops)
{
    if (!ops.dialect().hasCalls)
        return std::nullopt;
    const auto named = [&](const Attr& attr) {
        return attr.function() != nullptr ? ops.findFunction(attr.function()->name) : kNoGraph;
    };
    const OpKind kinds = tensorFlowOps()[node.op].kinds;
    if (overlap(kinds, OpKind::PartitionedCall))
        return Call{CallKind::Plain, {named(node.attrs["f"])}};
    if (overlap(kinds, OpKind::While))
        return Call{CallKind::Loop, {named(node.attrs["body"]), named(node.attrs["cond"])}};
    if (overlap(kinds, OpKind::If))
        return Call{CallKind::Branches, {named(node.attrs["then_branch"]), named(node.attrs["else_branch"])}, 1};
    if (overlap(kinds, OpKind::Case))
        return Call{CallKind::Branches, mapped(node.attrs["branches"].items(), named), 1};
    if (const GraphId function = ops.findFunction(node.op); function != kNoGraph && node.role == NodeRole::Operation)
        return Call{CallKind::Plain, {function}};
    return std::nullopt;
}

std::vector<GraphId> functionsUsedBy(const Node& node, const OpLookup& ops)
{
    std::vector<GraphId> functions{ops.findFunction(node.op)};
    for (const FunctionRef* ref : functionRefs(node))
        functions.push_back(ops.findFunction(ref->name));
    std::erase(functions, kNoGraph);
    return functions;
}

std::vector<GraphId> calleesOf(const GraphIndex& index, const OpLookup& ops)
{
    std::vector<GraphId> functions;
    for (const NodeId id : index.callers())
        append(functions, functionsUsedBy(index[id], ops));
    return functions;
}

std::vector<bool> reachableGraphs(const Snapshot& snapshot, const OpLookup& ops, Through through,
                                  const std::function<std::vector<NodeId>(GraphId)>& callersIn)
{
    if (snapshot.graphs.size() == 1)
        return {true};
    return reachedFrom({kMainGraph}, snapshot.graphs.size(), [&](GraphId caller, std::vector<GraphId>& open) {
        const Graph& graph = *snapshot.graphs[caller];
        const auto [first, last] = snapshot.gradients.equal_range(graph.name);
        for (auto entry = first; through == Through::AnyMention && entry != last; ++entry)
            open.push_back(ops.findFunction(entry->second));
        for (const NodeId id : callersIn ? callersIn(caller) : graph.nodes.ids()) {
            const std::optional<Call> call = through == Through::AnyMention ? Call() : callOf(graph.nodes[id], ops);
            if (call && call->kind != CallKind::Branches)
                append(open, functionsUsedBy(graph.nodes[id], ops));
        }
    });
}

} // namespace gm
