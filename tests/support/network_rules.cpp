#include "support/network_rules.h"

#include "analysis/interface.h"
#include "network/projection.h"
#include "picture/picture_maker.h"
#include "picture/scope_tree.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Kind = NetworkBox::Kind;
using Breaches = std::vector<std::string>;
using Links = std::set<std::pair<int, int>>;

/// Takes away what nothing feeds, for as long as there is any.
bool hasCycle(const Links& links)
{
    std::map<int, int> pending;
    for (const auto& [from, to] : links) {
        pending.try_emplace(from);
        ++pending[to];
    }
    std::vector<int> free;
    for (const auto& [item, count] : pending) {
        if (count == 0)
            free.push_back(item);
    }
    for (std::size_t next = 0; next < free.size(); ++next) {
        for (auto link = links.lower_bound({free[next], INT32_MIN}); link != links.end() && link->first == free[next];
             ++link) {
            if (--pending[link->second] == 0)
                free.push_back(link->second);
        }
    }
    return free.size() < pending.size();
}

void checkOwners(const Network& network, Breaches& breaches)
{
    std::map<NodeRef, int> counts;
    for (BoxId id = 0; id < std::ssize(network.boxes); ++id) {
        for (const NodeRef& node : network[id].nodes)
            counts[node] += network.boxOf(node) == id && id != kWholeNetwork ? 1 : 2;
        if (id != kWholeNetwork && std::ranges::count(network[network[id].parent].members, id) != 1)
            breaches.push_back(network[id].title + " is not once among its parent's members");
    }
    for (const GraphId graph : network.analysis->snapshot().graphIds()) {
        const GraphIndex& index = network.analysis->graph(graph).index;
        for (const NodeId node : index.ids()) {
            if (counts[{graph, node}] != 1)
                breaches.push_back(index[node].name + " is not in exactly one box");
        }
    }
}

void checkGroups(const Network& network, Breaches& breaches)
{
    Links flat;
    Links grouped;
    for (const NetworkLink& link : network.links) {
        if (link.isBack)
            continue;
        flat.emplace(link.from, link.to);
        grouped.insert(network.siblingsAround(link.from, link.to));
    }
    if (hasCycle(grouped) && !hasCycle(flat))
        breaches.emplace_back("the boxes form a cycle");
}

void checkScopes(const GraphIndex& index, Breaches& breaches)
{
    const ScopeTree tree(index);
    // From the root down to the node. Scopes count negative.
    const auto pathTo = [&](NodeId node) {
        std::vector<int> path{node};
        for (ScopeId id = tree.scopeOf(node); id != kRootScope; id = tree[id].parent)
            path.insert(path.begin(), -id);
        return path;
    };
    Links flat;
    Links grouped;
    for (const NodeId node : index.ids()) {
        for (const Use& use : index.uses(node)) {
            if (index.isBackEdge(node, use.node))
                continue;
            flat.emplace(node, use.node);
            const std::vector<int> from = pathTo(node);
            const std::vector<int> to = pathTo(use.node);
            if (const auto [left, right] = std::ranges::mismatch(from, to); left != from.end())
                grouped.emplace(*left, *right);
        }
    }
    if (hasCycle(grouped) && !hasCycle(flat))
        breaches.push_back("the scopes form a cycle in Ops " + index.graph().name);
}

void checkEnds(const Network& network, Breaches& breaches)
{
    const NetworkEnds ends = findNetworkEnds(*network.analysis, network.signature);
    for (const auto& [kind, all] : {std::pair(Kind::Input, &ends.inputs), {Kind::Output, &ends.outputs}}) {
        for (const ModelInterface::Entry& end : *all) {
            const auto showsIt = [&, sought = kind](BoxId id) {
                return network[id].kind == sought && network[id].head.node == end.port.node;
            };
            if (std::ranges::none_of(network[kWholeNetwork].members, showsIt))
                breaches.push_back(end.key + " does not show");
        }
    }
}

void checkPicture(const Network& network, const Diagnosis& diagnosis, Breaches& breaches)
{
    std::set<std::string> keys;
    if (network.boxes.size() < 2 * kMostFlatBoxes) {
        for (const NetworkBox& box : network.boxes)
            keys.insert(box.key);
    }
    const Picture picture = pictureForFile(diagnosis, {.openScopes = {{kNoGraph, keys}}});
    std::ranges::move(overlapsIn(picture), std::back_inserter(breaches));
    for (const Finding& finding : diagnosis.findings) {
        const auto marksIt = [&](const Box& box) {
            return box.depth == 0 && box.faults.count > 0 && box.faults.severity <= finding.severity &&
                   network.holds(box.part, network.boxOf({finding.graph, finding.node}));
        };
        if (finding.severity != Severity::Note && finding.node != kNoNode &&
            std::ranges::none_of(picture.boxes, marksIt))
            breaches.push_back("no box shows " + finding.message);
    }
}

} // namespace

std::vector<std::string> overlapsIn(const Picture& picture)
{
    Breaches breaches;
    const auto reachesInto = [](const Rect& one, const Rect& other) {
        return one.corner.x < other.farCorner().x && one.corner.y < other.farCorner().y;
    };
    for (const Box& one : picture.boxes) {
        for (const Box& other : picture.boxes) {
            if (&one < &other && one.depth == other.depth && reachesInto(one.rect, other.rect) &&
                reachesInto(other.rect, one.rect))
                breaches.push_back(fmt::format("{} overlaps {}", one.title, other.title));
        }
    }
    return breaches;
}

std::vector<std::string> brokenRulesOf(const Network& network, const Diagnosis& diagnosis)
{
    Breaches breaches;
    checkOwners(network, breaches);
    checkGroups(network, breaches);
    for (const GraphId graph : network.analysis->snapshot().graphIds())
        checkScopes(network.analysis->graph(graph).index, breaches);
    checkEnds(network, breaches);
    checkPicture(network, diagnosis, breaches);
    return breaches;
}

std::vector<std::string> layersOf(const Network& network)
{
    std::vector<std::string> layers;
    for (const NetworkBox& box : network.boxes) {
        if (box.kind != Kind::Layer && box.kind != Kind::Loop && box.kind != Kind::Recognised)
            continue;
        std::string& text = layers.emplace_back(box.title + " " + box.details);
        for (const NetworkBox::Row& row : box.rows)
            text += row.isStacked && box.kind == Kind::Layer ? " · " + row.text : "";
    }
    std::ranges::sort(layers);
    return layers;
}

} // namespace gm
