#include "edits/control_flow/control_flow.h"

#include "analysis/loops.h"
#include "edits/primitive.h"
#include "ops/op_kinds.h"

#include <array>

namespace gm {
namespace {

class Unroller : Primitive {
public:
    Unroller(Rewriter& rewriter, const GraphAnalysis& facts, Loop loop)
        : Primitive(rewriter, facts), m_loop(std::move(loop))
    {
        const std::optional<std::int64_t> trips = tripCount(facts, m_loop);
        if (!trips)
            decline(
                "the number of iterations of {} is not known: it depends on an open size, or on the values of an input",
                facts.frames[m_loop.frame].name);
        m_trips = *trips;
        m_keepsOrder = needsOrder();
        if (m_keepsOrder)
            splitAtSwitches();
        else
            sortNodes();
    }

    std::int64_t growth() const
    {
        const Dim copies = multiplyDims(m_trips, std::ssize(m_varying) + std::ssize(m_test) + 1);
        return copies < 0 ? INT64_MAX / 1024
                          : std::min(copies, INT64_MAX / 1024) + std::ssize(m_invariant) - std::ssize(m_loop.nodes);
    }

    /// Returns the nodes that may be left without a use.
    std::vector<NodeId> run()
    {
        for (const NodeId enter : frame().enters) {
            m_graph.become(enter, m_index[enter].op == "RefEnter" ? "RefIdentity" : "Identity", m_graph.inputs(enter));
            m_copies[enter] = enter;
        }
        for (const LoopVariable& variable : m_loop.variables)
            m_current[variable.merge] = {variable.enter, 0};
        copy(m_invariant, "once");
        for (std::int64_t trip = 0; trip < m_trips; ++trip)
            copyIteration(trip);
        copy(m_test, "last");
        std::set<NodeId> kept(frame().enters.begin(), frame().enters.end());
        for (const LoopVariable& variable : m_loop.variables) {
            for (const NodeId exit : variable.exits) {
                m_graph.become(exit, "Identity", std::array{copyOf({variable.branch, 0})});
                if (!m_keepsOrder) {
                    for (const NodeId enter : frame().enters)
                        keepWaiting(exit, {enter, 0});
                }
                kept.insert(exit);
            }
        }
        for (const NodeId id : m_loop.nodes) {
            if (!kept.contains(id))
                m_graph.remove(id);
        }
        append(m_loosened, kept);
        return std::move(m_loosened);
    }

private:
    const Frame& frame() const { return m_facts.frames[m_loop.frame]; }

    bool waitsOnlyForPivots(NodeId id) const
    {
        return std::ranges::all_of(m_index.controls(id), [&](NodeId source) { return m_pivots.contains(source); });
    }

    /// Whether the copies have to wait for each other as the iterations did, and not just for the values they take.
    bool needsOrder() const
    {
        bool isNeeded = std::ranges::any_of(
            frame().enters, [&](NodeId id) { return guardDepth(id) > 0 || m_index[id].op == "RefEnter"; });
        for (const NodeId id : m_loop.nodes) {
            const Effects effects = effectsOf(id);
            if (m_trips > 1 && effects.isSeeded && !effects.actsOutside)
                decline(
                    "{} draws seeded random numbers, and each copy would draw the same ones. Remove its seed, or use "
                    "a stateless random op",
                    m_index[id].name);
            if (m_trips > 1 && (effects.holdsState || effects.isSeeded))
                decline("{} ({}) may hold state from one iteration to the next, which its copies would not share",
                        m_index[id].name, m_index[id].op);
            isNeeded = isNeeded || !effects.isOrderedByData() || runsWhenDead(m_index[id].op);
        }
        for (const LoopVariable& variable : m_loop.variables) {
            if (m_index[variable.merge].op == "RefMerge" || !m_index.controls(variable.merge).empty())
                decline("{} carries a reference or a control edge around its loop", m_index[variable.merge].name);
        }
        return isNeeded;
    }

    /// The variable whose present value the node is or hands on.
    const LoopVariable* variableBehind(NodeId id) const
    {
        if (m_keepsOrder)
            return m_index.is(id, OpKind::Merge) ? m_loop.variableAt(id) : nullptr;
        const bool onlyHandsOn = m_index[id].op == "Identity" && waitsOnlyForPivots(id);
        return m_loop.variableAt(onlyHandsOn ? m_index.producer(id, 0) : id);
    }

