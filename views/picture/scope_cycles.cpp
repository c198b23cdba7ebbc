// The part of ScopeTree that keeps closed scopes from showing a cycle that the graph does not have.

#include "picture/scope_tree.h"

#include "base/containers.h"
#include "network/flow.h"

#include <utility>

namespace gm {
namespace {

/// The sets of two or more items that all reach each other.
std::vector<std::vector<int>> cyclesIn(int count, std::vector<std::pair<int, int>> links)
{
    const std::vector<int> order = producersFirst(count, links);
    std::ranges::sort(links);
    std::vector<bool> isSeen(count);
    std::vector<std::vector<int>> cycles;
    for (const int root : std::views::reverse(order)) {
        if (isSeen[root])
            continue;
        isSeen[root] = true;
        std::vector<int> reached{root};
        for (std::size_t next = 0; next < reached.size(); ++next) {
            for (const auto& [from, to] :
                 std::ranges::equal_range(links, reached[next], {}, &std::pair<int, int>::first)) {
                if (!isSeen[to])
                    reached.push_back(to);
                isSeen[to] = true;
            }
        }
        if (reached.size() > 1)
            cycles.push_back(std::move(reached));
    }
    return cycles;
}

} // namespace

std::vector<std::pair<int, int>> ScopeTree::linksAmong(std::span<const Member> members, const Flow& flow)
{
    std::vector<NodeId> nodes;
    for (int position = 0; position < std::ssize(members); ++position) {
        const auto note = [&](NodeId node) {
            m_memberOfNode[node] = position;
            nodes.push_back(node);
        };
        if (members[position].node != kNoNode)
            note(members[position].node);
        else
            forEachNodeIn(members[position].scope, note);
    }
    std::vector<std::pair<int, int>> links;
    for (const NodeId node : nodes) {
        for (const Use& use : m_index.uses(node)) {
            // An edge that leads back closes a cycle of the graph's own.
            const int consumer = m_memberOfNode[use.node];
            if (consumer >= 0 && consumer != m_memberOfNode[node] && flow.ranks[node] < flow.ranks[use.node])
                links.emplace_back(m_memberOfNode[node], consumer);
        }
    }
    for (const NodeId node : nodes)
        m_memberOfNode[node] = -1;
    return links;
}

void ScopeTree::dissolveScopesOnCycles(ScopeId id, const Flow& flow)
{
    // At first only the scope that reaches farthest gives way, since the others then mostly fit in between.
    constexpr int kCarefulRounds = 8;
    for (int round = 0; !m_scopes[id].children.empty(); ++round) {
        const std::vector<Member> members = membersOf(id);
        std::vector<ScopeId> dissolved;
        for (std::vector<int>& cycle : cyclesIn(static_cast<int>(members.size()), linksAmong(members, flow))) {
            std::erase_if(cycle, [&](int position) { return members[position].scope < 0; });
            std::ranges::sort(cycle, std::greater(), [&](int position) {
                const Scope& scope = m_scopes[members[position].scope];
                return scope.lastPosition - scope.firstPosition - scope.nodeCount;
            });
            if (round < kCarefulRounds)
                cycle.resize(1);
            for (const int position : cycle)
                dissolved.push_back(members[position].scope);
        }
        if (dissolved.empty())
            return;
        Scope& scope = m_scopes[id];
        std::ranges::sort(dissolved);
        std::erase_if(scope.children, [&](ScopeId child) { return std::ranges::binary_search(dissolved, child); });
        for (const ScopeId gone : dissolved) {
            append(scope.nodes, std::exchange(m_scopes[gone].nodes, {}));
            for (const ScopeId child : std::exchange(m_scopes[gone].children, {})) {
                m_scopes[child].label = m_scopes[child].key.substr(scope.prefix.size());
                scope.children.push_back(child);
            }
        }
    }
}

} // namespace gm
