#include "edits/variables/variables.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "base/containers.h"
#include "base/parallel.h"
#include "edits/cleanup/pruning.h"
#include "edits/serving/serving.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "keys/key_matching.h"
#include "objects/twin_signatures.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

/// What protobuf can read.
constexpr Dim kLargestGraph = INT32_MAX;

std::string howToChoose(const std::vector<std::string>& signatures)
{
    return fmt::format("Choose one of {} with --pass freeze:signature=NAME", join(signatures));
}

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
    Variables variables = rewriter.variables();
    variables.checkpoint = *beside;
    rewriter.setVariables(std::move(variables));
    rewriter.refresh();
}

std::vector<NodeId> stateWrittenFor(Rewriter& rewriter, std::vector<NodeId> roots)
{
    const GraphIndex& index = rewriter.analysis().main().index;
    return rewriter.effects().stateWrittenBy(index, markedNodes(index, upstreamOf(index, std::move(roots))));
}

/// Other than the default, whose writes stay as findings.
std::vector<std::string> signaturesThatWrite(Rewriter& rewriter)
{
    const Analysis& analysis = rewriter.analysis();
    std::vector<std::string> names = callableSignatures(analysis.snapshot());
    std::erase_if(names, [&](const std::string& name) {
        return name == kDefaultSignature ||
               std::ranges::none_of(stateWrittenFor(rewriter, nodesOf(interfaceOf(analysis).outputsOf(name))),
                                    [&](NodeId id) { return analysis.main().index.is(id, OpKind::Variable); });
    });
    return names;
}

/// Without the outputs of signatures that change variables, as long as another signature is left.
std::vector<Port> withoutTraining(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    const Analysis& analysis = rewriter.analysis();
    if (!analysis.snapshot().metadata || outputs != interfaceOf(analysis).outputs)
        return outputs;
    const std::vector<std::string> training = signaturesThatWrite(rewriter);
    std::vector<Port> serving;
    for (const std::string& name : callableSignatures(analysis.snapshot())) {
        if (!contains(training, name))
            std::ranges::copy(interfaceOf(analysis).outputsOf(name), std::back_inserter(serving));
    }
    if (serving.empty() || training.empty())
        return outputs;
    rewriter.weaken(
        {.text = fmt::format("the signature {} is not needed; it changes variables, and is dropped", join(training))});
    return serving;
}

/// Those that the outputs read, or that the init op fills a table from. One that the init op itself fills stays.
std::vector<NodeId> variablesToFreeze(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    const GraphIndex& index = rewriter.analysis().main().index;
    const std::vector<bool> isServed = upstreamOf(index, nodesOf(outputs));
    const std::vector<NodeId> initOps = rootsOf(snapshot, index, Root::Kind::InitOp);
    const std::vector<NodeId> initialized = stateWrittenFor(rewriter, initOps);
    std::vector<NodeId> restores = rootsOf(snapshot, index, Root::Kind::Restore);
    if (restores.empty())
        restores = filtered(index.withKind(OpKind::TableFill),
                            [&](NodeId id) { return index.op(index.producer(id, 1)).starts_with("Restore"); });
    const std::vector<NodeId> restored = stateWrittenFor(rewriter, restores);
    for (const NodeId id : restored) {
        if (isServed[id] && !index.is(id, OpKind::Variable))
            decline("the contents of {} ({}) lie in the checkpoint, and no constant can stand for them; keep the model "
                    "as a SavedModel or a MetaGraph",
                    index[id].name, index.op(id));
    }
    const std::vector<bool> isSetUp = upstreamOf(index, initOps);
    std::vector<NodeId> variables;
    for (const NodeId id : index.withKind(OpKind::Variable)) {
        const bool isInitialized = std::ranges::binary_search(initialized, id);
        const bool isReadInSetUp = std::ranges::any_of(index.uses(id), [&](const Use& use) {
            return isSetUp[use.node] && !index.is(use.node, OpKind::Overwrite);
        });
        if (isInitialized && (isServed[id] || isReadInSetUp) && std::ranges::binary_search(restored, id))
            decline("the init op changes {} after it is restored, so the checkpoint does not have its value",
                    index[id].name);
        if (!isInitialized && (isServed[id] || isSetUp[id]))
            variables.push_back(id);
    }
    return variables;
}

void notePairing(Rewriter& rewriter, const KeyMatching& matching)
{
    std::size_t byName = 0;
    for (const auto& [wanted, pair] : matching.pairs) {
        if (pair.rule.empty())
            ++byName;
        else
            rewriter.note(fmt::format("{} → {} ({})", pair.stored, wanted, pair.rule));
    }
    if (byName > 0)
        rewriter.note(
            fmt::format("The checkpoint has {} under the name that the graph asks for.", counted(byName, "key")));
}

