#include "diff/changes.h"

#include "base/text.h"

#include <fmt/core.h>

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
    return changes;
}

std::string summarize(const std::vector<Change>& changes)
{
    std::vector<std::string> parts;
    const auto functions = std::ranges::count(changes, kNoNode, &Change::node);
    for (const auto& [kind, verb] : {std::pair(ChangeKind::Changed, "changed"), std::pair(ChangeKind::Added, "added"),
                                     std::pair(ChangeKind::Removed, "removed")}) {
        const auto count =
            std::ranges::count(changes, kind, &Change::kind) - (kind == ChangeKind::Removed ? functions : 0);
        if (count > 0)
            parts.push_back((parts.empty() ? counted(count, "node") : std::to_string(count)) + " " + verb);
    }
    if (functions > 0)
        parts.push_back(counted(functions, "function") + " removed");
    return parts.empty() ? "no change" : join(parts);
}

} // namespace gm
