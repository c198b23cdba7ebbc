#include "edits/rewriter.h"

#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// Nearly every edit keeps what it waited for within this many nodes.
constexpr std::size_t kNearby = 64;

class Guard {
public:
    Guard(Rewriter& rewriter, GraphId graph, std::size_t mark)
        : m_rewriter(rewriter), m_graph(rewriter.graph(graph)), m_order(rewriter.order(graph)),
          m_before(m_graph.nodesAt(mark))
    {
        for (const auto& [id, before] : m_before) {
            const Node* was = before.node.get();
            if (was != nullptr && was->isAddressable())
                m_earlierNames.emplace(was->name, id);
            else if (was == nullptr && m_graph.has(id))
                m_added.insert(m_graph[id].op);
        }
    }

    void run()
    {
        for (const auto& [id, before] : m_before) {
            const Node* was = before.node.get();
            if (was == nullptr)
                continue;
            requireRoot(id, *was);
            requireOwnEffect(id, *was);
            if (m_graph.has(id) && changedInputs(id) != was->inputs)
                requireSources(id, *was);
        }
    }

private:
    /// On the way back from a node, through the edges that it had.
    struct Step {
        Port source;
        bool isBehindControl = false;
        bool isBehindJoin = false;

        friend auto operator<=>(const Step&, const Step&) = default;
    };

    const Node& earlier(NodeId id) const { return m_before.contains(id) ? *m_before.at(id).node : m_graph[id]; }
    /// Empty for a node that is gone.
    std::string_view presentOp(NodeId id) const { return m_graph.has(id) ? m_graph[id].op : std::string_view(); }
    bool isPartial(NodeId id) const { return m_before.contains(id) && m_before.at(id).gainedInputs; }

    /// The present counterpart of the inputs of `earlier`.
    const std::vector<Input>& changedInputs(NodeId id) const
    {
        return isPartial(id) ? *m_before.at(id).gainedInputs : m_graph[id].inputs;
    }

    Port earlierSource(const Input& input) const
    {
        if (const NodeId* edited = findIn(m_earlierNames, input.node))
            return {*edited, input.port};
        const NodeId id = m_graph.find(input.node);
        return {m_before.contains(id) ? kNoNode : id, input.port};
    }

    void requireRoot(NodeId id, const Node& was)
    {
        if (!m_graph.has(id) && m_graph.find(was.name) == kNoNode && m_rewriter.isPublic(m_graph.id(), id))
            decline("it would remove {}, which the host knows by its name", was.name);
    }

    /// Another node may take over, and an op that nobody knows is the script's to replace by what it computes.
    void requireOwnEffect(NodeId id, const Node& was)
    {
        if (presentOp(id) == was.op || m_added.contains(was.op) || presentOp(m_graph.find(was.name)) == was.op)
            return;
        if (opensBranch(was.op) && !m_added.contains("Switch") &&
            (hadConsumers(id) || (m_graph.has(id) && m_graph.isUsed(id))) && !opensBranch(presentOp(id)))
            decline("it would have the branch behind {} run always", was.name);
        if (!m_rewriter.effects().of(was).mustRun() ||
            (m_graph.has(id) && m_rewriter.effectsOf(m_graph.id(), id).mustRun()))
            return;
        const bool isUnknown = m_rewriter.analysis().ops().findSignature(was.op) == nullptr;
        if (!isUnknown || !(m_graph.has(id) ? m_graph[id].op != "NoOp" : hadConsumers(id)))
            decline("it would lose the effect of {} ({})", was.name, was.op);
    }

    /// Among the edited nodes, as all consumers of a removed one are.
    bool hadConsumers(NodeId id) const
    {
        return std::ranges::any_of(m_before, [&](const auto& entry) {
            return entry.second.node && std::ranges::any_of(entry.second.node->inputs, [&](const Input& input) {
                       return !input.isControl() && earlierSource(input).node == id;
                   });
        });
    }

