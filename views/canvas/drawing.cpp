#include "canvas/drawing.h"

#include <algorithm>

namespace gm {

void Wire::follow(std::span<const QPointF> points)
{
    path.moveTo(points.front());
    for (std::size_t at = 1; at + 2 < points.size(); at += 3)
        path.cubicTo(points[at], points[at + 1], points[at + 2]);
    bounds =
        path.controlPointRect().adjusted(-kArrowLength, -kArrowLength, kArrowLength, kArrowLength).united(labelRect);
}

const Box* Drawing::boxOfPart(int part) const
{
    const auto found =
        std::ranges::find_if(boxes, [&](const Box& box) { return box.part == part && box.kind != Box::Kind::Stub; });
    return found == boxes.end() ? nullptr : &*found;
}

const Box* Drawing::boxShowing(NodeRef node, const std::string& scopeKey) const
{
    const bool isDrawn = node.exists() && (network || node.graph == graph);
    const Box* asRow = nullptr;
    for (const Box& box : boxes) {
        if (scopeKey.empty() ? isDrawn && box.kind == Box::Kind::Node && NodeRef{box.graph, box.node} == node
                             : box.scopeKey == scopeKey)
            return &box;
        if (asRow == nullptr && isDrawn && !network && std::ranges::count(box.rows, node.node, &Box::Row::node) > 0)
            asRow = &box;
    }
    for (BoxId id = isDrawn && network ? network->boxOf(node) : kNoBox; id != kNoBox; id = (*network)[id].parent) {
        if (const Box* box = boxOfPart(id))
            return box;
    }
    return asRow;
}

std::vector<int> Drawing::positionsOf(std::span<const NodeRef> nodes) const
{
    std::unordered_map<int, int> byPart;
    std::unordered_map<NodeId, int> byNode;
    for (int position = 0; position < std::ssize(boxes) && !nodes.empty(); ++position) {
        if (const Box& box = boxes[position]; box.kind != Box::Kind::Stub)
            (box.part >= 0 ? byPart[box.part] : byNode[box.node]) = position;
    }
    std::vector<int> positions;
    for (const NodeRef& node : nodes) {
        const bool isInTree =
            tree && node.graph == graph && diagnosis->snapshot().graphs[graph]->nodes.find(node.node) != nullptr;
        int part = isInTree ? tree->scopeOf(node.node) : -1;
        part = network ? network->boxOf(node) : part;
        while (part > 0 && !byPart.contains(part))
            part = network ? (*network)[part].parent : (*tree)[part].parent;
        if (isInTree && byNode.contains(node.node))
            positions.push_back(byNode.at(node.node));
        else
            positions.push_back(part > 0 && boxes[byPart.at(part)].kind != Box::Kind::OpenScope ? byPart.at(part) : -1);
    }
    return positions;
}

std::vector<NodeRef> Drawing::nodesOf(const Box& box) const
{
    std::vector<NodeRef> nodes;
    if (network) {
        for (const BoxId leaf : network->leavesOf(box.part))
            nodes.push_back((*network)[leaf].head);
    } else if (box.part >= 0) {
        tree->forEachNodeIn(box.part, [&](NodeId node) { nodes.push_back({graph, node}); });
    }
    return nodes;
}

} // namespace gm
