#include "picture/scope_tree.h"

#include "base/containers.h"
#include "base/text.h"
#include "network/flow.h"
#include "network/network.h"
#include "ops/op_kinds.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace gm {
namespace {

/// A box that hides fewer nodes than this costs a click and saves no room.
constexpr int kSmallestScope = 5;
/// Also bounds the recursion over scopes.
constexpr int kDeepestScope = 24;
/// Graphviz takes about a second for twice this.
constexpr std::size_t kMostMembers = 160;
/// So many fit on a screen, one below the other.
constexpr std::size_t kFewestParts = 6;

/// A stem ends after a number, as block_3 does in block_3_conv.
std::size_t endOfStem(std::string_view name, std::size_t from)
{
    for (std::size_t at = from + 1; at + 1 < name.size(); ++at) {
        if (std::isdigit(static_cast<unsigned char>(name[at - 1])) != 0 &&
            (name[at] == '_' || name[at] == '.' || name[at] == '-'))
            return at;
    }
    return std::string_view::npos;
}

} // namespace

struct ScopeTree::Named {
    std::string_view path;
    std::vector<int> children;
    std::vector<NodeId> nodes;
    int nodeCount = 0;
    int parent = 0;
    int depth = 0;
    bool isStem = false;
};

ScopeTree::ScopeTree(const GraphIndex& index, const std::vector<bool>& isLeftOut)
    : m_index(index), m_scopeOfNode(index.idLimit(), -1), m_memberOfNode(m_scopeOfNode)
{
    const Flow flow(index);
    m_positions = flow.positions;
    m_isNonInference = flow.isNonInference;
    std::vector<NodeId> ids = flow.order;
    std::erase_if(ids, [&](NodeId id) { return !isLeftOut.empty() && isLeftOut[id]; });
    m_scopes[kRootScope].nodeCount = static_cast<int>(ids.size());
    adopt(sortByName(ids), 0, kRootScope);
    // A scope comes before those in it.
    for (ScopeId id = size() - 1; id > kRootScope; --id) {
        for (const NodeId node : m_scopes[id].nodes)
            cover(id, m_positions[node], {m_positions[node], m_isNonInference[node]});
        for (const ScopeId child : m_scopes[id].children)
            cover(id, m_scopes[child].firstPosition, {m_scopes[child].lastPosition, m_scopes[child].isNonInference});
    }
    for (ScopeId id = 0, named = size(); id < named; ++id)
        dissolveScopesOnCycles(id, flow);
    for (ScopeId id = 0; id < size(); ++id)
        splitIfHuge(id, flow);
    for (std::vector<ScopeId> open{kRootScope}; !open.empty();) {
        const ScopeId id = takeLast(open);
        for (const NodeId node : m_scopes[id].nodes)
            m_scopeOfNode[node] = id;
        for (const ScopeId child : m_scopes[id].children) {
            m_scopes[child].parent = id;
            open.push_back(child);
        }
    }
}

std::vector<ScopeTree::Named> ScopeTree::sortByName(const std::vector<NodeId>& ids) const
{
    std::vector<Named> named(1);
    std::unordered_map<std::string_view, int> byPath;
    const auto place = [&](NodeId id, int current, bool byStems) {
        const std::string_view name = m_index[id].name;
        while (named[current].depth < kDeepestScope) {
            const std::size_t from = named[current].path.size() + 1;
            const std::size_t end = byStems ? endOfStem(name, from) : name.find('/', from);
            if (end == std::string_view::npos)
                break;
            const auto [entry, isNew] = byPath.try_emplace(name.substr(0, end), static_cast<int>(named.size()));
            if (isNew) {
                named[current].children.push_back(entry->second);
                named.push_back(
                    {.path = entry->first, .parent = current, .depth = named[current].depth + 1, .isStem = byStems});
            }
            current = entry->second;
        }
        named[current].nodes.push_back(id);
        return current;
    };
    // Neighbours share most of their path, which then need not be looked up again.
    int latest = 0;
    for (const NodeId id : ids) {
        const std::string& name = m_index[id].name;
        while (latest != 0 && (!name.starts_with(named[latest].path) || name[named[latest].path.size()] != '/'))
            latest = named[latest].parent;
        latest = place(id, latest, false);
    }
    for (int scope = static_cast<int>(named.size()) - 1; scope >= 0; --scope) {
        if (named[scope].nodes.size() <= kMostMembers)
            continue;
        for (const NodeId id : std::exchange(named[scope].nodes, {}))
            place(id, scope, true);
    }
    for (std::size_t scope = named.size() - 1; scope > 0; --scope) {
        named[scope].nodeCount += static_cast<int>(named[scope].nodes.size());
        named[named[scope].parent].nodeCount += named[scope].nodeCount;
    }
    return named;
}

