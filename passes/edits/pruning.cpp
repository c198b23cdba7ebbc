#include "edits/pruning.h"

#include "analysis/calls.h"
#include "model/layer.h"
#include "model/op_kinds.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {
namespace {

bool hasSideEffects(const GraphEditor& graph, NodeId id)
{
    const std::string& op = graph[id].op;
    if (graph[id].attrs.find(layer::kId) != nullptr)
        return isOneOf(op, {"Result", "Assign", "Parameter"});
    const OpSignature* signature = graph.signature(id);
    const bool onlyReads = op.find("Random") != std::string::npos ||
                           isOneOf(op, {"ReadVariableOp", "ResourceGather", "TruncatedNormal", "RestoreV2"});
    return signature == nullptr || isVariableWrite(op) || (signature->isStateful && !onlyReads);
}

bool isTable(std::string_view op)
{
    return op.find("HashTable") != std::string_view::npos;
}

bool fills(std::string_view op)
{
    return op == "Assign" || op == "AssignVariableOp" || op.starts_with("InitializeTable") ||
           op.starts_with("LookupTableImport");
}

/// The nodes that give the needed variables and tables their contents, without the model's own inputs.
std::vector<NodeId> fillersOf(const GraphIndex& index, const std::vector<bool>& isNeeded)
{
    std::vector<bool> dependsOnData(index.idLimit());
    std::vector<NodeId> fillers;
    for (const NodeId id : index.order()) {
        const std::string& op = index[id].op;
        dependsOnData[id] =
            (isPlaceholder(op) && isNeeded[id]) || isPipelineRead(op) ||
            std::ranges::any_of(index.inputs(id), [&](Port port) { return port.exists() && dependsOnData[port.node]; });
        const NodeId target = index.input(id, 0).node;
        if (fills(op) && target != kNoNode && isNeeded[target] && !dependsOnData[id] &&
            (isVariable(index[target].op) || isTable(index[target].op)))
            fillers.push_back(id);
    }
    return fillers;
}

bool needsVariables(const GraphIndex& index, NodeId root)
{
    const std::vector<bool> isNeeded = upstreamOf(index, {root});
    return std::ranges::any_of(index.ids(), [&](NodeId id) {
        const bool takesFileName = isPlaceholder(index[id].op) && id != root;
        return isNeeded[id] &&
               (isVariable(index[id].op) || takesFileName || isOneOf(index[id].op, {"SaveV2", "RestoreV2"}));
    });
}

/// Each output needs a Result, and each state that is read needs its Assign.
void keepOnlyLayers(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    GraphEditor& graph = rewriter.main();
    std::vector<NodeId> roots = nodesOf(outputs);
    for (const Port& output :
         rewriter.base().snapshot().versions.producer >= kFirstIrWithOpsets ? outputs : std::vector<Port>()) {
        const std::size_t before = roots.size();
        for (const Use& use : graph.uses(output)) {
            if (graph[use.node].op == "Result")
                roots.push_back(use.node);
        }
        if (roots.size() == before && graph[output.node].op != "Result")
            roots.push_back(graph.add(graph[output.node].name + "/Result", "Result", std::span(&output, 1)));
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
    for (const NodeId id : index.ids()) {
        if (!isKept[id])
            graph.remove(id);
    }
    removeUnusedFunctions(rewriter);
}

} // namespace

void removeIfUnused(Rewriter& rewriter, GraphId graphId, std::vector<NodeId> candidates)
{
    GraphEditor& graph = rewriter.graph(graphId);
    while (!candidates.empty()) {
        const NodeId id = candidates.back();
        candidates.pop_back();
        if (!graph.has(id) || graph[id].role != NodeRole::Operation || rewriter.isPublic(graphId, id) ||
            hasSideEffects(graph, id) || !graph.uses(id).empty())
            continue;
        for (const Input& input : graph[id].inputs)
            candidates.push_back(graph.find(input.node));
        graph.remove(id);
    }
}

void keepOnly(Rewriter& rewriter, const std::vector<Port>& tensors)
{
    if (rewriter.base().ops().isIr())
        return keepOnlyLayers(rewriter, tensors);
    const std::vector<NodeId> outputs = nodesOf(tensors);
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    std::vector<bool> isKept = upstreamOf(index, outputs);
    std::vector<NodeId> roots = fillersOf(index, isKept);
    const bool hasState = std::ranges::any_of(
        index.ids(), [&](NodeId id) { return isKept[id] && (isVariable(index[id].op) || isTable(index[id].op)); });
    const std::vector<NodeId> fillers = roots;
    for (const NodeId id : rewriter.loaderNodes()) {
        const bool isEmptyInitializer = rewriter.main().has(id) && index[id].op == "NoOp" && index[id].inputs.empty();
        if (isEmptyInitializer ||
            (hasState && rewriter.main().has(id) && !(rewriter.variables().areFrozen && needsVariables(index, id))))
            roots.push_back(id);
    }
    roots.insert(roots.end(), outputs.begin(), outputs.end());
    isKept = upstreamOf(index, roots);

    // The host runs the fillers through the NoOp nodes that group them.
    GraphEditor& graph = rewriter.main();
    for (std::vector<NodeId> open = fillers; !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        for (const Use& use : index.uses(id)) {
            if (index[use.node].op == "NoOp" && !isKept[use.node]) {
                isKept[use.node] = true;
                open.push_back(use.node);
            }
        }
    }
    for (const NodeId id : index.ids()) {
        for (const NodeId source : index.controls(id)) {
            if (isKept[id] && !isKept[source])
                graph.removeControl(id, source);
        }
    }
    for (const NodeId id : index.ids()) {
        if (!isKept[id])
            graph.remove(id);
    }
    removeUnusedFunctions(rewriter);
}

void removeUnusedFunctions(Rewriter& rewriter)
{
    const Snapshot snapshot = rewriter.commit();
    if (snapshot.hasObjectGraph())
        return;
    const std::vector<bool> isReachable = reachableGraphs(snapshot, OpLookup(snapshot, rewriter.analysis().target()));
    for (const GraphId id : snapshot.graphIds()) {
        if (!isReachable[id])
            rewriter.removeFunction(id);
    }
}

} // namespace gm
