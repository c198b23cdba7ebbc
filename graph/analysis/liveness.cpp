#include "analysis/liveness.h"

#include "analysis/effects.h"
#include "analysis/reachability.h"

namespace gm {

Liveness::Liveness(const GraphAnalysis& graph, const std::map<NodeId, double>& assumed)
    : m_graph(graph), m_isDead(graph.index.idLimit()), m_truth(graph.index.idLimit())
{
    if (graph.index.withKind(OpKind::Switch | OpKind::If | OpKind::Merge).empty())
        return;
    for (const NodeId id : graph.index.order()) {
        m_isDead[id] = computeIsDead(id);
        const auto found = assumed.find(id);
        m_truth[id] = found != assumed.end() ? found->second != 0 : computeTruth(id);
    }
}

bool Liveness::isDead(Port port) const
{
    const std::optional<int> taken =
        m_graph.index.is(port.node, OpKind::Switch) ? takenBranch(port.node) : std::nullopt;
    return (port.exists() && m_isDead[port.node]) || (taken && *taken != port.index);
}

std::optional<int> Liveness::takenBranch(NodeId node) const
{
    const GraphIndex& index = m_graph.index;
    if (index.is(node, OpKind::Switch))
        return truthOf(index.input(node, 1));
    // An If takes any tensor with an axis for true, unless it is empty.
    if (index.is(node, OpKind::If) && m_graph.inputShape(node, 0).rank() <= 0)
        return truthOf(index.input(node, 0));
    return std::nullopt;
}

std::vector<bool> Liveness::nodesThatGive(std::vector<NodeId> roots, bool waits) const
{
    const GraphIndex& index = m_graph.index;
    std::erase_if(roots, [&](NodeId id) { return index.graph().nodes.find(id) == nullptr; });
    const auto step = [&](NodeId id, std::vector<NodeId>& open) {
        for (const Port& port : index.inputs(id))
            open.push_back(isDead(port) ? kNoNode : port.node);
        if (waits)
            append(open, index.controls(id));
    };
    return reachedFrom(std::move(roots), index.idLimit(), step, [&](NodeId id) { return isDead(id); });
}

std::optional<bool> Liveness::truthOf(Port port) const
{
    if (!port.exists() || (port.index != 0 && !m_graph.index.is(port.node, OpKind::Switch)))
        return std::nullopt;
    return m_truth[port.node];
}

std::optional<bool> Liveness::computeTruth(NodeId id) const
{
    const GraphIndex& index = m_graph.index;
    const std::string& op = index.op(id);
    // A loop's own Switch nodes stay, even if it never runs.
    if (op == "LoopCond" || isMerge(op))
        return std::nullopt;
    const TensorFacts& facts = m_graph.facts({id, 0});
    if (const std::optional<double> value = facts.singleValue(); value && facts.dtype == DType::Bool)
        return *value != 0;
    const std::optional<bool> first = truthOf(index.input(id, 0));
    if (isForwarder(op) || op == "Squeeze" || (op == "Cast" && facts.dtype == DType::Bool))
        return first;
    if (op == "LogicalNot" && first)
        return !*first;
    if (op != "LogicalAnd" && op != "LogicalOr")
        return std::nullopt;
    const bool decisive = op == "LogicalOr";
    const std::optional<bool> second = truthOf(index.input(id, 1));
    if (first == decisive || second == decisive)
        return decisive;
    return first && second ? first : std::nullopt;
}

bool Liveness::computeIsDead(NodeId id) const
{
    const GraphIndex& index = m_graph.index;
    const std::span<const Port> inputs = index.inputs(id);
    if (runsWhenDead(index.op(id)))
        return false;
    if (index.is(id, OpKind::Merge))
        return !inputs.empty() &&
               std::ranges::all_of(inputs, [&](Port port) { return isDead(port) || index.isBackEdge(port.node, id); });
    return std::ranges::any_of(inputs, [&](Port port) { return isDead(port); }) ||
           std::ranges::any_of(index.controls(id), [&](NodeId source) { return m_isDead[source]; });
}

namespace {

enum class Loops : std::uint8_t { Count, Ignore };

std::vector<int> depthsOf(const GraphIndex& index, Loops loops)
{
    std::vector<int> depth(index.idLimit());
    for (const NodeId id : index.order()) {
        const std::string& op = index.op(id);
        const Port predicate = opensBranch(op) ? index.input(id, 1) : Port();
        bool closesBranch = isMerge(op);
        for (const Port& port : index.inputs(id)) {
            depth[id] = std::max(depth[id], port.exists() ? depth[port.node] : 0);
            closesBranch = closesBranch && port.exists() && !index.isBackEdge(port.node, id);
        }
        for (const NodeId source : index.controls(id))
            depth[id] = std::max(depth[id], depth[source]);
        if (predicate.exists() && (loops == Loops::Count || index.op(predicate.node) != "LoopCond"))
            ++depth[id];
        else if ((closesBranch || (loops == Loops::Count && isExit(op))) && depth[id] > 0)
            --depth[id];
    }
    return depth;
}

} // namespace

std::vector<int> guardDepths(const GraphIndex& index)
{
    return depthsOf(index, Loops::Count);
}

std::vector<bool> conditionalNodes(const GraphIndex& index)
{
    const std::vector<int> depths = depthsOf(index, Loops::Ignore);
    return {depths.begin(), depths.end()};
}

} // namespace gm
