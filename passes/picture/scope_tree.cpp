#include "picture/scope_tree.h"

#include "base/text.h"
#include "model/op_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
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

/// Each node just after its inputs, so that a weight lies beside its layer and a block stays together.
std::vector<NodeId> orderOfUse(const GraphIndex& index)
{
    std::vector<NodeId> roots;
    std::ranges::copy_if(index.ids(), std::back_inserter(roots), [&](NodeId id) { return index.uses(id).empty(); });
    roots.insert(roots.end(), index.ids().begin(), index.ids().end());
    std::vector<NodeId> order;
    std::vector<bool> isSeen(index.idLimit());
    std::vector<std::pair<NodeId, int>> path;
    const auto enter = [&](NodeId id) {
        if (id != kNoNode && !isSeen[id]) {
            isSeen[id] = true;
            path.emplace_back(id, 0);
        }
    };
    for (const NodeId root : roots) {
        for (enter(root); !path.empty();) {
            const auto [id, slot] = path.back();
            if (++path.back().second <= std::ssize(index.inputs(id))) {
                enter(index.input(id, slot).node);
            } else {
                order.push_back(id);
                path.pop_back();
            }
        }
    }
    return order;
}

/// By position in the order: how many tensors are in flight behind it.
std::vector<int> crossingsOf(const GraphIndex& index, const std::vector<int>& positions)
{
    std::vector<int> crossings(index.ids().size() + 1);
    for (const NodeId id : index.ids()) {
        int last = positions[id];
        for (const Use& use : index.uses(id))
            last = std::max(last, positions[use.node]);
        ++crossings[positions[id]];
        --crossings[last];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return crossings;
}

/// A stem ends behind a number, as block_3 does in block_3_conv.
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
    std::vector<NodeId> ids = orderOfUse(index);
    std::vector<int> positions(index.idLimit());
    for (int position = 0; position < std::ssize(ids); ++position)
        positions[ids[position]] = position;
    std::erase_if(ids, [&](NodeId id) { return !isLeftOut.empty() && isLeftOut[id]; });
    m_scopes[kRootScope].nodeCount = static_cast<int>(ids.size());
    adopt(sortByName(ids), 0, kRootScope);
    const std::vector<int> crossings = crossingsOf(index, positions);
    for (ScopeId id = 0; id < size(); ++id)
        splitIfHuge(id, positions, crossings);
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
        while (latest != 0 && !(name.starts_with(named[latest].path) && name[named[latest].path.size()] == '/'))
            latest = named[latest].parent;
        latest = place(id, latest, false);
    }
    for (int scope = static_cast<int>(named.size()) - 1; scope >= 0; --scope) {
        for (const NodeId id :
             named[scope].nodes.size() > kMostMembers ? std::exchange(named[scope].nodes, {}) : std::vector<NodeId>())
            place(id, scope, true);
    }
    for (std::size_t scope = named.size() - 1; scope > 0; --scope) {
        named[scope].nodeCount += static_cast<int>(named[scope].nodes.size());
        named[named[scope].parent].nodeCount += named[scope].nodeCount;
    }
    return named;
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
        if (scope.nodeCount < (scope.isStem ? 3 : kSmallestScope) || onlyWrapsAnother) {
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

void ScopeTree::splitIfHuge(ScopeId id, const std::vector<int>& positions, const std::vector<int>& crossings)
{
    struct Member {
        int position;
        NodeId node;
        ScopeId scope;
    };
    if (m_scopes[id].nodes.size() + m_scopes[id].children.size() <= kMostMembers)
        return;
    const Scope whole = m_scopes[id];
    std::vector<Member> members;
    for (const NodeId node : whole.nodes)
        members.push_back({positions[node], node, -1});
    for (const ScopeId child : whole.children) {
        ScopeId inner = child;
        while (m_scopes[inner].nodes.empty())
            inner = m_scopes[inner].children.back();
        members.push_back({positions[m_scopes[inner].nodes.back()], kNoNode, child});
    }
    // Runs in the order of execution keep most edges inside one part. A part that is still huge is split in its turn.
    std::ranges::sort(members, {}, &Member::position);
    // There are enough parts for three clicks to reach any node.
    const auto fewest =
        static_cast<std::size_t>(std::ceil(std::cbrt(static_cast<double>(members.size()) / kMostMembers))) + 1;
    const std::size_t partSize = (members.size() / std::max(kFewestParts, fewest)) + 1;
    const auto labelOf = [&](const Member& member) {
        return member.node != kNoNode ? m_index[member.node].name.substr(whole.prefix.size())
                                      : m_scopes[member.scope].label;
    };
    m_scopes[id].nodes.clear();
    m_scopes[id].children.clear();
    for (std::span<const Member> rest = members; !rest.empty();) {
        // A part ends at the narrowest place near its due length.
        const std::span<const Member> ends =
            rest.size() > partSize * 5 / 4 ? rest.subspan(partSize - 1, (partSize / 8) + 1) : rest.last(1);
        const Member& last =
            *std::ranges::min_element(ends, {}, [&](const Member& member) { return crossings[member.position]; });
        const std::span<const Member> run = rest.first(&last - rest.data() + 1);
        rest = rest.subspan(run.size());
        Scope part{.key = whole.key + "\n" + std::to_string(m_scopes[id].children.size()),
                   .label = labelOf(run.front()) + " … " + labelOf(run.back()),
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

std::string ScopeTree::summaryOf(ScopeId id) const
{
    std::unordered_map<const std::string*, int> counts;
    for (std::vector<ScopeId> open{id}; !open.empty();) {
        const Scope& scope = m_scopes[open.back()];
        open.pop_back();
        open.insert(open.end(), scope.children.begin(), scope.children.end());
        for (const NodeId node : scope.nodes)
            ++counts[&m_index.op(node)];
    }
    // The ops that do the heavy work say most about a block.
    std::map<std::string, int> weights;
    for (const auto& [op, count] : counts) {
        const bool isHeavy = op->find("Conv") != std::string::npos || op->find("MatMul") != std::string::npos;
        if (!isConstant(*op) && !isForwarder(*op))
            weights[*op] += count * (isHeavy && *op != "Convert" ? 10 : 1);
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
