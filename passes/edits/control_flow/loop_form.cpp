#include "edits/control_flow/control_flow.h"

#include "analysis/liveness.h"
#include "analysis/loops.h"
#include "edits/primitive.h"
#include "ops/op_kinds.h"

#include <array>

namespace gm {
namespace {

class LoopForm : Primitive {
public:
    LoopForm(Rewriter& rewriter, const Loop& loop)
        : Primitive(rewriter, rewriter.analysis().main()), m_loop(loop), m_frame(m_facts.frames[loop.frame]),
          m_variables(loop.variables)
    {
        m_nodes = filtered(loop.nodes,
                           [&](NodeId id) { return m_graph.has(id) && m_facts.frames.ofInputs(id) == loop.frame; });
        for (LoopVariable& variable : m_variables)
            std::erase_if(variable.exits, [&](NodeId id) { return !m_graph.has(id); });
    }

    void run()
    {
        for (const NodeId id : m_nodes) {
            // Whatever takes a reference reads its variable at the moment when it runs.
            const bool readsVariable =
                std::ranges::any_of(m_index.inputs(id), [&](Port port) { return isRef(m_facts.facts(port).dtype); });
            if (readsVariable || effectsOf(id).isOrdered())
                decline("{} ({}) has an effect in the loop {}, whose order of work so has to stay", m_index[id].name,
                        m_index[id].op, m_frame.name);
        }
        dropPivotEdges();
        for (const NodeId id : m_frame.enters)
            skipIdentitiesBefore(id, 0);
        for (const NodeId id : m_nodes)
            bypassIfIdentity(id);
        // Going backwards keeps the first variable, should all of them be dispensable.
        for (std::size_t at = m_variables.size(); at-- > 0 && m_variables.size() > 1;) {
            if (enterAsInvariant(m_variables[at]) || dropIfIdle(m_variables[at]) || dropIfTwin(m_variables[at]))
                m_variables.erase(m_variables.begin() + static_cast<std::ptrdiff_t>(at));
        }
        // The converter takes whatever nothing uses for an output.
        sweep(m_nodes);
        sweep(m_frame.enters);
        // That takes with it a variable that each round overwrites and nothing reads.
        std::erase_if(m_variables, [&](const LoopVariable& variable) { return !m_graph.has(variable.merge); });
        if (m_variables.empty() ||
            std::ranges::any_of(m_variables, [&](const LoopVariable& one) { return !m_graph.has(one.branch); }))
            decline("the body of the loop {} ignores what its condition reads", m_frame.name);
        for (const LoopVariable& variable : m_variables)
            shapeVariable(variable);
        shapeCondition();
        anchorLooseNodes();
        sweep(std::move(m_loosened));
    }

private:
    const std::string& opOf(NodeId id) const { return m_graph[id].op; }
    Attr parallelIterations() const { return m_index[m_frame.enters.front()].attrs["parallel_iterations"]; }

    /// Edges that only say "in this iteration" go; anchorLooseNodes puts back the few that are needed.
    void dropPivotEdges()
    {
        std::set<NodeId> pivots;
        for (const NodeId id : m_nodes) {
            if (!m_graph.has(id))
                continue;
            for (const NodeId source : m_graph.controls(id)) {
                if (pivots.contains(source))
                    m_graph.removeControl(id, source);
            }
            if (!m_graph.controls(id).empty())
                continue;
            const bool handsOnPivot = opOf(id) == "Identity" && pivots.contains(m_graph.input(id, 0).node);
            if (m_loop.variableAt(id) != nullptr || handsOnPivot || opOf(id) == "NoOp")
                pivots.insert(id);
            if (opOf(id) == "NoOp")
                m_loosened.push_back(id);
        }
    }

