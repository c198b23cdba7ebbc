#include "edits/nodes/provenance.h"

#include <map>

namespace gm {

NodeRef findSource(const Analysis& earlier, const Node& node)
{
    const Provenance own{.node = node.name, .earlier = node.provenance};
    for (const Provenance* source = &own; source != nullptr; source = source->earlier.get()) {
        const GraphId graph = source->function.empty() ? kMainGraph : earlier.ops().findFunction(source->function);
        if (const NodeId id = graph != kNoGraph ? earlier.graph(graph).index.find(source->node) : kNoNode;
            id != kNoNode)
            return {graph, id};
    }
    return {};
}

void copyProvenance(const Snapshot& written, Snapshot& read)
{
    std::map<std::pair<std::string_view, std::string_view>, std::shared_ptr<const Provenance>> known;
    for (const GraphId graphId : written.graphIds()) {
        const Graph& graph = *written.graphs[graphId];
        for (const NodeId id : graph.nodes.ids()) {
            if (graph.nodes[id].provenance)
                known[{graph.name, graph.nodes[id].name}] = graph.nodes[id].provenance;
        }
    }
    for (const GraphId graphId : read.graphIds()) {
        Graph graph = *read.graphs[graphId];
        for (const NodeId id : graph.nodes.ids()) {
            if (const auto found = known.find({graph.name, graph.nodes[id].name}); found != known.end()) {
                Node node = graph.nodes[id];
                node.provenance = found->second;
                graph.nodes.put(id, std::make_shared<const Node>(std::move(node)));
            }
        }
        read.graphs[graphId] = std::make_shared<const Graph>(std::move(graph));
    }
}

} // namespace gm