/// tf-keras exports a variable of mixed precision under two keys.
bool holdSameValues(const Checkpoint& checkpoint, const std::string& key, const std::string& other)
{
    if (key == other)
        return true;
    const Result<Tensor> one = readTensor(checkpoint, key);
    const Result<Tensor> two = readTensor(checkpoint, other);
    return one && two && *one == *two;
}

std::map<NodeId, Tensor> readValues(Rewriter& rewriter, const std::vector<NodeId>& variables)
{
    const Analysis& analysis = rewriter.analysis();
    const Checkpoint& checkpoint = *analysis.snapshot().variables.checkpoint;
    const KeyMatching matching = matchKeys(analysis);
    const auto storedKeyOf = [&](const std::string& key) { return matching.pairs.at(key).stored; };
    std::map<NodeId, const WantedKey*> keys;
    for (const WantedKey& wanted : matching.wanted) {
        if (!matching.pairs.contains(wanted.key) || !fits(wanted, checkpoint.tensors.at(storedKeyOf(wanted.key))))
            continue;
        const std::string& first = keys.emplace(wanted.variable, &wanted).first->second->key;
        if (!holdSameValues(checkpoint, storedKeyOf(first), storedKeyOf(wanted.key)) &&
            contains(variables, wanted.variable))
            decline("one saver fills {0} from {1} and another from {2}, and the file does not say which counts; "
                    "remove the other's Assign with delete-nodes, or give the MetaGraph whose saver_def names one",
                    analysis.main().index[wanted.variable].name, first, wanted.key);
    }
    for (const NodeId id : variables) {
        if (const auto* copy = keys.contains(id) ? nullptr : findIn(keys, exportedCopyOf(analysis, id)))
            keys[id] = *copy;
    }
    notePairing(rewriter, matching);
    std::vector<std::string> valueless;
    std::map<std::string, Dim> sizes;
    for (const NodeId id : variables) {
        if (!keys.contains(id)) {
            valueless.push_back(analysis.main().index[id].name);
            continue;
        }
        const StoredTensor& stored = checkpoint.tensors.at(storedKeyOf(keys[id]->key));
        sizes[keys[id]->key] = multiplyDims(stored.shape.elementCount(), elementSize(stored.dtype));
    }
    // An initializer would give random weights without a word.
    if (!valueless.empty())
        decline("the checkpoint has no value for {}{}", joinFirst(valueless, 8),
                matching.unused.empty() ? "" : " that is certain; pair its keys with --map OLD=NEW");
    Dim total = 0;
    for (const auto& [key, size] : sizes)
        total = addDims(total, size);
    if (total < 0 || total > kLargestGraph)
        decline("the weights would not fit in a GraphDef, which protobuf cannot read past 2 GiB");

    // Their checksums take the time.
    std::vector<Result<Tensor>> read(variables.size());
    forEachInParallel(variables.size(), true, [&](std::size_t nth) {
        const WantedKey& wanted = *keys.at(variables[nth]);
        read[nth] = readTensor(checkpoint, storedKeyOf(wanted.key)).and_then([&](const Tensor& whole) {
            return sliceOf(whole, wanted.slice);
        });
    });
    std::map<NodeId, Tensor> values;
    for (std::size_t nth = 0; nth < variables.size(); ++nth) {
        if (!read[nth])
            decline("{}", read[nth].error().message);
        values[variables[nth]] = *std::move(read[nth]);
    }
    return values;
}

} // namespace

void freezeVariables(Rewriter& rewriter, const std::vector<Port>& asked)
{
    inlineInitialValues(rewriter, asked);
    const std::vector<Port> outputs = withHostUpdates(rewriter, withoutTraining(rewriter, asked));
    const std::vector<NodeId> variables = variablesToFreeze(rewriter, outputs);
    GraphEditor& graph = rewriter.main();
    for (const GraphId function : rewriter.graphIds()) {
        const GraphAnalysis& body = rewriter.analysis().graph(function);
        if (variables.empty() && function != kMainGraph && body.isInUse &&
            !body.index.withKind(OpKind::Variable).empty())
            decline("the only variables are those that {} makes for itself", body.index.graph().name);
    }
    if (!variables.empty()) {
        attachCheckpoint(rewriter);
        for (auto& [id, value] : readValues(rewriter, variables)) {
            graph.becomeConstant(id, std::move(value));
            graph.removeAttr(id, kColocation);
        }
    }

    // Without the object graph, tf.saved_model.load takes the model for one of TensorFlow 1, whose assets are
    // constants.
    for (const Asset& asset : assetsOf(rewriter.analysis().snapshot())) {
        const NodeId id = graph.find(rewriter.analysis().snapshot().presentName(asset.node));
        if (id != kNoNode && graph[id].op == "Placeholder")
            graph.becomeConstant(id, {.dtype = DType::String, .shape = Shape::scalar(), .strings = {asset.fileName}});
    }
    rewriter.setVariables({.areFrozen = true});
    keepOnly(rewriter, outputs);
    rewriter.refresh();
    for (const NodeId id : variables) {
        if (!graph.has(id))
            continue;
        for (const Use& use : graph.uses(Port{id, 0})) {
            // What still writes to a variable stays a finding, for drop-training-writes to judge.
            if (graph.has(use.node) && graph.input(use.node, use.slot).node == id)
                rewriter.attempt([&] { retypeFrozenChain(rewriter, kMainGraph, use.node, use.slot); });
        }
    }
}