    void skipIdentitiesBefore(NodeId id, int slot)
    {
        for (NodeId source = m_graph.has(id) ? m_graph.input(id, slot).node : kNoNode;
             source != kNoNode && opOf(source) == "Identity" && m_graph.controls(source).empty();
             source = m_graph.input(id, slot).node) {
            const Port before = m_graph.input(source, 0);
            if (!before.exists() || opensBranch(opOf(before.node)) || isRef(m_graph.typeOf(before)))
                break;
            m_graph.setInput(id, slot, before);
            m_loosened.push_back(source);
        }
    }

    void bypassIfIdentity(NodeId id)
    {
        if (!m_graph.has(id) || opOf(id) != "Identity" || !m_graph.controls(id).empty() ||
            std::ranges::any_of(m_graph.uses(id), &Use::isControl))
            return;
        const Port source = m_graph.input(id, 0);
        if (!source.exists() || isRef(m_graph.typeOf(source)))
            return;
        m_graph.redirect({id, 0}, source);
        m_graph.remove(id);
    }

    void removeVariable(const LoopVariable& variable)
    {
        append(m_loosened, {variable.enter, m_graph.input(variable.next, 0).node});
        for (const NodeId id : {variable.merge, variable.branch, variable.next})
            m_graph.remove(id);
    }

    bool hasOnlyDataEdges(const LoopVariable& variable) const
    {
        return m_graph.controls(variable.next).empty() && m_graph.uses(Port{variable.merge, 1}).empty() &&
               m_graph.uses(Port{variable.merge, kControlPort}).empty() &&
               m_graph.uses(Port{variable.branch, kControlPort}).empty();
    }

    bool enterAsInvariant(const LoopVariable& variable)
    {
        if (m_graph.input(variable.next, 0) != Port{variable.branch, 1} || !hasOnlyDataEdges(variable) ||
            !variable.exits.empty())
            return false;
        m_graph.setAttr(variable.enter, "is_constant", Attr::ofBool(true));
        m_graph.redirect({variable.branch, 1}, {variable.enter, 0});
        m_graph.redirect({variable.merge, 0}, {variable.enter, 0});
        removeVariable(variable);
        return true;
    }

    /// A counter that nothing looks at.
    bool dropIfIdle(const LoopVariable& variable)
    {
        const NodeId sum = m_graph.input(variable.next, 0).node;
        const std::vector<Use> uses = m_graph.uses(variable.branch);
        if (uses.size() != 1 || uses.front().node != sum || !opIs(opOf(sum), OpKind::Add) ||
            m_graph.uses(sum).size() != 1 || m_graph.uses(variable.merge).size() != 1 || !hasOnlyDataEdges(variable))
            return false;
        loosenInputsOf(sum);
        removeVariable(variable);
        m_graph.remove(sum);
        return true;
    }

    /// A variable that only keeps the last value of another, as a layer's last output does with its state.
    bool dropIfTwin(const LoopVariable& variable)
    {
        const auto twin = std::ranges::find_if(m_variables, [&](const LoopVariable& other) {
            return other.merge != variable.merge && m_graph.input(other.next, 0) == m_graph.input(variable.next, 0);
        });
        if (twin == m_variables.end() || !m_graph.uses(Port{variable.branch, 1}).empty() ||
            m_graph.uses(variable.merge).size() != 1 || !hasOnlyDataEdges(variable) ||
            order().followsEffect(variable.enter) || tripCount(m_facts, m_loop).value_or(0) < 1)
            return false;
        for (const NodeId exit : variable.exits) {
            if (twin->exits.empty()) {
                m_graph.setInput(exit, 0, {twin->branch, 0});
                twin->exits.push_back(exit);
            } else {
                m_graph.become(exit, "Identity", std::array{Port{twin->exits.front(), 0}});
            }
        }
        removeVariable(variable);
        return true;
    }

