#include "edits/cleanup/pruning.h"

#include "analysis/dependence.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "analysis/variable_writes.h"
#include "base/containers.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "targets/opsets.h"

namespace gm {
namespace {

/// The nodes that give the needed variables and tables their contents, without the model's own inputs.
std::vector<NodeId> fillersOf(const GraphIndex& index, const std::vector<bool>& isNeeded)
{
    const std::vector<bool> dependsOnData = varyingNodes(index, [&](NodeId id) {
        return index.is(id, OpKind::PipelineRead) || (index.is(id, OpKind::Placeholder) && isNeeded[id]);
    });
    return filtered(index.order(), [&](NodeId id) {
        const NodeId target = index.source(id, 0);
        return index.is(id, OpKind::Overwrite | OpKind::TableFill) &&
               index.is(target, OpKind::Variable | OpKind::Table) && isNeeded[target] && !dependsOnData[id];
    });
}

/// What a loader needs of the rest, if it is to load the part that is kept.
std::vector<NodeId> rootsToKeep(Rewriter& rewriter, const std::vector<bool>& isKept)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    const GraphIndex& index = rewriter.analysis().main().index;
    const std::vector<LocatedRoot> roots = rootsOf(snapshot, index);
    const bool hasState = std::ranges::any_of(
        index.ids(), [&](NodeId id) { return isKept[id] && rewriter.effects().of(index[id]).holdsState; });
    std::set<std::string_view> cutSignatures;
    for (const auto& [root, node] : roots) {
        if (root->kind == Root::Kind::Output && !isKept[node])
            cutSignatures.insert(root->owner);
    }
    std::vector<NodeId> kept;
    for (const auto& [root, node] : roots) {
        const bool isEmptyInitOp = root->kind == Root::Kind::InitOp && index[node].inputs.empty();
        if (root->kind == Root::Kind::Input || root->kind == Root::Kind::Output
                ? !cutSignatures.contains(root->owner)
                : root->kind != Root::Kind::VariablePart && (hasState || snapshot.hasObjectGraph() || isEmptyInitOp))
            kept.push_back(node);
    }
    return kept;
}

/// A loader makes a variable of a collection's entry only if all of its parts are there.
std::vector<NodeId> partsOfKeptVariables(const Snapshot& snapshot, const GraphIndex& index,
                                         const std::vector<bool>& isKept)
{
    std::vector<NodeId> parts;
    for (const auto& [root, node] : rootsOf(snapshot, index)) {
        const NodeId variable =
            root->kind == Root::Kind::VariablePart ? index.find(snapshot.presentName(root->owner)) : kNoNode;
        if (variable != kNoNode && isKept[variable])
            parts.push_back(node);
    }
    return parts;
}

/// Anything that nothing takes may be an output to the host, even a constant.
void noteDroppedResults(Rewriter& rewriter, const std::vector<bool>& isKept)
{
    const GraphIndex& index = rewriter.analysis().main().index;
    // Signatures say what the host fetches.
    if (!callableSignatures(rewriter.analysis().snapshot()).empty())
        return;
    const std::vector<bool> isNonInference = nonInferenceNodesOf(index);
    std::vector<std::string> names;
    for (const NodeId id : index.ids()) {
        if (!isKept[id] && !isNonInference[id] && index.uses(id).empty() && !index.outputTypes(id).empty() &&
            !rewriter.isGuarded(kMainGraph, id))
            names.push_back(index[id].name);
    }
    if (!names.empty())
        rewriter.note(
            fmt::format("Dropped, though the host may fetch them: {}. To keep one, name it among the outputs.",
                        joinFirst(names, 12)));
}

void removeAllBut(Rewriter& rewriter, const std::vector<bool>& isKept)
{
    for (const NodeId id : rewriter.analysis().main().index.ids()) {
        if (!isKept[id])
            rewriter.main().remove(id);
    }
    rewriter.removeUnusedFunctions();
}

/// Each output needs a Result, and each state that is read needs its Assign.
void keepOnlyLayers(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    GraphEditor& graph = rewriter.main();
    std::vector<NodeId> roots = nodesOf(outputs);
    if (rewriter.base().snapshot().versions.producer >= kFirstIrWithOpsets) {
        for (const Port& output : outputs) {
            const std::size_t before = roots.size();
            for (const Use& use : graph.uses(output)) {
                if (graph[use.node].op == "Result")
                    roots.push_back(use.node);
            }
            if (roots.size() == before && graph[output.node].op != "Result")
                roots.push_back(graph.addBeside(output.node, "/Result", "Result", std::span(&output, 1)));
        }
    }
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    std::vector<bool> isKept;
    for (std::size_t count = 0; count != roots.size();) {
        count = roots.size();
        isKept = upstreamOf(index, roots);
        std::set<std::string> states;
        for (const NodeId id : index.ids()) {
            if (isKept[id] && index[id].op == "ReadValue")
                states.insert(layer::textOf(index[id].attrs["variable_id"]));
        }
        std::ranges::copy_if(index.ids(), std::back_inserter(roots), [&](NodeId id) {
            return !isKept[id] && index[id].op == "Assign" &&
                   states.contains(layer::textOf(index[id].attrs["variable_id"]));
        });
    }
    removeAllBut(rewriter, isKept);
}

} // namespace

