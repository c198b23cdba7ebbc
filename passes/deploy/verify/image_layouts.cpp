#include "deploy/verify/image_layouts.h"

#include <algorithm>

namespace gm {
namespace {

bool transposesBy(const GraphAnalysis& graph, NodeId id, const Numbers& order)
{
    const auto& values = graph.inputFacts(id, 1).values;
    return graph.index.op(id) == "Transpose" && values && *values == order;
}

/// Behind a Reshape, an op for NCHW says nothing of the image: Keras computes a layer norm with one.
bool keepsLayout(const GraphAnalysis& graph, NodeId id, int slot)
{
    const Shape& result = graph.facts({id, 0}).shape;
    if (graph.index.op(id) == "Reshape")
        return result == graph.inputFacts(id, slot).shape;
    return result.rank() == 4 && graph.index.op(id) != "Transpose" &&
           graph.index.attr(id, "data_format").string() == nullptr;
}

bool isForChannelsFirst(const GraphAnalysis& graph, NodeId id)
{
    return graph.index.attr(id, "data_format") == Attr::ofString("NCHW");
}

/// All that has the layout of `open`, nearest first. `onEnd` gets each op at which that ends.
std::set<GraphPort> followLayout(const ValueFlow& flow, std::vector<GraphPort> open,
                                 const std::function<void(const GraphAnalysis&, NodeId)>& onEnd)
{
    std::set<GraphPort> seen(open.begin(), open.end());
    const auto reach = [&](GraphPort tensor) {
        if (seen.insert(tensor).second)
            open.push_back(tensor);
    };
    for (std::size_t next = 0; next < open.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
        flow.follow(open[next], reach, [&](const GraphAnalysis& graph, NodeId id, int slot) {
            if (keepsLayout(graph, id, slot))
                reach({graph.id, {id, 0}});
            else
                onEnd(graph, id);
        });
    }
    return seen;
}

/// Whether the first op after the input that cares for the layout takes NCHW.
bool takesChannelsFirst(const ValueFlow& flow, Port input)
{
    std::optional<bool> isFirst;
    followLayout(flow, {{kMainGraph, input}}, [&](const GraphAnalysis& graph, NodeId id) {
        const bool movesChannels = transposesBy(graph, id, {0, 2, 3, 1});
        if (!isFirst && (movesChannels || graph.index.attr(id, "data_format").string() != nullptr))
            isFirst = movesChannels || isForChannelsFirst(graph, id);
    });
    return isFirst.value_or(false);
}

/// The tensors that still have the layout which an op for NCHW gave them.
std::set<GraphPort> tensorsWithChannelsFirst(const ValueFlow& flow)
{
    std::vector<GraphPort> starts;
    for (const auto& [graphId, nodes] : flow.nodes()) {
        const GraphAnalysis& graph = flow.model().graph(graphId);
        for (const NodeId id : nodes) {
            if (isForChannelsFirst(graph, id) || transposesBy(graph, id, {0, 3, 1, 2}))
                starts.push_back({graphId, {id, 0}});
        }
    }
    return followLayout(flow, std::move(starts), [](const GraphAnalysis&, NodeId) {});
}

} // namespace

std::set<Port> endsWithChannelsFirst(const ValueFlow& flow, const std::vector<Port>& outputs)
{
    std::set<Port> ends;
    const GraphIndex& index = flow.model().main().index;
    for (const NodeId id : index.withKind(OpKind::Placeholder)) {
        if (takesChannelsFirst(flow, {id, 0}))
            ends.insert({id, 0});
    }
    const std::set<GraphPort> tensors = tensorsWithChannelsFirst(flow);
    std::ranges::copy_if(outputs, std::inserter(ends, ends.end()),
                         [&](Port output) { return tensors.contains({kMainGraph, output}); });
    return ends;
}

std::set<Port> endsWithChannelsFirst(const Pairing& pairing, const std::vector<Port>& outputs)
{
    std::set<Port> ends;
    for (const PairedInput& input : pairing.inputs()) {
        if (input.original.exists() && takesChannelsFirst(pairing.flow(), input.original))
            ends.insert(input.own);
    }
    const std::set<GraphPort> tensors = tensorsWithChannelsFirst(pairing.flow());
    for (std::size_t nth = 0; nth < outputs.size(); ++nth) {
        if (tensors.contains({kMainGraph, pairing.counterparts()[nth]}))
            ends.insert(outputs[nth]);
    }
    return ends;
}

} // namespace gm