void freezeAllSignatures(Rewriter& rewriter)
{
    const std::vector<Port> outputs = dropTwinSignatures(rewriter);
    const std::vector<std::string> names = callableSignatures(rewriter.analysis().snapshot());
    if (const std::vector<std::string> writing = signaturesThatWrite(rewriter); names.size() > 1 && !writing.empty())
        decline("the signature {} changes variables, which a frozen model cannot. {}", join(writing),
                howToChoose(names));
    requireCommonInputs(rewriter.analysis());
    if (outputs.empty())
        decline("no outputs were found; name them");
    freezeVariables(rewriter, outputs);
}

void renameRestoredKeys(Rewriter& rewriter)
{
    const Analysis& analysis = rewriter.analysis();
    if (!analysis.snapshot().variables.checkpoint)
        decline("no checkpoint is given");
    const KeyMatching matching = matchKeys(analysis);
    notePairing(rewriter, matching);
    std::set<std::pair<GraphId, NodeId>> restores;
    for (const WantedKey& wanted : matching.wanted) {
        if (wanted.restore != kNoNode)
            restores.emplace(wanted.graph, wanted.restore);
    }
    // Savers change too, so that the graph reads what it writes.
    for (const GraphId graph : rewriter.graphIds()) {
        for (const NodeId id : analysis.graph(graph).index.withKind(OpKind::Save))
            restores.emplace(graph, id);
    }
    for (const auto& [graphId, id] : restores) {
        const GraphAnalysis& facts = analysis.graph(graphId);
        const Tensor* names = facts.inputFacts(id, 1).constant;
        if (names == nullptr)
            continue;
        Tensor renamed = *names;
        for (std::string& key : renamed.strings)
            key = matching.pairs.contains(key) ? matching.pairs.at(key).stored : key;
        rewriter.graph(graphId).setAttr(forwardedFrom(facts.index, facts.index.input(id, 1)), "value",
                                        Attr::ofTensor(std::move(renamed)));
    }
    Variables variables = rewriter.variables();
    variables.chosenKeys.clear();
    rewriter.setVariables(std::move(variables));
}

std::vector<Port> dropTwinSignatures(Rewriter& rewriter)
{
    rewriter.refresh();
    const std::vector<std::string> twins = twinSignatures(rewriter.analysis());
    if (twins.empty())
        return interfaceOf(rewriter.analysis()).outputs;
    rewriter.note(fmt::format("The signature {} computes the same as another, and goes.", join(twins)));
    rewriter.editMetadata([&](Metadata& metadata) {
        for (const std::string& twin : twins)
            removeSignature(metadata, twin);
    });
    rewriter.refresh();
    return interfaceOf(rewriter.analysis()).outputs;
}

void requireCommonInputs(const Analysis& model)
{
    std::vector<std::string> names = callableSignatures(model.snapshot());
    // One that has been cut off is listed until the model is saved.
    std::erase_if(names, [&](const std::string& name) { return interfaceOf(model).outputsOf(name).empty(); });
    if (names.size() < 2 || !model.target().has(Trait::ReadsUnneededNodes))
        return;
    const std::vector<NodeId>& inputs = interfaceOf(model).inputs;
    const auto takesAllInputs = [&](const std::string& name) {
        const std::vector<bool> isNeeded = upstreamOf(model.main().index, nodesOf(interfaceOf(model).outputsOf(name)));
        return std::ranges::all_of(inputs, [&](NodeId id) { return isNeeded[id]; });
    };
    if (!takesAllInputs(contains(names, kDefaultSignature) ? std::string(kDefaultSignature) : names.front()))
        decline("{} runs all of a frozen graph at once, and the signatures take different inputs. {}",
                model.target().title, howToChoose(names));
}

} // namespace gm
