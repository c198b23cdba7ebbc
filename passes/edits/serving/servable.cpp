#include "edits/serving/serving.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "base/containers.h"
#include "base/text.h"
#include "formats/origin.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

/// That of a text model is not read.
void requireEditableObjectGraph(const Snapshot& snapshot)
{
    if (snapshot.hasObjectGraph() && snapshot.origin->isPartial)
        decline("the object graph of a text model cannot be edited; ask for the binary saved_model.pb");
}

ServingSignature newSignature(const Analysis& analysis)
{
    const Snapshot& snapshot = analysis.snapshot();
    if (snapshot.hasObjectGraph())
        decline("the model was saved without a signature, so its graph calls none of its functions; ask the author to "
                "pass signatures= to tf.saved_model.save");
    ServingSignature signature = proposeSignature(analysis);
    if (signature.outputs.empty())
        decline("no outputs were found for a signature");
    signature.copyOf = "";
    for (std::vector<SignatureTensor>* entries : {&signature.inputs, &signature.outputs}) {
        for (SignatureTensor& entry : *entries)
            entry = withNameInFile(snapshot, entry);
    }
    return signature;
}

void repeatAsDefault(Metadata& metadata, const std::string& name)
{
    ServingSignature signature = *findBy(metadata.signatures, name, &ServingSignature::name);
    signature.copyOf = signature.copyOf.value_or(name);
    signature.name = kDefaultSignature;
    removeSignature(metadata, signature.name);
    // The nodes of sparse entries are known only as roots.
    for (const Root& root : std::vector(metadata.roots)) {
        if (root.kind <= Root::Kind::Output && root.owner == name)
            metadata.roots.push_back({root.kind, root.node, signature.name});
    }
    metadata.signatures.push_back(std::move(signature));
    std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
}

void editSignature(Rewriter& rewriter, const std::string& name,
                   const std::function<void(Metadata&, ServingSignature&)>& edit)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    const std::vector<std::string> names = callableSignatures(snapshot);
    if (!contains(names, name))
        throw EditError(
            fmt::format("there is no signature {}; the file has {}", name, names.empty() ? "none" : join(names)));
    requireEditableObjectGraph(snapshot);
    rewriter.editMetadata([&](Metadata& metadata) {
        ServingSignature& signature = *std::ranges::find(metadata.signatures, name, &ServingSignature::name);
        signature.copyOf = signature.copyOf.value_or(name);
        edit(metadata, signature);
        std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
    });
    rewriter.refresh();
}

NodeId initializerOf(const GraphIndex& index, const UnfilledTable& table, const std::vector<bool>& isChosen)
{
    std::vector<NodeId> fills = table.fills;
    if (std::ranges::any_of(fills, [&](NodeId id) { return isChosen[id]; }))
        std::erase_if(fills, [&](NodeId id) { return !isChosen[id]; });
    if (fills.size() > 1)
        decline("both {} and {} fill {}; choose with init=NODE", index[fills[0]].name, index[fills[1]].name,
                index[table.table].name);
    return fills.front();
}

/// A loader feeds nothing but the paths of the assets.
void requireNoFeeds(const Analysis& analysis, NodeId fill)
{
    const GraphIndex& index = analysis.main().index;
    const std::vector<NodeId> assets = rootsOf(analysis.snapshot(), index, Root::Kind::Asset);
    const std::vector<bool> isNeeded = upstreamOf(index, {fill});
    for (const NodeId id : index.withKind(OpKind::Placeholder)) {
        if (isNeeded[id] && index.op(id) != "PlaceholderWithDefault" && !contains(assets, id))
            decline("{} fills its table from {}, which no loader feeds", index[fill].name, index[id].name);
    }
}

} // namespace

void setServingTag(Rewriter& rewriter)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    if (hasGraphForServing(snapshot))
        return;
    if (snapshot.metadata && !snapshot.metadata->tags.empty())
        rewriter.weaken({.text = fmt::format("no host asks for the tags {}", join(snapshot.metadata->tags, ","))});
    rewriter.editMetadata([](Metadata& metadata) { metadata.tags = {kServingTag}; });
    rewriter.refresh();
}

void setDefaultSignature(Rewriter& rewriter, const std::string& chosen)
{
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    const std::vector<std::string> names = callableSignatures(snapshot);
    if (!chosen.empty() && !contains(names, chosen))
        decline("there is no signature {}; the file has {}", chosen, names.empty() ? "none" : join(names));
    const bool hasDefault = contains(names, kDefaultSignature);
    if (hasDefault && (chosen.empty() || chosen == kDefaultSignature))
        return;
    if (chosen.empty() && names.size() > 1)
        decline("any of {} could be {}; choose with signature=NAME", join(names), kDefaultSignature);

    if (!names.empty())
        requireEditableObjectGraph(snapshot);
    if (hasDefault)
        rewriter.weaken({.text = fmt::format("no client needs the former {}", kDefaultSignature)});
    rewriter.editMetadata([&](Metadata& metadata) {
        if (names.empty())
            putSignature(metadata, newSignature(rewriter.analysis()));
        else
            repeatAsDefault(metadata, chosen.empty() ? names.front() : chosen);
    });
    rewriter.refresh();
}