void removeIfUnused(Rewriter& rewriter, GraphId graphId, std::vector<NodeId> candidates)
{
    GraphEditor& graph = rewriter.graph(graphId);
    const OpKind ends = rewriter.base().dialect().declaresEnds ? OpKind::Result | OpKind::Placeholder : OpKind::None;
    while (!candidates.empty()) {
        const NodeId id = takeLast(candidates);
        if (!graph.has(id) || graph[id].role != NodeRole::Operation || rewriter.isPublic(graphId, id) ||
            graph.isUsed(id) || opIs(graph[id].op, ends) || !rewriter.effectsOf(graphId, id).isDispensable())
            continue;
        for (const Input& input : graph[id].inputs)
            candidates.push_back(graph.find(input.node));
        graph.remove(id);
    }
}

void removeOrphanedConstants(Rewriter& rewriter)
{
    const GraphIndex& before = rewriter.base().main().index;
    std::vector<NodeId> sources;
    for (const NodeId id : rewriter.main().editedNodes()) {
        if (!rewriter.main().isNew(id))
            append(sources, nodesOf(before.inputs(id)));
    }
    removeIfUnused(rewriter, kMainGraph, filtered(sources, [&](NodeId id) { return before.is(id, OpKind::Constant); }));
}

std::vector<Port> withHostUpdates(Rewriter& rewriter, std::vector<Port> outputs)
{
    if (!rewriter.base().dialect().declaresEnds)
        append(outputs, firstOutputsOf(updatesThatHostRuns(rewriter.analysis(), outputs)));
    return outputs;
}

void keepOnly(Rewriter& rewriter, const std::vector<Port>& tensors)
{
    if (rewriter.base().dialect().declaresEnds)
        return keepOnlyLayers(rewriter, tensors);
    const std::vector<NodeId> outputs = nodesOf(tensors);
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    std::vector<bool> isKept = upstreamOf(index, outputs);
    const std::vector<NodeId> fillers = fillersOf(index, isKept);
    std::vector<NodeId> roots = rootsToKeep(rewriter, isKept);
    append(roots, fillers);
    append(roots, outputs);
    append(roots, partsOfKeptVariables(rewriter.analysis().snapshot(), index, upstreamOf(index, roots)));
    isKept = upstreamOf(index, roots);

    // The host runs the fillers through the NoOp nodes that group them.
    GraphEditor& graph = rewriter.main();
    for (std::vector<NodeId> open = fillers; !open.empty();) {
        for (const Use& use : index.uses(takeLast(open))) {
            if (index[use.node].op == "NoOp" && !isKept[use.node]) {
                isKept[use.node] = true;
                open.push_back(use.node);
            }
        }
    }
    noteDroppedResults(rewriter, isKept);
    for (const NodeId id : index.ids()) {
        for (const NodeId source : index.controls(id)) {
            if (isKept[id] && !isKept[source])
                graph.removeControl(id, source);
        }
    }
    removeAllBut(rewriter, isKept);
}

} // namespace gm