    void shapeVariable(const LoopVariable& variable)
    {
        const Port inBody{variable.branch, 1};
        const std::string scope = m_graph[variable.branch].name;
        const Port identity = NodeBuilder(m_graph, scope).add("Identity", {inBody});
        m_graph.redirect(inBody, identity);
        m_pivots.push_back(identity.node);

        const std::optional<Counter> counter = counterOf(m_facts, variable);
        const NodeId sum = m_graph.input(variable.next, 0).node;
        if (!counter || !opIs(opOf(sum), OpKind::Add | OpKind::Subtract))
            return;
        // The converter swallows these constants, so the counter must not share them.
        const DType type = m_graph.typeOf(inBody);
        const Port start = m_graph.input(variable.enter, 0);
        loosenInputsOf(sum);
        m_loosened.push_back(start.node);
        m_graph.setInput(variable.enter, 0, outsideBuilder(scope, start).scalar(counter->start, type));
        keepWaiting(variable.enter, start);
        for (const Port& step : m_graph.inputs(sum)) {
            if (step != identity)
                keepWaitingForConstant(sum, step);
        }
        m_graph.become(sum, "Add",
                       std::array{identity, NodeBuilder(m_graph, scope, identity).scalar(counter->step, type)});
    }

    /// One that has no edge left followed effects only as the whole loop does.
    void keepWaitingForConstant(NodeId id, Port constant)
    {
        if (!m_graph[constant.node].inputs.empty())
            keepWaiting(id, constant);
    }

    NodeBuilder outsideBuilder(const std::string& scope, Port anchor)
    {
        return {m_graph, scope, isGuarded(m_index.input(m_variables.front().enter, 0).node) ? anchor : Port()};
    }

    void shapeCondition()
    {
        const NodeId test = m_graph.input(m_loop.condition, 0).node;
        for (const NodeId less : opOf(test) == "LogicalAnd" ? nodesOf(m_graph.inputs(test)) : std::vector{test}) {
            if (less == kNoNode || opOf(less) != "Less" || m_loop.variableAt(m_graph.input(less, 0).node) == nullptr)
                continue;
            const NodeId bound = m_graph.input(less, 1).node;
            const Port inLoop = m_graph.input(m_variables.front().enter, 0);
            NodeBuilder build = outsideBuilder(m_graph[less].name, inLoop);
            const Tensor* value =
                bound != kNoNode && opOf(bound) == "Const" ? m_graph[bound].attrs["value"].tensor() : nullptr;
            if (value == nullptr && (bound == kNoNode || !isInvariantEnter(m_graph[bound])))
                continue;
            Port length = value != nullptr ? build.constant(*value) : m_graph.input(bound, 0);
            if (opOf(length.node) != "StridedSlice")
                length = build.first(build.add("Reshape", {length, build.vector({1})}));
            if (value != nullptr)
                keepWaitingForConstant(less, {bound, 0});
            m_graph.setInput(less, 1, build.enter(length, m_frame.name, true, parallelIterations()));
            m_loosened.push_back(bound);
        }
    }

    void anchorLooseNodes()
    {
        const std::vector<bool> inCondition = reachedFrom(
            {m_loop.condition}, m_graph.idLimit(),
            [&](NodeId id, auto& open) { append(open, nodesOf(m_graph.inputs(id))); },
            [&](NodeId id) { return m_loop.variableAt(id) != nullptr || isInvariantEnter(m_graph[id]); });
        for (const NodeId id : m_nodes) {
            if (!m_graph.has(id) || (opOf(id) == "NoOp" && !m_graph.isUsed(id)))
                continue;
            const auto isInvariant = [&](NodeId source) {
                return source != kNoNode && isInvariantEnter(m_graph[source]);
            };
            if (std::ranges::all_of(nodesOf(m_graph.inputs(id)), isInvariant) &&
                std::ranges::all_of(m_graph.controls(id), isInvariant))
                m_graph.addControl(id, inCondition[id] ? m_variables.front().merge : m_pivots.front());
        }
    }

