#include "edits/unrolling.h"

#include "analysis/loops.h"
#include "edits/node_builder.h"
#include "edits/pruning.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

class Unroller {
public:
    Unroller(Rewriter& rewriter, const GraphAnalysis& facts, Loop loop)
        : m_rewriter(rewriter), m_facts(facts), m_index(facts.index), m_graph(rewriter.main()), m_loop(std::move(loop))
    {
        const std::optional<std::int64_t> trips = tripCount(facts, m_loop);
        if (!trips)
            decline("the number of iterations of {} is not known. Give the input's shape in full",
                    facts.frames[m_loop.frame].name);
        m_trips = *trips;
        sortNodes();
    }

    std::int64_t growth() const
    {
        const Dim copies = multiplyDims(m_trips, std::ssize(m_varying) + 1);
        return copies < 0 ? INT64_MAX / 1024
                          : std::min(copies, INT64_MAX / 1024) + std::ssize(m_invariant) - std::ssize(m_loop.nodes);
    }

    void run()
    {
        for (const NodeId enter : frame().enters) {
            m_graph.become(enter, "Identity", m_graph.inputs(enter));
            m_copies[enter] = enter;
        }
        for (const LoopVariable& variable : m_loop.variables)
            m_current[variable.merge] = {variable.enter, 0};
        copy(m_invariant, "once");
        for (std::int64_t trip = 0; trip < m_trips; ++trip)
            copyIteration(trip);
        std::set<NodeId> kept(frame().enters.begin(), frame().enters.end());
        for (const LoopVariable& variable : m_loop.variables) {
            for (const NodeId exit : variable.exits) {
                m_graph.become(exit, "Identity", std::span(&m_current[variable.merge], 1));
                if (m_rewriter.isGuarded(kMainGraph, exit))
                    m_graph.addControl(exit, variable.enter);
                kept.insert(exit);
            }
        }
        for (const NodeId id : m_loop.nodes) {
            if (!kept.contains(id))
                m_graph.remove(id);
        }
        m_added.insert(m_added.end(), kept.begin(), kept.end());
        removeIfUnused(m_rewriter, kMainGraph, std::move(m_added));
    }

private:
    const Frame& frame() const { return m_facts.frames[m_loop.frame]; }

    /// The variable whose present value the node is or hands on.
    const LoopVariable* variableBehind(NodeId id) const
    {
        const bool onlyHandsOn =
            m_index[id].op == "Identity" &&
            std::ranges::all_of(m_index.controls(id), [&](NodeId source) { return m_pivots.contains(source); });
        return m_loop.variableAt(onlyHandsOn ? m_index.input(id, 0).node : id);
    }

    /// Finds the nodes that the next iteration needs, and which of them differ from one iteration to the next.
    void sortNodes()
    {
        std::set<NodeId> needed;
        std::vector<NodeId> open;
        for (const LoopVariable& variable : m_loop.variables)
            open.push_back(variable.next);
        while (!open.empty()) {
            const NodeId id = open.back();
            open.pop_back();
            if (id == kNoNode)
                decline("the loop {} has a missing input", frame().name);
            if (m_loop.variableAt(id) != nullptr ||
                (isEnter(m_index[id].op) && m_facts.frames.of(id) == m_loop.frame) || !needed.insert(id).second)
                continue;
            std::ranges::copy(nodesOf(m_index.inputs(id)), std::back_inserter(open));
            std::ranges::copy(m_index.controls(id), std::back_inserter(open));
        }
        std::set<NodeId> varying;
        for (const NodeId id : m_loop.nodes) {
            const auto isPivot = [&](NodeId source) { return m_pivots.contains(source); };
            const bool isEmpty = m_index[id].op == "NoOp" && std::ranges::all_of(m_index.controls(id), isPivot);
            if (variableBehind(id) != nullptr || isEmpty)
                m_pivots.insert(id);
            if (!needed.contains(id) || isPivot(id) ||
                (isNextIteration(m_index[id].op) && m_facts.frames.of(id) == m_loop.frame))
                continue;
            const OpSignature* op = m_index.signature(id);
            const bool varies =
                op == nullptr || op->isStateful || m_facts.frames.of(id) != m_loop.frame ||
                std::ranges::any_of(m_index.inputs(id),
                                    [&](Port port) { return isPivot(port.node) || varying.contains(port.node); }) ||
                std::ranges::any_of(m_index.controls(id), [&](NodeId source) { return varying.contains(source); });
            (varies ? m_varying : m_invariant).push_back(id);
            if (varies)
                varying.insert(id);
        }
    }

