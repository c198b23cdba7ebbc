#include "analysis/loading.h"

#include "analysis/effects.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"

#include <set>

namespace gm {
namespace {

std::set<std::string_view> stateFilledOnLoad(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    std::vector<NodeId> roots = rootsOf(analysis.snapshot(), index, Root::Kind::Restore);
    roots.push_back(mainOpOf(analysis));
    std::set<std::string_view> names;
    for (const NodeId id : EffectAccount(analysis).stateWrittenBy(index, markedNodes(index, upstreamOf(index, roots))))
        names.insert(sharedNameOf(index[id]));
    return names;
}

} // namespace

const std::string& sharedNameOf(const Node& node)
{
    const std::string* name = node.attrs["shared_name"].string();
    return name != nullptr && !name->empty() ? *name : node.name;
}

NodeId mainOpOf(const Analysis& analysis)
{
    const std::vector<LocatedRoot> roots = rootsOf(analysis.snapshot(), analysis.main().index);
    for (const std::string_view place :
         std::array<std::string_view, 3>{"__saved_model_init_op", kMainOpCollection, "legacy_init_op"}) {
        for (const auto& [root, node] : roots) {
            if (root->kind == Root::Kind::InitOp && root->owner == place)
                return node;
        }
    }
    return kNoNode;
}

std::vector<std::string> callableSignatures(const Snapshot& snapshot)
{
    if (!snapshot.metadata)
        return {};
    const auto isCallable = [](const std::string& name) { return !name.starts_with("__saved_model_"); };
    return filtered(mapped(snapshot.metadata->signatures, &ServingSignature::name), isCallable);
}

bool hasGraphForServing(const Snapshot& snapshot)
{
    const std::vector<std::string> sought{kServingTag};
    return snapshot.metadata &&
           (snapshot.metadata->tags == sought || contains(snapshot.metadata->otherTagSets, sought));
}

std::vector<UnfilledTable> tablesThatNoLoaderFills(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    const std::vector<NodeId> staticTables = index.withKind(OpKind::StaticTable);
    if (staticTables.empty())
        return {};
    const std::vector<bool>& isServed = interfaceOf(analysis).isNeeded;
    std::set<std::string_view> settled = stateFilledOnLoad(analysis);
    std::map<std::string_view, std::vector<NodeId>> fills;
    for (const NodeId fill : index.withKind(OpKind::TableFill)) {
        const NodeId table = index.source(fill, 0);
        if (table != kNoNode && isServed[fill])
            settled.insert(sharedNameOf(index[table]));
        else if (table != kNoNode)
            fills[sharedNameOf(index[table])].push_back(fill);
    }
    // TensorFlow 2 fills a table inside a function.
    const EffectAccount effects(analysis);
    for (const NodeId table : staticTables) {
        for (const Use& use : index.uses(table)) {
            if (!isServed[use.node] && index.op(use.node) == "StatefulPartitionedCall" &&
                std::ranges::binary_search(effects.stateWrittenBy(index, std::span(&use.node, 1)), table))
                fills[sharedNameOf(index[table])].push_back(use.node);
        }
    }
    std::vector<UnfilledTable> tables;
    for (const NodeId id : staticTables) {
        const std::string& name = sharedNameOf(index[id]);
        if (isServed[id] && fills.contains(name) && settled.insert(name).second)
            tables.push_back({id, fills[name]});
    }
    return tables;
}

std::vector<NodeId> variablesThatNoLoaderFills(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    const std::vector<bool>& isServed = interfaceOf(analysis).isNeeded;
    const std::set<std::string_view> filled = stateFilledOnLoad(analysis);
    return filtered(index.withKind(OpKind::Variable),
                    [&](NodeId id) { return isServed[id] && !filled.contains(sharedNameOf(index[id])); });
}

NodeId exportedCopyOf(const Analysis& analysis, NodeId variable)
{
    // In a graph of TensorFlow 1, a variable that starts from another is a moving average, and has moved on since.
    const Metadata* inFile = analysis.snapshot().metadata.get();
    while (inFile != nullptr && inFile->before)
        inFile = inFile->before.get();
    if (inFile == nullptr || !inFile->hasObjectGraph)
        return kNoNode;
    const GraphIndex& index = analysis.main().index;
    std::set<NodeId> copies;
    for (const Use& read : index.uses(variable)) {
        if (index.op(read.node) != "ReadVariableOp")
            continue;
        for (const Use& write : index.uses(read.node)) {
            if (index.op(write.node) == "AssignVariableOp" && write.slot == 1)
                copies.insert(index.producer(write.node, 0));
        }
    }
    return copies.size() == 1 ? *copies.begin() : kNoNode;
}

} // namespace gm
