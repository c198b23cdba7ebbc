#include "edits/control_flow/control_flow.h"

#include "analysis/calls.h"
#include "analysis/liveness.h"
#include "edits/primitive.h"
#include "ops/op_kinds.h"

#include <array>
#include <set>

namespace gm {
namespace {

/// Inlining a branch can uncover further conditionals.
constexpr int kMostRounds = 32;

class BranchRemover : Primitive {
public:
    BranchRemover(Rewriter& rewriter, const Analysis& analysis, GraphId graph)
        : Primitive(rewriter, analysis.graph(graph)), m_liveness(analysis.graph(graph))
    {
    }

    void run()
    {
        for (const NodeId id : m_index.ids()) {
            if (!m_graph.has(id) || m_liveness.isDead(id))
                continue;
            const std::optional<int> taken = m_liveness.takenBranch(id);
            if (m_index.is(id, OpKind::Merge) || runsWhenDead(m_index[id].op))
                waitPastDeadNodes(id);
            if (m_index.is(id, OpKind::Merge))
                keepLiveInputs(id);
            else if (taken && m_index.is(id, OpKind::Switch))
                bypassSwitch(id, *taken);
        }
        removeDeadNodes();
        for (const NodeId id : m_index.withKind(OpKind::If)) {
            const std::optional<int> taken = m_graph.has(id) ? m_liveness.takenBranch(id) : std::nullopt;
            if (const std::optional<Call> call = callOf(m_index[id], m_rewriter.analysis().ops()); call && taken)
                inlineCall(m_rewriter, m_graph.id(), id, call->functions[1 - *taken], 1);
        }
        sweep(std::move(m_loosened));
    }

private:
    /// What leads into a dead branch still runs, and a ControlTrigger has nothing else to keep it in its loop.
    void waitPastDeadNodes(NodeId id)
    {
        std::set<NodeId> seen;
        for (std::vector<NodeId> open{id}; !open.empty();) {
            const NodeId next = takeLast(open);
            std::vector<Port> sources(m_index.inputs(next).begin(), m_index.inputs(next).end());
            for (const NodeId control : m_index.controls(next))
                sources.push_back({control, kControlPort});
            for (const Port& source : sources) {
                const bool isDead =
                    source.index == kControlPort ? m_liveness.isDead(source.node) : m_liveness.isDead(source);
                if (!source.exists() || (next == id && !isDead) || !seen.insert(source.node).second)
                    continue;
                if (m_liveness.isDead(source.node))
                    open.push_back(source.node);
                else if (m_facts.frames.ofOutputs(source.node) == m_facts.frames.ofInputs(id) &&
                         (runsWhenDead(m_index[id].op) || order().mustWait(id, source.node)))
                    m_graph.addControl(id, source.node);
            }
        }
    }

    void keepLiveInputs(NodeId merge)
    {
        const std::span<const Port> before = m_index.inputs(merge);
        const std::vector<Port> now = m_graph.inputs(merge);
        std::vector<Port> live;
        double position = 0;
        for (std::size_t slot = 0; slot < before.size(); ++slot) {
            if (!m_liveness.isDead(before[slot])) {
                live.push_back(now[slot]);
                position = static_cast<double>(slot);
            }
        }
        if (live.size() == before.size())
            return;
        if (live.size() > 1) {
            if (!m_graph.uses(Port{merge, 1}).empty())
                decline("{} tells which input it took, and would have to count them anew", m_index[merge].name);
            m_graph.setInputs(merge, live);
            m_graph.setAttr(merge, "N", Attr::ofInt(std::ssize(live)));
            return;
        }
        if (!m_graph.uses(Port{merge, 1}).empty()) {
            const NodeId index = m_graph.addConstant(m_index[merge].name + "/index",
                                                     makeTensor(DType::Int32, Shape::scalar(), std::array{position}),
                                                     m_graph.asSource(merge));
            m_graph.addControl(index, merge);
            m_graph.redirect({merge, 1}, {index, 0});
        }
        m_graph.become(merge, m_index[merge].op == "RefMerge" ? "RefIdentity" : "Identity", live);
    }

    void bypassSwitch(NodeId id, int taken)
    {
        const std::vector<Port> inputs = m_graph.inputs(id);
        for (const Use& use : m_index.uses(id)) {
            // The branch's pivot may be left with nothing that hangs on it.
            m_loosened.push_back(m_index[use.node].op == "Identity" ? use.node : kNoNode);
        }
        if (taken == 1) {
            for (const Use& use : m_graph.uses(Port{id, 1}))
                m_graph.setInput(use.node, use.slot, {id, 0});
        }
        m_graph.become(id, m_index[id].op == "RefSwitch" ? "RefIdentity" : "Identity", std::span(inputs).first(1));
        // The predicate may be all that keeps the branch inside an enclosing loop or branch.
        if (inputs[1] != inputs[0] && isGuarded(inputs[1].node))
            m_graph.addAnchor(id, inputs[1]);
        else if (inputs[1] != inputs[0])
            keepWaiting(id, inputs[1]);
        append(m_loosened, {id, inputs[1].node});
    }

    void removeDeadNodes()
    {
        for (const NodeId id : m_index.ids()) {
            if (!m_liveness.isDead(id))
                continue;
            if (m_index[id].role == NodeRole::Result)
                decline("the result {} lies in a branch that is never taken", m_index[id].name);
            for (const Use& use : m_graph.uses(id)) {
                if (use.isControl())
                    m_graph.removeControl(use.node, id);
            }
            append(m_loosened, nodesOf(m_index.inputs(id)));
            append(m_loosened, m_index.controls(id));
            m_graph.remove(id);
        }
    }

    Liveness m_liveness;
};

} // namespace

void removeDeadBranches(Rewriter& rewriter)
{
    bool hasChanged = true;
    for (int round = 0; hasChanged && round < kMostRounds; ++round) {
        hasChanged = false;
        rewriter.refresh();
        const std::unique_ptr<const Analysis> analysis = rewriter.analyseStrictly();
        for (const GraphId graph : rewriter.graphsWithKnownCallers()) {
            const std::size_t before = rewriter.graph(graph).mark();
            BranchRemover(rewriter, *analysis, graph).run();
            hasChanged = hasChanged || rewriter.graph(graph).mark() != before;
        }
        if (hasChanged)
            rewriter.removeUnusedFunctions();
    }
}

} // namespace gm
