#include "canvas/scope_tree.h"

#include <algorithm>

namespace gm {
namespace {

/// A box that hides fewer nodes than this costs a click and saves no room.
constexpr int kSmallestScope = 5;
/// Also bounds the recursion over scopes.
constexpr int kDeepestScope = 24;
/// Graphviz takes about a second for twice this.
constexpr std::size_t kMostMembers = 160;
constexpr std::size_t kMembersPerPart = 60;

} // namespace

struct ScopeTree::Named {
    std::string_view path;
    std::vector<int> children;
    std::vector<NodeId> nodes;
    int nodeCount = 0;
};

void FaultCount::add(Severity other)
{
    if (count == 0 || other < severity)
        *this = {other, 1};
    else if (other == severity)
        ++count;
}

ScopeTree::ScopeTree(const GraphIndex& index, const std::vector<bool>& isLeftOut)
    : m_index(index), m_scopeOfNode(index.idLimit(), -1)
{
    std::vector<NodeId> ids = index.order();
    std::erase_if(ids, [&](NodeId id) { return !isLeftOut.empty() && isLeftOut[id]; });
    std::vector<Named> named(1);
    std::unordered_map<std::string_view, int> byPath;
    std::vector<int> homes;
    for (const NodeId id : ids) {
        const std::string_view name = index[id].name;
        int current = 0;
        std::size_t slash = name.find('/', 1);
        for (int depth = 0; slash != std::string_view::npos && depth < kDeepestScope;
             ++depth, slash = name.find('/', slash + 1)) {
            const auto [entry, isNew] = byPath.try_emplace(name.substr(0, slash), static_cast<int>(named.size()));
            if (isNew) {
                named[current].children.push_back(entry->second);
                named.push_back({.path = entry->first});
            }
            current = entry->second;
            ++named[current].nodeCount;
        }
        homes.push_back(current);
    }
    std::vector<int> positions(index.idLimit());
    for (int position = 0; position < std::ssize(ids); ++position) {
        named[homes[position]].nodes.push_back(ids[position]);
        positions[ids[position]] = position;
    }
    m_scopes[kRootScope].nodeCount = static_cast<int>(ids.size());
    adopt(named, 0, kRootScope);
    for (ScopeId id = 0; id < size(); ++id)
        splitIfHuge(id, positions);
    for (std::vector<ScopeId> open{kRootScope}; !open.empty();) {
        const ScopeId id = open.back();
        open.pop_back();
        for (const NodeId node : m_scopes[id].nodes)
            m_scopeOfNode[node] = id;
        for (const ScopeId child : m_scopes[id].children) {
            m_scopes[child].parent = id;
            m_scopes[child].depth = m_scopes[id].depth + 1;
            open.push_back(child);
        }
    }
}

ScopeId ScopeTree::addScope(Scope scope)
{
    m_scopes.push_back(std::move(scope));
    return size() - 1;
}

void ScopeTree::adopt(const std::vector<Named>& named, int source, ScopeId into)
{
    std::vector<NodeId>& nodes = m_scopes[into].nodes;
    nodes.insert(nodes.end(), named[source].nodes.begin(), named[source].nodes.end());
    for (const int child : named[source].children) {
        const Named& scope = named[child];
        const bool onlyWrapsAnother = scope.nodes.empty() && scope.children.size() == 1;
        if (scope.nodeCount < kSmallestScope || onlyWrapsAnother) {
            adopt(named, child, into);
            continue;
        }
        const std::string path(scope.path);
        const ScopeId id = addScope({.key = path,
                                     .label = path.substr(m_scopes[into].prefix.size()),
                                     .prefix = path + "/",
                                     .nodeCount = scope.nodeCount});
        m_scopes[into].children.push_back(id);
        adopt(named, child, id);
    }
}

void ScopeTree::splitIfHuge(ScopeId id, const std::vector<int>& positions)
{
    struct Member {
        int position;
        NodeId node;
        ScopeId scope;
        std::string label;
    };
    if (m_scopes[id].nodes.size() + m_scopes[id].children.size() <= kMostMembers)
        return;
    const Scope whole = m_scopes[id];
    std::vector<Member> members;
    for (const NodeId node : whole.nodes)
        members.push_back({positions[node], node, -1, m_index[node].name.substr(whole.prefix.size())});
    for (const ScopeId child : whole.children) {
        ScopeId inner = child;
        while (m_scopes[inner].nodes.empty())
            inner = m_scopes[inner].children.back();
        members.push_back({positions[m_scopes[inner].nodes.back()], kNoNode, child, m_scopes[child].label});
    }
    // Runs in the order of execution keep most edges inside one part. A part that is still huge is split in its turn.
    std::ranges::sort(members, {}, &Member::position);
    const std::size_t partSize = std::max(kMembersPerPart, (members.size() / kMembersPerPart) + 1);
    m_scopes[id].nodes.clear();
    m_scopes[id].children.clear();
    for (std::size_t first = 0; first < members.size(); first += partSize) {
        const std::span<const Member> run =
            std::span(members).subspan(first, std::min(partSize, members.size() - first));
        Scope part{.key = whole.key + "\n" + std::to_string(first / partSize),
                   .label = run.front().label + " … " + run.back().label,
                   .prefix = whole.prefix};
        for (const Member& member : run) {
            (member.node != kNoNode ? part.nodes : part.children)
                .push_back(member.node != kNoNode ? member.node : member.scope);
            part.nodeCount += member.node != kNoNode ? 1 : m_scopes[member.scope].nodeCount;
        }
        const ScopeId added = addScope(std::move(part));
        m_scopes[id].children.push_back(added);
    }
}

std::string_view ScopeTree::shortName(NodeId node) const
{
    const std::string_view name = m_index[node].name;
    return scopeOf(node) < 0 ? name : name.substr(m_scopes[scopeOf(node)].prefix.size());
}

std::vector<FaultCount> ScopeTree::countFaults(const Findings& findings, GraphId graph) const
{
    std::vector<FaultCount> counts(m_scopes.size());
    for (const Finding& finding : findings) {
        if (finding.graph != graph || finding.node == kNoNode || finding.severity == Severity::Note)
            continue;
        for (ScopeId id = scopeOf(finding.node); id > kRootScope; id = m_scopes[id].parent)
            counts[id].add(finding.severity);
    }
    return counts;
}

} // namespace gm