    /// The edges that lead to the node now, nearest first, until there are `most`.
    std::set<Port> presentSources(NodeId id, std::size_t most) const
    {
        std::set<Port> sources;
        std::set<NodeId> seen{id};
        std::vector<NodeId> open{id};
        for (std::size_t next = 0; next < open.size() && (next == 0 || sources.size() < most); ++next) {
            const bool takesAll = most == SIZE_MAX;
            for (const Input& input : next == 0 && !takesAll ? changedInputs(id) : m_graph[open[next]].inputs) {
                if (next > 0 && sources.size() >= most)
                    break;
                const NodeId source = m_graph.find(input.node);
                sources.insert({source, input.port});
                if (source != kNoNode && seen.insert(source).second)
                    open.push_back(source);
            }
        }
        return sources;
    }

    static bool hasNode(const std::set<Port>& sources, NodeId id)
    {
        const auto first = sources.lower_bound({id, kWholeOutput});
        return first != sources.end() && first->node == id;
    }

    bool liesInBranch(const std::set<Port>& sources, Port branch) const
    {
        const Port predicate = m_graph.input(branch.node, 1);
        return std::ranges::any_of(sources, [&](Port source) {
            return source.exists() && source.index == branch.index && opensBranch(m_graph[source.node].op) &&
                   m_graph.input(source.node, 1) == predicate;
        });
    }

    void requireSources(NodeId id, const Node& was)
    {
        const bool isGuarded = m_rewriter.isGuarded(m_graph.id(), id) || isMerge(was.op) || isExit(was.op);
        std::vector<Step> open;
        const auto pushInputs = [&](const Node& node, const Step& from) {
            for (const Input& input : node.inputs) {
                const Step step{earlierSource(input), from.isBehindControl || input.isControl(), from.isBehindJoin};
                if (step.source.exists() &&
                    (m_order.mustWait(id, step.source.node) || (isGuarded && !step.isBehindJoin)))
                    open.push_back(step);
            }
        };
        pushInputs(was, {});
        const std::set<Port> nearby = open.empty() ? std::set<Port>() : presentSources(id, kNearby);
        std::optional<std::set<Port>> all;
        const auto upstream = [&]() -> const std::set<Port>& {
            return all ? *all : all.emplace(presentSources(id, SIZE_MAX));
        };
        for (std::set<Step> seen; !open.empty();) {
            Step step = open.back();
            open.pop_back();
            const NodeId source = step.source.node;
            const Node& node = earlier(source);
            const bool isBranch = opensBranch(node.op) && step.source.index >= 0;
            if (!seen.insert(step).second || (isBranch ? nearby.contains(step.source) : hasNode(nearby, source)))
                continue;
            if (isBranch && !step.isBehindJoin && opensBranch(presentOp(source)) &&
                !liesInBranch(upstream(), step.source))
                decline("it would take {} out of its branch behind {}", was.name, node.name);
            const Effects effects = m_rewriter.effects().of(node);
            const bool isAwaited =
                effects.mustRun() || (effects.readsState && step.isBehindControl && m_order.precedesWrite(id));
            const bool stillExists = m_graph.has(source) && m_graph[source].op == node.op;
            if (isAwaited && stillExists && !hasNode(upstream(), source))
                decline("{} would no longer wait for {} ({})", was.name, node.name, node.op);
            // Past these, nothing says in which branch the node lies.
            step.isBehindJoin = step.isBehindJoin || isBranch || isMerge(node.op) || isExit(node.op);
            if (isAwaited && stillExists)
                continue;
            pushInputs(node, step);
            if (isPartial(source))
                pushInputs(m_graph[source], step);
        }
    }

    Rewriter& m_rewriter;
    const GraphEditor& m_graph;
    const EffectOrder& m_order;
    std::map<NodeId, EarlierNode> m_before;
    std::map<std::string_view, NodeId> m_earlierNames;
    /// The ops of new nodes.
    std::set<std::string_view> m_added;
};

} // namespace

void requireExact(Rewriter& rewriter, GraphId graph, std::size_t mark)
{
    Guard(rewriter, graph, mark).run();
}

} // namespace gm
