#include "edits/sizes/size_audit.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/stop.h"
#include "ops/op_kinds.h"
#include "ops/op_table.h"

#include <algorithm>

namespace gm {
namespace {

std::map<NodeId, std::string> conflictsIn(const GraphAnalysis& graph)
{
    std::map<NodeId, std::string> reasons;
    for (const Inference* inference : {&graph.imported, &graph.deep}) {
        for (const ShapeProblem& problem : inference->problems)
            reasons.emplace(problem.node, problem.conflict.reason);
    }
    return reasons;
}

/// If the new size ends a conflict, the model was never built for the former one.
bool endsConflict(const SizeChange& change)
{
    return std::ranges::any_of(change.before.snapshot().graphIds(), [&](GraphId graph) {
        return conflictsIn(change.after.graph(graph)).size() < conflictsIn(change.before.graph(graph)).size();
    });
}

void requireNoNewConflict(const SizeChange& change, GraphId graph)
{
    const std::map<NodeId, std::string> known = conflictsIn(change.before.graph(graph));
    for (const auto& [id, reason] : conflictsIn(change.after.graph(graph))) {
        if (!known.contains(id))
            declineResize("{} takes no other size than {} there{}", change.after.graph(graph).index[id].name,
                          change.ofInput.from, change.isOpen ? "" : ": it " + reason);
    }
}

/// The axis goes on in a function, a body or a list, and is looked at there.
bool handsAxisOver(const ChangedGraph& graph, NodeId id)
{
    const std::string& op = graph.index.op(id);
    return callOf(graph.index[id], graph.change.before.ops()) ||
           isOneOf(op, {"TensorIterator", "TensorListFromTensor", "TensorListSetItem", "TensorListPushBack",
                        "TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArrayGatherV3"});
}

/// It measures, reports or ends the graph.
bool onlyLooks(const GraphIndex& index, NodeId id)
{
    return index.is(id, OpKind::Result | OpKind::Summary | OpKind::Measure) ||
           isOneOf(index.op(id), {"Assert", "PrintV2"});
}

/// Whether the op's shape rule gives an output the axis as it is, before and after.
bool passesAxisOn(const ChangedGraph& graph, const AxisUse& use)
{
    const std::string& op = graph.index.op(use.node);
    // A join along the axis, or a repetition of it, makes another size of it.
    const bool mayGrow = opIs(op, OpKind::Concat) || op == "Tile";
    const auto isSame = [&](const ChangedAxis& axis) {
        return mayGrow || use.axis.from < 0 ||
               (axis.from == use.axis.from && (axis.to == use.axis.to || axis.to < 0 || use.axis.to < 0));
    };
    const auto hasIt = [&](int output) { return std::ranges::any_of(graph.axesOf({use.node, output}), isSame); };
    if (op == "IdentityN")
        return hasIt(use.slot);
    // The first output of an RNN or a batch norm is as good as any, and some nodes have thousands.
    return hasIt(0) || (graph.index.outputTypes(use.node).size() > 1 && hasIt(1));
}

/// Adds the use to `computing` if the op works on the axis itself.
void checkUse(const ChangedGraph& graph, const AxisUse& use, std::vector<AxisUse>& computing)
{
    using enum OpKind;
    const GraphIndex& index = graph.index;
    const std::string& op = index.op(use.node);
    if (onlyLooks(index, use.node) || (use.axis.from >= 0 && handsAxisOver(graph, use.node)))
        return;
    const bool hasRule = index.row(use.node).rule != nullptr;
    if (!hasRule || handsAxisOver(graph, use.node) || !graph.before.outputShape(use.node).hasRank())
        declineResize("the size cannot be followed through {} ({}), since the shape of its result is unknown",
                      index[use.node].name, op);
    // It takes any batch, and any number of boxes if the priors follow.
    if (op == "DetectionOutput" && (use.axis.position == 0 || !graph.axesOf(index.input(use.node, 2)).empty()))
        return;
    // Past its longest length, it gives zeros.
    if (op.starts_with("BlockLSTM") && use.slot == 1 && use.axis.position == 0 &&
        !graph.followsInput(index.input(use.node, 0)))
        graph.refuseNumber(use.node, 0, graph.writtenAt(use.node, 0, 0), use.axis.from);
    computing.push_back(use);
    const bool takesAnySize = index.is(use.node, MatrixProduct | Summation | Reduction | ArgExtreme | ValueShaped);
    if (!takesAnySize && !acceptsIndexing(graph, use) && !acceptsWindow(graph, use) && !passesAxisOn(graph, use))
        declineResize("{} ({}) does not hand the new size on, and may be made for the former size {}",
                      index[use.node].name, op, graph.change.ofInput.from);
}

/// Inference widens what a loop carries or a list holds where two sizes meet, and reports no conflict.
void requireOneSize(const ChangedGraph& graph, NodeId id)
{
    const auto fits = [](const TensorFacts& facts) {
        return !facts.contents || !facts.contents->written || unify(facts.contents->shape, *facts.contents->written);
    };
    for (int output = 0; output < std::ssize(graph.index.outputTypes(id)); ++output) {
        const bool isLost = std::ranges::any_of(graph.axesOf({id, output}),
                                                [](const ChangedAxis& axis) { return axis.from >= 0 && axis.to < 0; });
        const bool joinsPaths = graph.index.is(id, OpKind::Merge | OpKind::While | OpKind::If | OpKind::Case);
        if ((joinsPaths && isLost) ||
            (fits(graph.before.facts({id, output})) && !fits(graph.after.facts({id, output}))))
            declineResize("the new size meets the former size {} in {}", graph.change.ofInput.from,
                          graph.index[id].name);
    }
}

void auditGraph(const ChangedGraph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<AxisUse> computing;
    for (const NodeId id : nodes) {
        throwIfStopped();
        for (int slot = 0; slot < std::ssize(graph.index.inputs(id)); ++slot) {
            for (const ChangedAxis& axis : graph.axesOf(graph.index.input(id, slot)))
                checkUse(graph, {id, slot, axis, graph.before.inputShape(id, slot).rank()}, computing);
        }
        requireOneSize(graph, id);
    }
    requireNoDerivedConstants(graph, nodes, computing);
}

/// What only trains or saves the model has no say.
void auditWhatRuns(const SizeChange& change, void (*audit)(const ChangedGraph&, const std::vector<NodeId>&))
{
    const GraphIndex& main = change.before.main().index;
    const std::vector<NodeId> outputs = nodesOf(interfaceOf(change.before).outputs);
    const std::vector<bool> isNeeded = upstreamOf(main, outputs.empty() ? main.ids() : outputs);
    const std::vector<bool> isCalled = graphsCalledBy(change.before, isNeeded);
    for (const GraphId id : change.before.snapshot().graphIds()) {
        if (!isCalled[id])
            continue;
        std::vector<NodeId> nodes = change.before.graph(id).index.order();
        std::erase_if(nodes, [&](NodeId node) { return id == kMainGraph && !isNeeded[node]; });
        audit(ChangedGraph(change, id), nodes);
    }
}

} // namespace

void requireSafeResize(const SizeChange& change)
{
    if (endsConflict(change))
        return;
    for (const GraphId id : change.before.snapshot().graphIds())
        requireNoNewConflict(change, id);
    auditWhatRuns(change, auditGraph);
}

void requireUnambiguousResize(const Analysis& before, const Analysis& after)
{
    const AxisFlow none;
    const SizeChange change{before, after, none, {}};
    if (!endsConflict(change))
        auditWhatRuns(change, requireNoAmbiguity);
}

} // namespace gm
