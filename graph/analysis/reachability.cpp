#include "analysis/reachability.h"

#include "analysis/calls.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {

std::vector<bool> upstreamOf(const GraphIndex& index, std::vector<NodeId> roots, Follow follow)
{
    std::vector<bool> isUpstream(index.idLimit());
    while (!roots.empty()) {
        const NodeId id = roots.back();
        roots.pop_back();
        if (id == kNoNode || isUpstream[id])
            continue;
        isUpstream[id] = true;
        for (const Port& port : index.inputs(id))
            roots.push_back(port.node);
        if (follow == Follow::DataAndControl)
            roots.insert(roots.end(), index.controls(id).begin(), index.controls(id).end());
    }
    return isUpstream;
}

std::vector<bool> graphsCalledBy(const Analysis& analysis, const std::vector<bool>& isMarked)
{
    std::vector<bool> isReached(analysis.snapshot().graphs.size(), !analysis.dialect().hasCalls);
    isReached[kMainGraph] = true;
    for (std::vector<GraphId> open{kMainGraph}; isReached.size() > 1 && !open.empty();) {
        const GraphAnalysis& graph = analysis.graph(open.back());
        open.pop_back();
        for (const NodeId id : graph.index.callers()) {
            if (graph.id == kMainGraph && !isMarked[id])
                continue;
            for (const GraphId function : functionsUsedBy(graph.index[id], analysis.ops())) {
                if (function != kNoGraph && !isReached[function]) {
                    isReached[function] = true;
                    open.push_back(function);
                }
            }
        }
    }
    return isReached;
}

std::vector<bool> downstreamOf(const GraphIndex& index, std::vector<NodeId> roots, Along along)
{
    std::vector<bool> isDownstream(index.idLimit());
    for (const NodeId id : roots)
        isDownstream[id] = true;
    while (!roots.empty()) {
        const std::span<const Use> uses = index.uses(roots.back());
        roots.pop_back();
        for (const Use& use : uses) {
            if (isDownstream[use.node] || (use.isControl() && along == Along::DataEdges))
                continue;
            roots.push_back(use.node);
            isDownstream[use.node] = true;
        }
    }
    return isDownstream;
}

std::vector<NodeId> neighbourhoodOf(const GraphIndex& index, std::vector<NodeId> nodes, int reach, std::size_t most)
{
    const auto add = [&](NodeId id) {
        if (id != kNoNode && nodes.size() < most && std::ranges::count(nodes, id) == 0)
            nodes.push_back(id);
    };
    for (std::size_t next = 0; reach > 0; --reach) {
        for (const std::size_t end = nodes.size(); next < end; ++next) {
            std::ranges::for_each(index.inputs(nodes[next]), add, &Port::node);
            std::ranges::for_each(index.uses(nodes[next]), add, &Use::node);
        }
    }
    return nodes;
}

std::vector<NodeId> markedNodes(const GraphIndex& index, const std::vector<bool>& marks)
{
    std::vector<NodeId> ids = index.ids();
    std::erase_if(ids, [&](NodeId id) { return !marks[id]; });
    return ids;
}

std::vector<NodeId> nodesOf(std::span<const Port> ports)
{
    std::vector<NodeId> nodes;
    for (const Port& port : ports)
        nodes.push_back(port.node);
    return nodes;
}

std::vector<Port> firstOutputsOf(std::span<const NodeId> nodes)
{
    std::vector<Port> ports;
    for (const NodeId node : nodes)
        ports.push_back({node, 0});
    return ports;
}

std::vector<NodeId> forwardingPathTo(const GraphIndex& index, Port port)
{
    constexpr std::size_t kLongestPath = 256;
    std::vector<NodeId> path;
    for (NodeId id = port.node; id != kNoNode && path.size() < kLongestPath;) {
        path.push_back(id);
        if (!isForwarder(index.op(id)))
            break;
        const NodeId first = index.input(id, 0).node;
        id = first != kNoNode && index.isBackEdge(first, id) ? index.input(id, 1).node : first;
    }
    std::ranges::reverse(path);
    return path;
}

} // namespace gm
