#include "edits/serving/servable.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "edits/serving/signature_edits.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// Metadata goes by the names in the file, so the entry gets such a name too.
Root rootOf(const Snapshot& snapshot, Root::Kind kind, SignatureTensor& entry, const std::string& signature)
{
    const Input named = parseInput(entry.tensor);
    Root root{kind, snapshot.nameInFile(named.node), signature};
    entry.tensor = fmt::format("{}:{}", root.node, named.port);
    return root;
}

ServingSignature newSignature(const Analysis& analysis, std::vector<Root>& roots)
{
    const Snapshot& snapshot = analysis.snapshot();
    if (snapshot.hasObjectGraph())
        decline("the model was saved without a signature, so its graph calls none of its functions; ask the author to "
                "pass signatures= to tf.saved_model.save");
    ServingSignature signature = proposeSignature(analysis);
    if (signature.outputs.empty())
        decline("no outputs were found for a signature");
    signature.copyOf = "";
    for (const Root::Kind kind : {Root::Kind::Input, Root::Kind::Output}) {
        for (SignatureTensor& entry : kind == Root::Kind::Input ? signature.inputs : signature.outputs)
            roots.push_back(rootOf(snapshot, kind, entry, signature.name));
    }
    return signature;
}

ServingSignature copiedSignature(const Snapshot& snapshot, const std::string& name, std::vector<Root>& roots)
{
    requireEditableObjectGraph(snapshot);
    ServingSignature signature = *std::ranges::find(snapshot.metadata->signatures, name, &ServingSignature::name);
    signature.copyOf = signature.copyOf.value_or(name);
    signature.name = kDefaultSignature;
    for (const Root& root : snapshot.metadata->roots) {
        if (root.kind <= Root::Kind::Output && root.owner == name)
            roots.push_back({root.kind, root.node, signature.name});
    }
    return signature;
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
        if (isNeeded[id] && index.op(id) != "PlaceholderWithDefault" && std::ranges::count(assets, id) == 0)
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
    if (!chosen.empty() && std::ranges::count(names, chosen) == 0)
        decline("there is no signature {}; the file has {}", chosen, names.empty() ? "none" : join(names));
    const bool hasDefault = std::ranges::count(names, kDefaultSignature) > 0;
    if (hasDefault && (chosen.empty() || chosen == kDefaultSignature))
        return;
    if (chosen.empty() && names.size() > 1)
        decline("any of {} could be {}; choose with signature=NAME", join(names), kDefaultSignature);

    std::vector<Root> roots;
    const ServingSignature signature = names.empty()
                                           ? newSignature(rewriter.analysis(), roots)
                                           : copiedSignature(snapshot, chosen.empty() ? names.front() : chosen, roots);
    if (hasDefault)
        rewriter.weaken({.text = fmt::format("no client needs the former {}", kDefaultSignature)});
    rewriter.editMetadata([&](Metadata& metadata) {
        std::erase_if(metadata.signatures, [&](const ServingSignature& old) { return old.name == signature.name; });
        std::erase_if(metadata.roots,
                      [&](const Root& old) { return old.kind <= Root::Kind::Output && old.owner == signature.name; });
        metadata.signatures.push_back(signature);
        std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
        metadata.roots.insert(metadata.roots.end(), roots.begin(), roots.end());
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
        for (ServingSignature& signature : metadata.signatures) {
            if (!upstreamOf(index, nodesOf(interfaceOf(analysis).outputsOf(signature.name)))[input] &&
                std::ranges::none_of(signature.inputs, isFedBy))
                continue;
            signature.copyOf = "";
            for (const Root::Kind kind : {Root::Kind::Input, Root::Kind::Output}) {
                SignatureTensor entry =
                    describeTensor(analysis.main(), {kind == Root::Kind::Input ? input : output, 0});
                metadata.roots.push_back(rootOf(analysis.snapshot(), kind, entry, signature.name));
                (kind == Root::Kind::Input ? signature.inputs : signature.outputs).push_back(std::move(entry));
            }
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

} // namespace gm
