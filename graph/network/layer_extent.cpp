#include "network/layer_extent.h"

#include "analysis/reachability.h"
#include "base/containers.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace gm {
namespace {

Use entryOfLayer(const Network& network, BoxId box)
{
    const auto link = std::ranges::find_if(network.links, [&](const NetworkLink& one) {
        return network.holds(box, one.to) && !network.holds(box, one.from) && !one.isBack &&
               one.consumer.graph == network[box].head.graph;
    });
    return link != network.links.end() ? Use{link->consumer.node, link->slot} : Use{network[box].head.node};
}

std::vector<NodeId> nodesOfLayer(const Network& network, BoxId box, const GraphIndex& index, Use entry)
{
    const GraphId graph = network[box].head.graph;
    std::vector<bool> isInLayer(index.idLimit());
    for (const NodeRef& op : network[box].ops)
        isInLayer[op.node] = true;
    const std::vector<bool> isOnWayIn = upstreamOf(index, {index.input(entry.node, entry.slot).node});
    std::vector<NodeId> nodes;
    for (const NodeId id : index.order() | std::views::reverse) {
        // A frozen function has a NoOp that waits for every weight.
        const auto isTakenInLayer = [&](const Use& use) { return isInLayer[use.node] && !use.isControl(); };
        const auto mayGo = [&](const Use& use) { return isTakenInLayer(use) || use.isControl(); };
        const bool servesOnlyLayer = network.holds(box, network.boxOf({graph, id})) && !isOnWayIn[id] &&
                                     index[id].role == NodeRole::Operation && !isPlaceholder(index.op(id)) &&
                                     std::ranges::any_of(index.uses(id), isTakenInLayer) &&
                                     std::ranges::all_of(index.uses(id), mayGo);
        isInLayer[id] = isInLayer[id] || servesOnlyLayer;
        if (isInLayer[id])
            nodes.push_back(id);
    }
    return nodes;
}

std::vector<Port> takenOutputsOf(const GraphIndex& index, NodeId id)
{
    std::set<Port> ports;
    for (const Use& use : index.uses(id)) {
        if (!use.isControl())
            ports.insert({id, use.port});
    }
    return ports.empty() ? std::vector{Port{id, 0}} : std::vector(ports.begin(), ports.end());
}

/// What the layers downstream take. The first output of a While is only its counter.
std::vector<Port> resultsOfLoop(const Network& network, BoxId box, const GraphIndex& index)
{
    std::set<Port> ports;
    for (const NetworkLink& link : network.links) {
        if (!network.holds(box, link.from) || network.holds(box, link.to))
            continue;
        const NodeRef consumer = link.consumer.exists() ? link.consumer : network[link.to].head;
        if (consumer.graph != network[box].head.graph || index.graph().nodes.find(consumer.node) == nullptr)
            continue;
        const bool isOutput = network[link.to].kind == NetworkBox::Kind::Output;
        ports.insert(isOutput ? Port{consumer.node, 0} : index.input(consumer.node, link.slot));
    }
    return filtered(ports, &Port::exists);
}

/// The outermost recognised layer for which the node stands, else the box that has the node.
BoxId boxSelectedBy(const Network& network, NodeRef selected)
{
    BoxId found = network.boxOf(selected);
    for (BoxId id = found; id != kNoBox; id = network[id].parent) {
        if (network[id].kind == NetworkBox::Kind::Recognised && network[id].head == selected)
            found = id;
    }
    return found;
}

bool isWholeLayer(const Network& network, BoxId id)
{
    const auto isPlain = [&](BoxId box) { return network[box].kind == NetworkBox::Kind::Layer; };
    return isPlain(id) ||
           (network[id].kind == NetworkBox::Kind::Recognised && std::ranges::all_of(network[id].members, isPlain));
}

} // namespace

Result<LayerExtent> extentOf(const Network* network, const Analysis& model, NodeRef selected)
{
    const GraphIndex& index = model.graph(selected.graph).index;
    const BoxId id = network != nullptr ? boxSelectedBy(*network, selected) : kNoBox;
    const bool isBox = id != kNoBox && (*network)[id].head == selected;
    if (!isBox || !isWholeLayer(*network, id)) {
        const bool holdsBoxes = isBox && (*network)[id].opens();
        std::vector<Port> results = holdsBoxes ? resultsOfLoop(*network, id, index) : std::vector<Port>();
        if (results.empty())
            results.push_back({selected.node, 0});
        return LayerExtent{results, index.inputs(selected.node).empty() ? Use() : Use{selected.node},
                           holdsBoxes ? std::vector<NodeId>() : std::vector{selected.node}};
    }
    const NetworkBox& box = (*network)[id];
    if (!std::ranges::all_of(box.ops, [&](const NodeRef& op) { return op.graph == selected.graph; }))
        return fail("The ops of the layer {} lie in several functions. Apply inline-calls first, or edit single ops in "
                    "the view Ops.",
                    box.name);
    const Use entry = entryOfLayer(*network, id);
    // It also has the nodes that the last edit has removed.
    const GraphIndex& drawn = network->analysis->graph(selected.graph).index;
    return LayerExtent{takenOutputsOf(drawn, box.tail.node), entry, nodesOfLayer(*network, id, drawn, entry)};
}

} // namespace gm
