#include "analysis/calls.h"

#include "ops/dialect.h"
#include "ops/op_table.h"

#include <algorithm>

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
    if (overlap(kinds, OpKind::Case)) {
        Call call{CallKind::Branches, {}, 1};
        for (const Attr& branch : node.attrs["branches"].items())
            call.functions.push_back(named(branch));
        return call;
    }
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

std::vector<bool> reachableGraphs(const Snapshot& snapshot, const OpLookup& ops, Through through,
                                  const std::function<std::vector<NodeId>(GraphId)>& callersIn)
{
    if (snapshot.graphs.size() == 1)
        return {true};
    std::vector<bool> isReachable(snapshot.graphs.size());
    isReachable[kMainGraph] = true;
    for (std::vector<GraphId> open{kMainGraph}; !open.empty();) {
        const Graph& graph = *snapshot.graphs[open.back()];
        const std::vector<NodeId> callers = callersIn ? callersIn(open.back()) : graph.nodes.ids();
        open.pop_back();
        const auto reach = [&](GraphId function) {
            if (function != kNoGraph && !isReachable[function]) {
                isReachable[function] = true;
                open.push_back(function);
            }
        };
        const auto [first, last] = snapshot.gradients.equal_range(graph.name);
        for (auto entry = first; through == Through::AnyMention && entry != last; ++entry)
            reach(ops.findFunction(entry->second));
        for (const NodeId id : callers) {
            if (through == Through::CallsAndLoops) {
                const std::optional<Call> call = callOf(graph.nodes[id], ops);
                if (!call || call->kind == CallKind::Branches)
                    continue;
            }
            std::ranges::for_each(functionsUsedBy(graph.nodes[id], ops), reach);
        }
    }
    return isReachable;
}

} // namespace gm