    Port mapped(Port port) const
    {
        if (const LoopVariable* variable = variableBehind(port.node))
            return m_current.at(variable->merge);
        if (!m_copies.contains(port.node))
            decline("{} is used in the loop {}, but lies outside it", m_index[port.node].name, frame().name);
        return {m_copies.at(port.node), port.index};
    }

    void copyControls(NodeId original, NodeId copy)
    {
        for (const NodeId source : m_index.controls(original)) {
            if (!m_pivots.contains(source))
                m_graph.addControl(copy, mapped({source, 0}).node);
        }
    }

    void copy(const std::vector<NodeId>& nodes, const std::string& suffix)
    {
        for (const NodeId id : nodes) {
            Attributes attrs = m_index[id].attrs;
            attrs.remove(kColocation);
            if (const std::string* inner = isEnter(m_index[id].op) ? m_index[id].attrs["frame_name"].string() : nullptr)
                attrs.set("frame_name", Attr::ofString(*inner + "_" + suffix));
            m_copies[id] = m_graph.add(m_index[id].name + "_" + suffix, m_index[id].op, {}, std::move(attrs));
            m_graph.setDevice(m_copies[id], m_index[id].device);
            m_added.push_back(m_copies[id]);
        }
        for (const NodeId id : nodes) {
            std::vector<Port> inputs;
            for (const Port& input : m_index.inputs(id))
                inputs.push_back(mapped(input));
            m_graph.setInputs(m_copies[id], inputs);
            copyControls(id, m_copies[id]);
        }
    }

    void copyIteration(std::int64_t trip)
    {
        const std::string suffix = fmt::format("step{}", trip);
        copy(m_varying, suffix);
        std::map<NodeId, Port> next;
        for (const LoopVariable& variable : m_loop.variables) {
            NodeBuilder build(m_graph, m_index[variable.next].name + "_" + suffix);
            Port value = mapped(m_index.input(variable.next, 0));
            if (const std::optional<Counter> counter = counterOf(m_facts, variable);
                counter && m_graph.controls(value.node).empty())
                value = build.scalar(counter->start + ((trip + 1) * counter->step), m_graph.typeOf(value));
            if (!std::ranges::all_of(m_index.controls(variable.next),
                                     [&](NodeId source) { return m_pivots.contains(source); })) {
                value = build.add("Identity", {value});
                copyControls(variable.next, value.node);
            }
            m_added.push_back(value.node);
            next[variable.merge] = value;
        }
        m_current = std::move(next);
    }

    Rewriter& m_rewriter;
    const GraphAnalysis& m_facts;
    const GraphIndex& m_index;
    GraphEditor& m_graph;
    Loop m_loop;
    std::int64_t m_trips = 0;
    /// Nodes that only say "in this iteration".
    std::set<NodeId> m_pivots;
    std::vector<NodeId> m_invariant;
    std::vector<NodeId> m_varying;
    std::map<NodeId, NodeId> m_copies;
    /// By the Merge of each variable.
    std::map<NodeId, Port> m_current;
    std::vector<NodeId> m_added;
};

std::vector<Unroller> unrollersFor(Rewriter& rewriter, const GraphAnalysis& graph)
{
    std::vector<Unroller> unrollers;
    std::vector<Loop> loops = findLoops(graph);
    if (loops.size() + 1 != graph.frames.all().size())
        decline("some Enter nodes belong to no whole loop");
    for (Loop& loop : loops) {
        if (graph.frames[loop.frame].parent == kRootFrame)
            unrollers.emplace_back(rewriter, graph, std::move(loop));
    }
    return unrollers;
}

} // namespace

std::int64_t countUnrolledNodes(Rewriter& rewriter)
{
    const auto analysis = rewriter.analyseStrictly();
    std::int64_t count = analysis->snapshot().main().nodes.count();
    for (const Unroller& unroller : unrollersFor(rewriter, analysis->main()))
        count = std::min(count + unroller.growth(), INT64_MAX / 1024);
    return count;
}

bool unrollOuterLoops(Rewriter& rewriter)
{
    rewriter.refresh();
    const auto analysis = rewriter.analyseStrictly();
    std::vector<Unroller> unrollers = unrollersFor(rewriter, analysis->main());
    for (Unroller& unroller : unrollers)
        unroller.run();
    return !unrollers.empty();
}

} // namespace gm
