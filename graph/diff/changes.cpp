#include "diff/changes.h"

#include "base/text.h"

#include <algorithm>

namespace gm {
namespace {

void compareGraphs(GraphId id, const Graph& before, const Graph& after, std::vector<Change>& changes)
{
    for (NodeId node = 0; node < std::max(before.nodes.idLimit(), after.nodes.idLimit()); ++node) {
        const Node* was = before.nodes.find(node);
        const Node* is = after.nodes.find(node);
        if (was == is)
            continue;
        if (was == nullptr)
            changes.push_back({ChangeKind::Added, id, node, is->name});
        else if (is == nullptr)
            changes.push_back({ChangeKind::Removed, id, node, was->name});
        else if (!(*was == *is))
            changes.push_back({ChangeKind::Changed, id, node, is->name});
    }
}

void compareMetadata(const Metadata& before, const Metadata& after, std::vector<Change>& changes)
{
    const auto initOps = [](const Metadata& metadata) {
        return std::ranges::count(metadata.roots, Root::Kind::InitOp, &Root::kind);
    };
    const auto isSame = [](const ServingSignature& was, const ServingSignature& is) {
        const auto key = &SignatureTensor::key;
        return was.name == is.name && was.copyOf == is.copyOf &&
               std::ranges::equal(was.inputs, is.inputs, {}, key, key) &&
               std::ranges::equal(was.outputs, is.outputs, {}, key, key);
    };
    if (before.tags != after.tags)
        changes.push_back({.name = "tags"});
    if (!std::ranges::equal(before.signatures, after.signatures, isSame))
        changes.push_back({.name = "signatures"});
    if (before.hasObjectGraph != after.hasObjectGraph)
        changes.push_back({.name = "object graph"});
    if (initOps(before) != initOps(after))
        changes.push_back({.name = "main op"});
}

} // namespace

std::vector<Change> changesBetween(const Snapshot& before, const Snapshot& after)
{
    std::vector<Change> changes;
    for (const GraphId id : before.graphIds()) {
        if (!after.graphs[id])
            changes.push_back({ChangeKind::Removed, id, kNoNode, before.graphs[id]->name});
        else if (before.graphs[id] != after.graphs[id])
            compareGraphs(id, *before.graphs[id], *after.graphs[id], changes);
    }
    if (before.metadata != after.metadata)
        compareMetadata(before.metadata ? *before.metadata : Metadata(), *after.metadata, changes);
    return changes;
}

std::string summarize(const std::vector<Change>& changes)
{
    std::vector<std::string> parts;
    for (const auto& [kind, verb] : {std::pair(ChangeKind::Changed, "changed"), std::pair(ChangeKind::Added, "added"),
                                     std::pair(ChangeKind::Removed, "removed")}) {
        const auto count = std::ranges::count_if(
            changes, [kind](const Change& change) { return change.kind == kind && change.node != kNoNode; });
        if (count > 0)
            parts.push_back((parts.empty() ? counted(count, "node") : std::to_string(count)) + " " + verb);
    }
    const auto functions = std::ranges::count_if(
        changes, [](const Change& change) { return change.node == kNoNode && !change.isOfMetadata(); });
    if (functions > 0)
        parts.push_back(counted(functions, "function") + " removed");
    for (const Change& change : changes) {
        if (change.isOfMetadata())
            parts.push_back(change.name + " changed");
    }
    return parts.empty() ? "no change" : join(parts);
}

} // namespace gm