void addStateToSignatures(Rewriter& rewriter, NodeId input, NodeId output)
{
    if (callableSignatures(rewriter.analysis().snapshot()).empty())
        return;
    rewriter.refresh();
    const Analysis& analysis = rewriter.analysis();
    const GraphIndex& index = analysis.main().index;
    const std::vector<bool> feeds = upstreamOf(index, {output});
    const auto isFedBy = [&](const SignatureTensor& entry) {
        const NodeId id = tensorOf(analysis, entry).node;
        return id != kNoNode && feeds[id];
    };
    rewriter.editMetadata([&](Metadata& metadata) {
        for (ServingSignature signature : std::vector(metadata.signatures)) {
            if (!upstreamOf(index, nodesOf(interfaceOf(analysis).outputsOf(signature.name)))[input] &&
                std::ranges::none_of(signature.inputs, isFedBy))
                continue;
            signature.copyOf = "";
            signature.inputs.push_back(
                withNameInFile(analysis.snapshot(), describeTensor(analysis.main(), {input, 0})));
            signature.outputs.push_back(
                withNameInFile(analysis.snapshot(), describeTensor(analysis.main(), {output, 0})));
            putSignature(metadata, std::move(signature));
        }
    });
}

void registerTableInitializers(Rewriter& rewriter, const std::vector<NodeId>& chosen)
{
    const Analysis& analysis = rewriter.analysis();
    const std::vector<UnfilledTable> tables = tablesThatNoLoaderFills(analysis);
    if (tables.empty())
        return;
    GraphEditor& graph = rewriter.main();
    NodeId mainOp = mainOpOf(analysis);
    if (mainOp == kNoNode) {
        mainOp = graph.add("main_op", "NoOp", {});
        rewriter.editMetadata([&](Metadata& metadata) {
            // One that names a node which is gone would be left out on saving.
            std::erase_if(metadata.roots, [](const Root& old) { return old.owner == kMainOpCollection; });
            metadata.roots.push_back({Root::Kind::InitOp, graph[mainOp].name, std::string(kMainOpCollection)});
        });
    }
    const GraphIndex& index = analysis.main().index;
    const std::vector<bool> isChosen = upstreamOf(index, chosen);
    for (const UnfilledTable& table : tables) {
        const NodeId fill = initializerOf(index, table, isChosen);
        requireNoFeeds(analysis, fill);
        graph.addControl(mainOp, fill);
    }
    rewriter.refresh();
}

void setTags(Rewriter& rewriter, const std::vector<std::string>& tags)
{
    rewriter.editMetadata([&](Metadata& metadata) {
        const auto isSame = [&](const auto& other) { return std::ranges::is_permutation(other, tags); };
        if (std::ranges::any_of(metadata.otherTagSets, isSame))
            throw EditError("another graph of the SavedModel has the tags " + join(tags, ","));
        metadata.tags = tags;
    });
    rewriter.refresh();
}

void renameSignature(Rewriter& rewriter, const std::string& from, const std::string& to)
{
    editSignature(rewriter, from, [&](Metadata& metadata, ServingSignature& signature) {
        if (to.empty() || std::ranges::count(metadata.signatures, to, &ServingSignature::name) > 0)
            throw EditError(fmt::format("a signature needs a name that no other has, and \"{}\" is none", to));
        signature.name = to;
        for (Root& root : metadata.roots)
            root.owner = root.kind <= Root::Kind::Output && root.owner == from ? to : root.owner;
    });
}

void renameSignatureKey(Rewriter& rewriter, const std::string& signature, Root::Kind side, const std::string& from,
                        const std::string& to)
{
    editSignature(rewriter, signature, [&](Metadata&, ServingSignature& edited) {
        std::vector<SignatureTensor>& entries = side == Root::Kind::Input ? edited.inputs : edited.outputs;
        const auto entry = std::ranges::find(entries, from, &SignatureTensor::key);
        if (entry == entries.end())
            throw EditError(fmt::format("the signature {} has no such key {}", signature, from));
        if (to.empty() || std::ranges::count(entries, to, &SignatureTensor::key) > 0)
            throw EditError(fmt::format("a key needs a name that no other has, and \"{}\" is none", to));
        entry->keyInFile = entry->keyInFile.value_or(from);
        entry->key = to;
    });
}

} // namespace gm