    /// By node: what one iteration runs for that member of each variable.
    std::vector<bool> neededFor(NodeId LoopVariable::* member) const
    {
        const auto startsIteration = [&](NodeId id) {
            return (m_loop.variableAt(id) != nullptr && (!m_keepsOrder || m_index.is(id, OpKind::Merge))) ||
                   (m_index.is(id, OpKind::Enter) && m_facts.frames.of(id) == m_loop.frame);
        };
        const auto addSources = [&](NodeId id, std::vector<NodeId>& open) {
            if (!std::ranges::all_of(m_index.inputs(id), &Port::exists))
                decline("the loop {} has a missing input", frame().name);
            append(open, nodesOf(m_index.inputs(id)));
            append(open, m_index.controls(id));
        };
        return reachedFrom(mapped(m_loop.variables, member), m_index.idLimit(), addSources, startsIteration);
    }

    /// Every node is copied, and those up to the Switch nodes once more than the body.
    void splitAtSwitches()
    {
        const std::vector<bool> test = neededFor(&LoopVariable::branch);
        const std::vector<bool> body = neededFor(&LoopVariable::next);
        for (const NodeId id : m_loop.nodes) {
            if (test[id] || body[id])
                (test[id] ? m_test : m_varying).push_back(id);
        }
    }

    /// Whether the node gives a variable that each iteration only hands on, as a While does with its weights.
    bool givesInvariant(NodeId id) const
    {
        const LoopVariable* variable = variableBehind(id);
        return variable != nullptr && m_unchanged.contains(variable->merge);
    }

    void findUnchangedVariables()
    {
        const auto waitsOnlyForBody = [&](NodeId id) {
            return std::ranges::all_of(m_index.controls(id),
                                       [&](NodeId source) { return variableBehind(source) != nullptr; });
        };
        for (const LoopVariable& variable : m_loop.variables) {
            NodeId source = variable.next;
            for (std::size_t left = m_loop.nodes.size(); left > 0 && source != kNoNode && waitsOnlyForBody(source) &&
                                                         (source == variable.next || m_index.op(source) == "Identity");
                 --left)
                source = m_index.producer(source, 0);
            if (source == variable.branch)
                m_unchanged.insert(variable.merge);
        }
    }

    /// Finds the nodes that the next iteration needs, and which of them differ from one iteration to the next.
    void sortNodes()
    {
        const std::vector<bool> needed = neededFor(&LoopVariable::next);
        findUnchangedVariables();
        std::set<NodeId> varying;
        const auto takesVarying = [&](Port port) {
            return (m_pivots.contains(port.node) && !givesInvariant(port.node)) || varying.contains(port.node);
        };
        for (const NodeId id : m_loop.nodes) {
            const auto isPivot = [&](NodeId source) { return m_pivots.contains(source); };
            const bool isEmpty = m_index[id].op == "NoOp" && waitsOnlyForPivots(id);
            if (variableBehind(id) != nullptr || isEmpty)
                m_pivots.insert(id);
            if (!needed[id] || isPivot(id) ||
                (m_index.is(id, OpKind::NextIteration) && m_facts.frames.of(id) == m_loop.frame))
                continue;
            const bool varies =
                !effectsOf(id).isPure() || m_facts.frames.of(id) != m_loop.frame ||
                std::ranges::any_of(m_index.inputs(id), takesVarying) ||
                std::ranges::any_of(m_index.controls(id), [&](NodeId source) { return varying.contains(source); });
            (varies ? m_varying : m_invariant).push_back(id);
            if (varies)
                varying.insert(id);
        }
    }

    Port copyOf(Port port) const
    {
        if (const LoopVariable* variable = variableBehind(port.node))
            return m_current.at(variable->merge);
        if (!m_copies.contains(port.node))
            decline("{} is used in the loop {}, but lies outside it", m_index[port.node].name, frame().name);
        return {m_copies.at(port.node), m_loop.variableAt(port.node) != nullptr ? 0 : port.index};
    }

    void copyControls(NodeId original, NodeId copy)
    {
        for (const NodeId source : m_index.controls(original)) {
            if (!m_pivots.contains(source))
                m_graph.addControl(copy, copyOf({source, 0}).node);
        }
    }

