#include "edits/freezing.h"

#include "analysis/key_matching.h"
#include "edits/frozen_chain.h"
#include "edits/pruning.h"
#include "formats/origin.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// What protobuf can read.
constexpr Dim kLargestGraph = INT32_MAX;

void attachCheckpoint(Rewriter& rewriter)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    if (snapshot.variables.checkpoint)
        return;
    if (snapshot.origin->checkpointBeside.empty())
        decline("the values of the variables are not in this file; give their checkpoint");
    const Result<std::shared_ptr<const Checkpoint>> beside = openCheckpoint(snapshot.origin->checkpointBeside);
    if (!beside)
        decline("{}", beside.error().message);
    rewriter.variables().checkpoint = *beside;
    rewriter.refresh();
}

std::map<NodeId, Tensor> readValues(const Analysis& analysis, const std::vector<NodeId>& variables)
{
    const Checkpoint& checkpoint = *analysis.snapshot().variables.checkpoint;
    const KeyMatching matching = matchKeys(analysis);
    std::map<NodeId, const WantedKey*> keys;
    for (const WantedKey& wanted : matching.wanted) {
        if (matching.pairs.contains(wanted.key) &&
            fits(wanted, checkpoint.tensors.at(matching.pairs.at(wanted.key).stored)))
            keys.emplace(wanted.variable, &wanted);
    }
    std::vector<std::string> valueless;
    std::map<std::string, Dim> sizes;
    for (const NodeId id : variables) {
        if (!keys.contains(id)) {
            valueless.push_back(analysis.main().index[id].name);
            continue;
        }
        const StoredTensor& stored = checkpoint.tensors.at(matching.pairs.at(keys[id]->key).stored);
        sizes[keys[id]->key] = multiplyDims(stored.shape.elementCount(), elementSize(stored.dtype));
    }
    // An initializer would give random weights without a word.
    if (!valueless.empty())
        decline("the checkpoint has no value for {}", joinFirst(valueless, 8));
    Dim total = 0;
    for (const auto& [key, size] : sizes)
        total = addDims(total, size);
    if (total < 0 || total > kLargestGraph)
        decline("the weights would not fit in a GraphDef, which protobuf cannot read past 2 GiB");

    std::map<NodeId, Tensor> values;
    for (const NodeId id : variables) {
        Result<Tensor> value =
            readTensor(checkpoint, matching.pairs.at(keys[id]->key).stored).and_then([&](const Tensor& whole) {
                return sliceOf(whole, keys[id]->slice);
            });
        if (!value)
            decline("{}", value.error().message);
        values[id] = *std::move(value);
    }
    return values;
}

} // namespace

void freezeVariables(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    rewriter.refresh();
    const std::vector<bool> isNeeded = upstreamOf(rewriter.analysis().main().index, nodesOf(outputs));
    GraphEditor& graph = rewriter.main();
    std::vector<NodeId> variables = graph.ids();
    std::erase_if(variables, [&](NodeId id) { return !isNeeded[id] || !isVariable(graph[id].op); });
    for (const GraphId function : rewriter.graphIds()) {
        const GraphAnalysis& body = rewriter.analysis().graph(function);
        if (variables.empty() && function != kMainGraph && body.isInUse && !body.index.withOp(isVariable).empty())
            decline("the only variables are those that {} makes for itself", body.index.graph().name);
    }
    if (!variables.empty())
        attachCheckpoint(rewriter);
    for (auto& [id, value] :
         variables.empty() ? std::map<NodeId, Tensor>() : readValues(rewriter.analysis(), variables)) {
        const DType type = value.dtype;
        graph.become(id, "Const", {}, {{"dtype", Attr::ofType(type)}, {"value", Attr::ofTensor(std::move(value))}});
        graph.removeAttr(id, kColocation);
    }

    rewriter.variables() = {.areFrozen = true};
    keepOnly(rewriter, outputs);
    rewriter.refresh();
    for (const NodeId id : variables) {
        for (const Use& use : graph.uses(Port{id, 0})) {
            // What still writes to a variable stays a finding, for drop-training-writes to judge.
            if (graph.has(use.node) && graph.input(use.node, use.slot).node == id)
                rewriter.attempt([&] { retypeFrozenChain(rewriter, kMainGraph, use.node, use.slot); });
        }
    }
}

void renameRestoredKeys(Rewriter& rewriter)
{
    const Analysis& analysis = rewriter.analysis();
    if (!analysis.snapshot().variables.checkpoint)
        decline("no checkpoint is given");
    const KeyMatching matching = matchKeys(analysis);
    std::set<std::pair<GraphId, NodeId>> restores;
    for (const WantedKey& wanted : matching.wanted) {
        if (wanted.restore != kNoNode)
            restores.emplace(wanted.graph, wanted.restore);
    }
    // Savers change too, so that the graph reads what it writes.
    for (const GraphId graph : rewriter.graphIds()) {
        for (const NodeId id : analysis.graph(graph).index.ids()) {
            if (isOneOf(analysis.graph(graph).index[id].op, {"SaveV2", "Save", "SaveSlices"}))
                restores.emplace(graph, id);
        }
    }
    for (const auto& [graphId, id] : restores) {
        const GraphAnalysis& facts = analysis.graph(graphId);
        const Tensor* names = facts.inputFacts(id, 1).constant;
        if (names == nullptr)
            continue;
        Tensor renamed = *names;
        for (std::string& key : renamed.strings)
            key = matching.pairs.contains(key) ? matching.pairs.at(key).stored : key;
        rewriter.graph(graphId).setAttr(forwardingPathTo(facts.index, facts.index.input(id, 1)).front(), "value",
                                        Attr::ofTensor(std::move(renamed)));
    }
    rewriter.variables().chosenKeys.clear();
}

} // namespace gm