    const Loop& m_loop;
    const Frame& m_frame;
    std::vector<LoopVariable> m_variables;
    /// Those that run in this loop's iterations, and not in an inner one's.
    std::vector<NodeId> m_nodes;
    std::vector<NodeId> m_pivots;
};

/// What takes an array's last flow must take it straight from the Exit.
void bypassIdentitiesAfterExits(Rewriter& rewriter)
{
    GraphEditor& graph = rewriter.main();
    for (const NodeId id : graph.ids()) {
        if (!graph.has(id) || !graph[id].op.starts_with("TensorArray") || graph.inputs(id).size() < 2)
            continue;
        const int slot = static_cast<int>(graph.inputs(id).size()) - 1;
        const Port first = graph.input(id, slot);
        Port flow = first;
        while (flow.exists() && graph[flow.node].op == "Identity" && graph.controls(flow.node).empty())
            flow = graph.input(flow.node, 0);
        if (flow.exists() && isExit(graph[flow.node].op)) {
            graph.setInput(id, slot, flow);
            removeIfUnused(rewriter, kMainGraph, {first.node});
        }
    }
}

/// Where nothing has a side effect, a control edge matters only to keep a node in its branch or its loop. TensorFlow 2
/// adds many others, which tie up the Identity nodes that have to go. The loops' own edges are made anew.
void dropIdleControlEdges(Rewriter& rewriter, const GraphIndex& index)
{
    if (!std::ranges::all_of(index.ids(),
                             [&](NodeId id) { return rewriter.effects().of(index[id]).isOrderedByData(); }))
        return;
    const std::vector<bool> isConditional = conditionalNodes(index);
    std::vector<NodeId> loosened;
    for (const NodeId id : index.ids()) {
        for (const NodeId source : index.controls(id)) {
            if (isConditional[source])
                continue;
            rewriter.main().removeControl(id, source);
            // Within loops, each loop sweeps for itself.
            loosened.push_back(rewriter.isGuarded(kMainGraph, source) ? kNoNode : source);
        }
    }
    removeIfUnused(rewriter, kMainGraph, std::move(loosened));
}

/// Restores the Range that constant folding has made a constant of.
void restoreRanges(Rewriter& rewriter, const GraphAnalysis& facts)
{
    GraphEditor& graph = rewriter.main();
    for (const NodeId id : facts.index.withOp({"TensorArrayScatterV3", "TensorArrayGatherV3"})) {
        const bool scatters = facts.index.op(id) == "TensorArrayScatterV3";
        const Tensor* indices = facts.inputFacts(id, 1).constant;
        const auto& array = facts.inputFacts(id, 0).contents;
        if (indices == nullptr || !array || !graph.has(id) ||
            indices->shape != Shape::of({scatters ? facts.inputShape(id, 2).dim(0) : array->length}))
            continue;
        const auto isInPlace = [&](Dim at) { return indices->numberAt(at) == static_cast<double>(at); };
        if (indices->shape.dim(0) < 0 ||
            !std::ranges::all_of(std::views::iota(Dim{0}, indices->shape.dim(0)), isInPlace))
            continue;
        const std::vector<Port> inputs = graph.inputs(id);
        NodeBuilder build(rewriter, kMainGraph, id, inputs.back());
        const Port length = scatters ? build.first(build.add("Shape", {inputs[2]}))
                                     : build.add("TensorArraySizeV3", {inputs[0], inputs.back()});
        graph.setInput(id, 1, build.range(build.scalar(0), length));
        removeIfUnused(rewriter, kMainGraph, {inputs[1].node});
    }
}

} // namespace

void normalizeLoops(Rewriter& rewriter)
{
    rewriter.refresh();
    const GraphAnalysis& graph = rewriter.analysis().main();
    if (!graph.index.heldUpByCycles().empty())
        decline("the graph has a cycle that is no loop");
    const std::vector<Loop> loops = findLoops(graph);
    if (loops.size() + 1 == graph.frames.all().size())
        dropIdleControlEdges(rewriter, graph.index);
    for (const auto& loop : std::views::reverse(loops))
        LoopForm(rewriter, loop).run();
    bypassIdentitiesAfterExits(rewriter);
    restoreRanges(rewriter, graph);
}

} // namespace gm
