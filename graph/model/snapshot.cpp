#include "model/snapshot.h"

#include "base/containers.h"

namespace gm {

std::vector<NodeId> nodesWithRole(const Graph& function, NodeRole role)
{
    return filtered(function.nodes.ids(), [&](NodeId id) { return function.nodes[id].role == role; });
}

std::vector<GraphId> Snapshot::graphIds() const
{
    return filtered(std::views::iota(0, static_cast<GraphId>(graphs.size())),
                    [&](GraphId id) { return graphs[id] != nullptr; });
}

bool Snapshot::isEdited() const
{
    return (metadata && metadata->before) ||
           std::ranges::any_of(graphs, [](const auto& graph) { return !graph || graph->isEdited; });
}

std::string Snapshot::presentName(std::string_view nameInFile) const
{
    const auto renamed = renames.find(nameInFile);
    return renamed == renames.end() ? std::string(nameInFile) : renamed->second;
}

std::string Snapshot::nameInFile(const std::string& present) const
{
    const auto renamed = std::ranges::find_if(renames, [&](const auto& entry) { return entry.second == present; });
    return renamed == renames.end() ? present : renamed->first;
}

std::map<std::string, int> countOps(const Snapshot& snapshot)
{
    std::map<std::string, int> counts;
    for (const GraphId graph : snapshot.graphIds()) {
        const NodeTable& nodes = snapshot.graphs[graph]->nodes;
        for (const NodeId id : nodes.ids()) {
            if (nodes[id].role == NodeRole::Operation)
                ++counts[nodes[id].op];
        }
    }
    return counts;
}

} // namespace gm