    void copy(const std::vector<NodeId>& nodes, const std::string& suffix)
    {
        for (const NodeId id : nodes) {
            Attributes attrs = m_index[id].attrs;
            attrs.remove(kColocation);
            if (const std::string* inner =
                    m_index.is(id, OpKind::Enter) ? m_index[id].attrs["frame_name"].string() : nullptr)
                attrs.set("frame_name", Attr::ofString(*inner + "_" + suffix));
            m_copies[id] = m_graph.addBeside(id, "_" + suffix, m_index[id].op, {}, std::move(attrs));
            m_graph.setDevice(m_copies[id], m_index[id].device);
            m_loosened.push_back(m_copies[id]);
        }
        for (const NodeId id : nodes) {
            m_graph.setInputs(m_copies[id], mapped(m_index.inputs(id), [&](Port input) { return copyOf(input); }));
            copyControls(id, m_copies[id]);
        }
        if (!m_keepsOrder)
            return;
        for (const NodeId id : nodes)
            straighten(id);
    }

    /// The copies of the loop's own LoopCond, Switch and NextIteration nodes only hand their value on.
    void straighten(NodeId original)
    {
        const bool isNext = m_index.is(original, OpKind::NextIteration) && m_facts.frames.of(original) == m_loop.frame;
        if (!isNext && original != m_loop.condition && m_loop.variableAt(original) == nullptr)
            return;
        const NodeId id = m_copies.at(original);
        const std::vector<Port> inputs = m_graph.inputs(id);
        m_graph.becomeIdentity(id, inputs.at(0), Attr::ofType(m_graph.typeOf({id, 0})));
        if (inputs.size() > 1)
            m_graph.addControl(id, inputs[1].node);
    }

    void copyIteration(std::int64_t trip)
    {
        const std::string suffix = fmt::format("step{}", trip);
        copy(m_test, suffix);
        copy(m_varying, suffix);
        std::map<NodeId, Port> next;
        for (const LoopVariable& variable : m_loop.variables) {
            if (m_keepsOrder) {
                next[variable.merge] = copyOf({variable.next, 0});
                continue;
            }
            if (m_unchanged.contains(variable.merge)) {
                next[variable.merge] = m_current.at(variable.merge);
                continue;
            }
            NodeBuilder build(m_graph, m_index[variable.next].name + "_" + suffix);
            Port value = copyOf(m_index.input(variable.next, 0));
            if (const std::optional<Counter> counter = counterOf(m_facts, variable);
                counter && m_graph.controls(value.node).empty())
                value = build.scalar(counter->start + ((trip + 1) * counter->step), m_graph.typeOf(value));
            if (!waitsOnlyForPivots(variable.next)) {
                value = build.add("Identity", {value});
                copyControls(variable.next, value.node);
            }
            m_loosened.push_back(value.node);
            next[variable.merge] = value;
        }
        m_current = std::move(next);
    }

    Loop m_loop;
    std::int64_t m_trips = 0;
    bool m_keepsOrder = false;
    /// Nodes that only say "in this iteration".
    std::set<NodeId> m_pivots;
    /// The Merge of each variable that keeps its first value.
    std::set<NodeId> m_unchanged;
    std::vector<NodeId> m_invariant;
    std::vector<NodeId> m_test;
    std::vector<NodeId> m_varying;
    std::map<NodeId, NodeId> m_copies;
    /// By the Merge of each variable.
    std::map<NodeId, Port> m_current;
};

std::vector<Unroller> unrollersFor(Rewriter& rewriter, const GraphAnalysis& graph)
{
    std::vector<Unroller> unrollers;
    std::vector<Loop> loops = findLoops(graph);
    if (loops.size() + 1 != graph.frames.all().size())
        decline("some Enter nodes belong to no whole loop");
    std::set<NodeId> conditions;
    for (const Loop& loop : loops)
        conditions.insert(loop.condition);
    for (const NodeId id : graph.index.withOp({"LoopCond"})) {
        if (!conditions.contains(id))
            decline("{} is a LoopCond that belongs to no whole loop", graph.index[id].name);
    }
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

void unrollOuterLoops(Rewriter& rewriter)
{
    rewriter.refresh();
    const auto analysis = rewriter.analyseStrictly();
    std::vector<NodeId> loosened;
    for (Unroller& unroller : unrollersFor(rewriter, analysis->main()))
        append(loosened, unroller.run());
    // Not sooner, since a sweep may reach into a loop that still waits.
    removeIfUnused(rewriter, kMainGraph, std::move(loosened));
}

} // namespace gm
