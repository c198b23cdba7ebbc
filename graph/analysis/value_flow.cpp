#include "analysis/value_flow.h"

#include <algorithm>

namespace gm {

ValueFlow::ValueFlow(const Analysis& model, const std::vector<Port>& outputs, const std::set<Port>& fed)
    : m_model(model), m_isNeeded(model.main().index.idLimit())
{
    const GraphIndex& index = model.main().index;
    std::vector<NodeId>& needed = m_nodes[kMainGraph];
    const auto need = [&](Port port) {
        if (port.exists() && !fed.contains(port) && !m_isNeeded[port.node]) {
            m_isNeeded[port.node] = true;
            needed.push_back(port.node);
        }
    };
    std::ranges::for_each(outputs, need);
    for (std::size_t next = 0; next < needed.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
        std::ranges::for_each(index.inputs(needed[next]), need);
        for (const NodeId control : index.controls(needed[next]))
            need({control, 0});
    }
    for (std::vector<GraphId> open{kMainGraph}; !open.empty() && !model.ops().isIr();) {
        const GraphId graph = open.back();
        open.pop_back();
        addCallsIn(graph, open);
    }
}

void ValueFlow::addCallsIn(GraphId graph, std::vector<GraphId>& open)
{
    const GraphIndex& index = m_model.graph(graph).index;
    for (const NodeId id : index.callers()) {
        const std::optional<Call> call = callOf(index[id], m_model.ops());
        if (!call || (graph == kMainGraph && !m_isNeeded[id]) || std::ranges::count(call->functions, kNoGraph) > 0)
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
            m_nodes[callee] = body.ids();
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
        const auto call = m_calls.find({tensor.graph, use.node});
        if (call != m_calls.end() && use.slot >= call->second.firstArgumentSlot) {
            pass(call->second, use.slot - call->second.firstArgumentSlot, onCopy);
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

void ValueFlow::spread(std::vector<GraphPort> starts,
                       const std::function<bool(const GraphAnalysis&, NodeId, int)>& passesOn) const
{
    std::set<GraphPort> seen(starts.begin(), starts.end());
    std::set<std::pair<GraphId, NodeId>> passed;
    const auto reach = [&](GraphPort tensor) {
        if (seen.insert(tensor).second)
            starts.push_back(tensor);
    };
    while (!starts.empty()) {
        const GraphPort tensor = starts.back();
        starts.pop_back();
        follow(tensor, reach, [&](const GraphAnalysis& graph, NodeId id, int slot) {
            if (slot == kConditionSlot || !passesOn(graph, id, slot) || !passed.emplace(graph.id, id).second)
                return;
            for (int output = 0; output < std::ssize(graph.index.outputTypes(id)); ++output)
                reach({graph.id, {id, output}});
        });
    }
}

} // namespace gm
