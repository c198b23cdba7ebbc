#include "analysis/differences.h"

#include <tuple>

namespace gm {
namespace {

/// A function's result may have the name of one of its nodes, and a broken graph may have a name twice.
using Key = std::tuple<std::string, std::string, NodeRole, int>;

std::map<Key, const Node*> nodesByName(const Snapshot& snapshot)
{
    std::map<Key, const Node*> nodes;
    for (const GraphId graphId : snapshot.graphIds()) {
        const Graph& graph = *snapshot.graphs[graphId];
        for (const NodeId id : graph.nodes.ids()) {
            Key key{graph.name, graph.nodes[id].name, graph.nodes[id].role, 0};
            while (!nodes.emplace(key, &graph.nodes[id]).second)
                ++std::get<int>(key);
        }
    }
    return nodes;
}

} // namespace

std::vector<Difference> differencesByName(const Snapshot& before, const Snapshot& after)
{
    std::vector<Difference> differences;
    std::map<Key, const Node*> unmatched = nodesByName(after);
    for (const auto& [key, was] : nodesByName(before)) {
        const auto is = unmatched.extract(key);
        if (!is)
            differences.push_back({ChangeKind::Removed, std::get<0>(key), was->name, {was->op}});
        else if (!(*was == *is.mapped()))
            differences.push_back(
                {ChangeKind::Changed, std::get<0>(key), was->name, describeDifferences(*was, *is.mapped())});
    }
    for (const auto& [key, is] : unmatched)
        differences.push_back({ChangeKind::Added, std::get<0>(key), is->name, {is->op}});
    return differences;
}

std::string_view toString(ChangeKind kind)
{
    if (kind == ChangeKind::Changed)
        return "changed";
    return kind == ChangeKind::Added ? "added" : "removed";
}

} // namespace gm
