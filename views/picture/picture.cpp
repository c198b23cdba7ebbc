#include "picture/picture.h"

#include "base/containers.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

const GraphIndex& graphIndexOf(const Picture& picture, GraphId graph)
{
    return picture.diagnosis->analysis->graph(graph).index;
}

/// By box. Constants do not count, since new ops often take the weights of those that they replace.
std::vector<int> countOps(const Picture& picture)
{
    std::vector<int> counts(picture.boxes.size());
    for (GraphId graph = 0; graph < std::ssize(picture.positions); ++graph) {
        for (NodeId node = 0; node < std::ssize(picture.positions[graph]); ++node) {
            const int position = picture.positions[graph][node];
            if (position != kNoPosition && !graphIndexOf(picture, graph).is(node, OpKind::Constant))
                ++counts[position];
        }
    }
    return counts;
}

} // namespace

Color Box::frameColor() const
{
    if (faults.count > 0)
        return colorOf(faults.severity);
    return change ? colorOf(*change) : color;
}

int Picture::positionOf(NodeRef node) const
{
    const bool isKnown = node.exists() && node.graph >= 0 && node.graph < std::ssize(positions) &&
                         node.node < std::ssize(positions[node.graph]);
    return isKnown ? positions[node.graph][node.node] : kNoPosition;
}

const Box* Picture::boxShowing(NodeRef node, const std::string& scopeKey) const
{
    // An output has a box of its own, though its node belongs to the last layer.
    for (const Box& box : boxes) {
        if (scopeKey.empty() ? box.kind == Box::Kind::Node && node.exists() && box.node == node
                             : box.scopeKey == scopeKey)
            return &box;
    }
    const int position = positionOf(node);
    return position == kNoPosition ? nullptr : &boxes[position];
}

std::vector<NodeRef> Picture::nodesOf(const Box& box) const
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

std::vector<std::string> Picture::describe(const Box& box) const
{
    constexpr std::size_t kMostLines = 7;
    std::vector<std::string> lines;
    if (box.node.exists())
        lines.push_back(graphIndexOf(*this, box.node.graph)[box.node.node].name);
    else
        lines.push_back(network ? (*network)[box.part].title : (*tree)[box.part].label);
    if (box.kind == Box::Kind::Stub)
        lines.emplace_back("Double-click to go there");
    else if (box.kind != Box::Kind::Node)
        lines.emplace_back("Double-click to open or close");
    else if (!box.node.exists())
        lines.emplace_back("What these outputs do not need. Double-click to see all ops.");
    for (const Finding& finding : diagnosis->findings) {
        if (isFault(finding) && lines.size() < kMostLines && positionOf(nodeOf(finding)) == &box - boxes.data())
            lines.push_back(finding.message);
    }
    return lines;
}

void Picture::markChanges(std::span<const Change> changes)
{
    if (changes.empty())
        return;
    const std::vector<int> opCounts = countOps(*this);
    std::map<std::pair<int, ChangeKind>, int> changedOps;
    std::set<int> isSettled;
    for (const Change& change : changes) {
        const NodeRef node{change.graph, change.node};
        const int position = positionOf(node);
        if (position == kNoPosition || isSettled.contains(position))
            continue;
        const bool isLastOp = !graphIndexOf(*this, node.graph).is(node.node, OpKind::Constant) &&
                              ++changedOps[{position, change.kind}] == opCounts[position];
        Box& box = boxes[position];
        box.change = ChangeKind::Changed;
        if (box.node == node || isLastOp) {
            box.change = change.kind;
            isSettled.insert(position);
        }
    }
}

} // namespace gm
