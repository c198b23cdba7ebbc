#include "analysis/value_flow.h"

namespace gm {

ValueFlow::ValueFlow(const Analysis& model, const std::vector<Port>& outputs, const std::set<Port>& fed)
    : m_model(model), m_isNeeded(model.main().index.idLimit())
{
    const GraphIndex& index = model.main().index;
    const auto need = [&](Port port) {
        if (port.exists() && !fed.contains(port) && !m_isNeeded[port.node]) {
            m_isNeeded[port.node] = true;
            m_nodes.push_back({model.main(), port.node});
        }
    };
    std::ranges::for_each(outputs, need);
    for (std::size_t next = 0; next < m_nodes.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
        std::ranges::for_each(index.inputs(m_nodes[next].id), need);
        for (const NodeId control : index.controls(m_nodes[next].id))
            need({control, 0});
    }
    for (std::vector<GraphId> open{kMainGraph}; !open.empty();)
        addCallsIn(takeLast(open), open);
    for (const GraphId function : keysOf(m_functions)) {
        for (const NodeId id : model.graph(function).index.ids())
            m_nodes.push_back({model.graph(function), id});
    }
}

std::vector<GraphId> ValueFlow::graphs() const
{
    std::vector<GraphId> all{kMainGraph};
    append(all, keysOf(m_functions));
    return all;
}

void ValueFlow::addCallsIn(GraphId graph, std::vector<GraphId>& open)
{
    const GraphIndex& index = m_model.graph(graph).index;
    for (const NodeId id : index.callers()) {
        const std::optional<Call> call = callOf(index[id], m_model.ops());
        if (!call || (graph == kMainGraph && !m_isNeeded[id]) || contains(call->functions, kNoGraph))
            continue;
        m_calls[{graph, id}] = *call;
        for (const GraphId callee : call->functions) {
            Function& function = m_functions[callee];
            function.callers.emplace_back(graph, id);
            if (function.callers.size() > 1)
                continue;
            const GraphIndex& body = m_model.graph(callee).index;
            function.arguments = nodesWithRole(body.graph(), NodeRole::Argument);
            for (const NodeId result : nodesWithRole(body.graph(), NodeRole::Result))
                function.positionOfResult.emplace(result, function.positionOfResult.size());
            open.push_back(callee);
        }
    }
}

void ValueFlow::pass(const Call& call, int position, const std::function<void(GraphPort)>& onCopy) const
{
    for (const GraphId callee : call.functions) {
        if (const std::vector<NodeId>& arguments = m_functions.at(callee).arguments; position < std::ssize(arguments))
            onCopy({callee, {arguments[position], 0}});
    }
}

void ValueFlow::follow(GraphPort tensor, const std::function<void(GraphPort)>& onCopy,
                       const std::function<void(const GraphAnalysis&, NodeId, int)>& onRead) const
{
    const GraphAnalysis& graph = m_model.graph(tensor.graph);
    for (const Use& use : graph.index.uses(tensor.port.node)) {
        if (use.port != tensor.port.index || (tensor.graph == kMainGraph && !m_isNeeded[use.node]))
            continue;
        const Call* call = findIn(m_calls, {tensor.graph, use.node});
        if (call != nullptr && use.slot >= call->firstArgumentSlot) {
            pass(*call, use.slot - call->firstArgumentSlot, onCopy);
        } else if (graph.index.op(use.node) == "IdentityN") {
            onCopy({tensor.graph, {use.node, use.slot}});
        } else if (tensor.graph != kMainGraph && graph.index[use.node].role == NodeRole::Result) {
            const Function& function = m_functions.at(tensor.graph);
            const int position = function.positionOfResult.at(use.node);
            for (const auto& [outer, caller] : function.callers) {
                const Call& made = m_calls.at({outer, caller});
                const bool isLoop = made.kind == CallKind::Loop;
                if (isLoop && tensor.graph != made.functions.front()) {
                    onRead(m_model.graph(outer), caller, kConditionSlot);
                    continue;
                }
                onCopy({outer, {caller, position}});
                if (isLoop)
                    pass(made, position, onCopy);
            }
        } else {
            onRead(graph, use.node, use.slot);
        }
    }
}

void ValueFlow::spread(const std::vector<GraphPort>& starts,
                       const std::function<bool(const GraphAnalysis&, NodeId, int)>& passesOn) const
{
    struct Reached {
        static bool add(Reached /*other*/) { return false; }
    };
    carry(mapped(starts, [](GraphPort start) { return std::pair(start, Reached()); }),
          [&](const GraphAnalysis& graph, NodeId id, int slot, Reached mark) {
              return slot != kConditionSlot && passesOn(graph, id, slot) ? std::optional(mark) : std::nullopt;
          });
}

} // namespace gm