void ScopeTree::adopt(const std::vector<Named>& named, int source, ScopeId into)
{
    append(m_scopes[into].nodes, named[source].nodes);
    for (const int child : named[source].children) {
        const Named& scope = named[child];
        const bool onlyWrapsAnother = scope.nodes.empty() && scope.children.size() == 1;
        if (scope.nodeCount < (scope.isStem ? 3 : kSmallestScope) || onlyWrapsAnother) {
            adopt(named, child, into);
            continue;
        }
        const std::string path(scope.path);
        const ScopeId id = size();
        m_scopes.push_back({.key = path,
                            .label = path.substr(m_scopes[into].prefix.size()),
                            .prefix = path + "/",
                            .nodeCount = scope.nodeCount});
        m_scopes[into].children.push_back(id);
        adopt(named, child, id);
    }
}

void ScopeTree::cover(ScopeId id, int firstPosition, const Member& member)
{
    Scope& scope = m_scopes[id];
    scope.firstPosition = std::min(scope.firstPosition, firstPosition);
    scope.lastPosition = std::max(scope.lastPosition, member.position);
    scope.isNonInference = scope.isNonInference && member.isNonInference;
}

std::vector<ScopeTree::Member> ScopeTree::membersOf(ScopeId id) const
{
    std::vector<Member> members;
    for (const NodeId node : m_scopes[id].nodes)
        members.push_back({m_positions[node], m_isNonInference[node], node});
    for (const ScopeId child : m_scopes[id].children)
        members.push_back({m_scopes[child].lastPosition, m_scopes[child].isNonInference, kNoNode, child});
    std::ranges::sort(members, {}, &Member::position);
    return members;
}

/// Each comes after those that feed it, and only what feeds no part of the model counts as non-inference.
std::vector<ScopeTree::Member> ScopeTree::takeMembers(ScopeId id, const Flow& flow)
{
    std::vector<Member> members = membersOf(id);
    std::vector<std::pair<int, int>> links = linksAmong(members, flow);
    const std::vector<int> order = producersFirst(static_cast<int>(members.size()), links);
    std::ranges::sort(links);
    std::vector<Member> sorted(members.size());
    for (std::size_t nth = order.size(); nth-- > 0;) {
        Member& member = members[order[nth]];
        for (const auto& [from, to] : std::ranges::equal_range(links, order[nth], {}, &std::pair<int, int>::first))
            member.isNonInference = member.isNonInference && members[to].isNonInference;
        sorted[nth] = member;
    }
    m_scopes[id].nodes.clear();
    m_scopes[id].children.clear();
    return sorted;
}

std::string ScopeTree::labelOf(const Member& member, ScopeId within) const
{
    if (member.node == kNoNode)
        return m_scopes[member.scope].label;
    const std::size_t known = m_scopes[within].prefix.size();
    const std::string& name = m_index[member.node].name;
    return name.substr(known, name.find('/', known + 1) - known);
}

void ScopeTree::addMembers(ScopeId id, std::span<const Member> members)
{
    for (const Member& member : members) {
        if (member.node != kNoNode)
            m_scopes[id].nodes.push_back(member.node);
        else
            m_scopes[id].children.push_back(member.scope);
    }
}

