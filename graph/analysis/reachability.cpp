#include "analysis/reachability.h"

#include "analysis/calls.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <set>

namespace gm {

std::vector<bool> upstreamOf(const GraphIndex& index, std::vector<NodeId> roots, Follow follow)
{
    return reachedFrom(std::move(roots), index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        std::ranges::transform(index.inputs(id), std::back_inserter(open), &Port::node);
        if (follow == Follow::DataAndControl)
            append(open, index.controls(id));
    });
}

NodeId findUpstream(const GraphIndex& index, NodeId start, const NodeTest& isSought, const NodeTest& ends)
{
    std::set<NodeId> seen{kNoNode};
    for (std::vector<NodeId> open{start}; !open.empty();) {
        const NodeId id = takeLast(open);
        if (!seen.insert(id).second)
            continue;
        if (isSought(id))
            return id;
        if (!ends || !ends(id))
            append(open, nodesOf(index.inputs(id)));
    }
    return kNoNode;
}

std::vector<bool> graphsCalledFrom(const Analysis& analysis, std::vector<GraphId> functions)
{
    const auto step = [&](GraphId id, auto& open) {
        append(open, calleesOf(analysis.graph(id).index, analysis.ops()));
    };
    return reachedFrom(std::move(functions), analysis.snapshot().graphs.size(), step);
}

std::vector<bool> graphsCalledBy(const Analysis& analysis, const std::vector<bool>& isMarked)
{
    if (!analysis.dialect().hasCalls)
        return std::vector<bool>(analysis.snapshot().graphs.size(), true);
    const GraphIndex& main = analysis.main().index;
    std::vector<GraphId> functions;
    for (const NodeId id : filtered(main.callers(), [&](NodeId caller) { return isMarked[caller]; }))
        append(functions, functionsUsedBy(main[id], analysis.ops()));
    std::vector<bool> isReached = graphsCalledFrom(analysis, std::move(functions));
    isReached[kMainGraph] = true;
    return isReached;
}

std::vector<bool> downstreamOf(const GraphIndex& index, std::vector<NodeId> roots, Along along)
{
    return reachedFrom(std::move(roots), index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        for (const Use& use : index.uses(id)) {
            if (!use.isControl() || along == Along::AllEdges)
                open.push_back(use.node);
        }
    });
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
    return filtered(index.ids(), [&](NodeId id) { return marks[id]; });
}

std::vector<NodeId> nodesOf(std::span<const Port> ports)
{
    return mapped(ports, &Port::node);
}

std::vector<Port> firstOutputsOf(std::span<const NodeId> nodes)
{
    return mapped(nodes, [](NodeId node) { return Port{node, 0}; });
}

std::vector<NodeId> forwardingPathTo(const GraphIndex& index, Port port)
{
    constexpr std::size_t kLongestPath = 256;
    std::vector<NodeId> path;
    for (NodeId id = port.node; id != kNoNode && path.size() < kLongestPath;) {
        path.push_back(id);
        if (!index.is(id, OpKind::Forwarder))
            break;
        id = index.producer(id, index.isBackEdge(index.producer(id, 0), id) ? 1 : 0);
    }
    std::ranges::reverse(path);
    return path;
}

NodeId forwardedFrom(const GraphIndex& index, Port port)
{
    return port.exists() ? forwardingPathTo(index, port).front() : kNoNode;
}

} // namespace gm
