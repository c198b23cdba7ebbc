#include "network/network.h"

#include "base/containers.h"

#include <algorithm>

namespace gm {

BoxId Network::boxOf(NodeRef node) const
{
    if (node.graph < 0 || node.graph >= std::ssize(owners) || node.node >= std::ssize(owners[node.graph]))
        return kNoBox;
    const std::vector<BoxId>& boxOfNode = owners[node.graph];
    if (node.exists())
        return boxOfNode[node.node];
    return node.graph == kMainGraph ? kNoBox
                                    : valueOr(findIf(boxOfNode, [](BoxId id) { return id != kNoBox; }), kNoBox);
}

bool Network::holds(BoxId outer, BoxId inner) const
{
    while (inner != kNoBox && inner != outer)
        inner = boxes[inner].parent;
    return inner != kNoBox;
}

std::pair<BoxId, BoxId> Network::siblingsAround(BoxId from, BoxId to) const
{
    while (!holds(boxes[from].parent, to))
        from = boxes[from].parent;
    while (boxes[to].parent != boxes[from].parent)
        to = boxes[to].parent;
    return {from, to};
}

std::vector<BoxId> Network::leavesOf(BoxId id) const
{
    std::vector<BoxId> leaves;
    for (std::vector<BoxId> open{id}; !open.empty();) {
        const NetworkBox& box = boxes[open.back()];
        if (!box.opens())
            leaves.push_back(open.back());
        open.pop_back();
        open.insert(open.end(), box.members.rbegin(), box.members.rend());
    }
    return leaves;
}

bool showsPlainly(const Network& network, NodeRef node, int input)
{
    if (!node.exists())
        return true;
    const BoxId id = network.boxOf(node);
    if (id == kNoBox || (network[id].head != node && !contains(network[id].rows, node, &NetworkBox::Row::node)))
        return false;
    const NetworkBox& box = network[id];
    // What is wrong with the plumbing of a loop, or with a weight, shows in the nodes around it.
    if ((box.family == Family::Control && !box.opens()) || box.kind == NetworkBox::Kind::LoopInput ||
        (!box.opens() && !contains(box.ops, node)))
        return false;
    return input < 0 ||
           std::ranges::any_of(
               network.links, [&](const NetworkLink& link) { return link.consumer == node && link.slot == input; });
}

} // namespace gm