void ScopeTree::addPart(ScopeId whole, std::string label, std::span<const Member> members)
{
    const ScopeId part = size();
    m_scopes.push_back({.key = m_scopes[whole].key + "\n" + std::to_string(m_scopes[whole].children.size()),
                        .label = std::move(label),
                        .prefix = m_scopes[whole].prefix});
    m_scopes[whole].children.push_back(part);
    addMembers(part, members);
    for (const Member& member : members) {
        m_scopes[part].nodeCount += member.node != kNoNode ? 1 : m_scopes[member.scope].nodeCount;
        cover(part, member.position, member);
    }
}

void ScopeTree::splitIfHuge(ScopeId id, const Flow& flow)
{
    if (m_scopes[id].nodes.size() + m_scopes[id].children.size() <= kMostMembers)
        return;
    std::vector<Member> members = takeMembers(id, flow);
    // Initializers and savers, a few for each variable, would bury the model itself.
    const auto aside = std::ranges::stable_partition(members, std::logical_not(), &Member::isNonInference);
    std::span<const Member> rest = members;
    if (aside.size() >= kSmallestScope && aside.size() < members.size()) {
        addPart(id, "initializers and savers", aside);
        rest = rest.first(members.size() - aside.size());
    }
    if (rest.size() < kMostMembers)
        return addMembers(id, rest);

    // Runs in the order of execution keep most edges inside one part. A part that is still huge is split in its turn,
    // and there are enough parts for three clicks to reach any node.
    const auto fewest =
        static_cast<std::size_t>(std::ceil(std::cbrt(static_cast<double>(rest.size()) / kMostMembers))) + 1;
    const std::size_t partSize = (rest.size() / std::max(kFewestParts, fewest)) + 1;
    while (!rest.empty()) {
        // A part ends at the narrowest place near its due length.
        const std::span<const Member> ends =
            rest.size() > partSize * 5 / 4 ? rest.subspan(partSize - 1, (partSize / 8) + 1) : rest.last(1);
        const Member& last =
            *std::ranges::min_element(ends, {}, [&](const Member& member) { return flow.crossings[member.position]; });
        const std::span<const Member> run = rest.first(&last - rest.data() + 1);
        addPart(id, labelOf(run.front(), id) + " … " + labelOf(run.back(), id), run);
        rest = rest.subspan(run.size());
    }
}

void ScopeTree::forEachNodeIn(ScopeId id, const std::function<void(NodeId)>& visit) const
{
    for (std::vector<ScopeId> open{id}; !open.empty();) {
        const Scope& scope = m_scopes[takeLast(open)];
        append(open, scope.children);
        std::ranges::for_each(scope.nodes, visit);
    }
}

std::string_view ScopeTree::shortName(NodeId node) const
{
    const std::string_view name = m_index[node].name;
    const std::size_t known = scopeOf(node) < 0 ? 0 : m_scopes[scopeOf(node)].prefix.size();
    return known < name.size() ? name.substr(known) : name;
}

std::string ScopeTree::summaryOf(ScopeId id) const
{
    std::unordered_map<std::string_view, int> counts;
    forEachNodeIn(id, [&](NodeId node) { ++counts[m_index.op(node)]; });
    std::map<std::string, int> weights;
    for (const auto& [op, count] : counts) {
        if (!isConstant(op) && !isForwarder(op))
            weights[std::string(op)] = count * (doesHeavyWork(familyOf(op)) ? 10 : 1);
    }
    std::vector<std::string> ops;
    while (ops.size() < 2 && !weights.empty())
        ops.push_back(
            weights.extract(std::ranges::max_element(weights, {}, &std::pair<const std::string, int>::second)).key());
    const Scope& scope = m_scopes[id];
    const int each = scope.children.size() > 2 && scope.nodes.empty() ? m_scopes[scope.children.front()].nodeCount : 0;
    const bool repeats = each > 0 && std::ranges::all_of(scope.children, [&](ScopeId child) {
                             return m_scopes[child].nodeCount == each;
                         });
    return (repeats ? fmt::format("{} × {}", scope.children.size(), counted(each, "op"))
                    : counted(scope.nodeCount, "op")) +
           (ops.empty() ? "" : ": " + join(ops));
}

} // namespace gm
