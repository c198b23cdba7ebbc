#include "analysis/endpoints.h"

#include "analysis/calls.h"
#include "analysis/loose_ends.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

std::vector<Port> signatureOutputs(const Analysis& analysis)
{
    std::vector<Port> outputs;
    std::set<Port> seen;
    const std::shared_ptr<const Metadata>& metadata = analysis.snapshot().metadata;
    for (const ServingSignature& signature :
         metadata ? std::span(metadata->signatures) : std::span<const ServingSignature>()) {
        for (const Port& port : outputsOfSignature(analysis, signature.name)) {
            if (seen.insert(port).second)
                outputs.push_back(port);
        }
    }
    return outputs;
}

/// What the Result layers take. Old IR has none, and its outputs are those that no layer takes.
std::vector<Port> layerOutputs(const GraphIndex& index)
{
    std::vector<Port> results;
    std::vector<Port> unconsumed;
    for (const NodeId id : index.ids()) {
        if (index.op(id) == "Result" && index.input(id, 0).exists())
            results.push_back(index.input(id, 0));
        else if (index.uses(id).empty() && !index.outputTypes(id).empty())
            unconsumed.push_back({id, 0});
    }
    return results.empty() ? unconsumed : results;
}

Endpoints endpointsOf(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    Endpoints endpoints{.outputs = analysis.ops().isIr() ? layerOutputs(index) : signatureOutputs(analysis)};
    if (endpoints.outputs.empty())
        endpoints.outputs = unconsumedResults(analysis);
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(endpoints.outputs));
    for (const NodeId id : index.withOp(isPlaceholder)) {
        if (isNeeded[id] || endpoints.outputs.empty() || analysis.ops().isIr())
            endpoints.inputs.push_back(id);
    }
    return endpoints;
}

} // namespace

std::vector<Port> outputsOfSignature(const Analysis& analysis, std::string_view name)
{
    std::vector<Port> outputs;
    const Snapshot& snapshot = analysis.snapshot();
    if (!snapshot.metadata)
        return outputs;
    for (const ServingSignature& signature : snapshot.metadata->signatures) {
        if (signature.name != name)
            continue;
        for (const SignatureTensor& output : signature.outputs) {
            const Input named = parseInput(output.tensor);
            const Port port{analysis.main().index.find(snapshot.presentName(named.node)), named.port};
            if (analysis.main().index.tensorNumber(port) >= 0)
                outputs.push_back(port);
        }
    }
    return outputs;
}

Endpoints findEndpoints(const Analysis& analysis)
{
    Analysis::Model& model = *analysis.m_model;
    std::call_once(model.onceForEndpoints, [&] { model.endpoints = endpointsOf(analysis); });
    return model.endpoints;
}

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

std::vector<bool> graphsBehind(const Analysis& analysis, const std::vector<bool>& isMarked)
{
    std::vector<bool> isReached(analysis.snapshot().graphs.size(), analysis.ops().isIr());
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

SignatureTensor describeTensor(const GraphAnalysis& graph, Port port)
{
    const TensorFacts& facts = graph.facts(port);
    const std::string& name = graph.index[port.node].name;
    return {.key = port.index == 0 ? name : fmt::format("{}_{}", name, port.index),
            .tensor = fmt::format("{}:{}", name, port.index),
            .dtype = baseType(facts.dtype),
            .shape = facts.shape};
}

ServingSignature proposeSignature(const Analysis& analysis)
{
    const Endpoints endpoints = findEndpoints(analysis);
    ServingSignature signature{.name = std::string(kDefaultSignature)};
    for (const NodeId input : endpoints.inputs) {
        if (analysis.main().index.op(input) != "PlaceholderWithDefault")
            signature.inputs.push_back(describeTensor(analysis.main(), {input, 0}));
    }
    for (const Port& output : endpoints.outputs)
        signature.outputs.push_back(describeTensor(analysis.main(), output));
    return signature;
}

} // namespace gm
