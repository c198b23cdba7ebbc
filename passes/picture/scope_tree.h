#pragma once

#include "picture/faults.h"

#include <functional>

namespace gm {

struct Flow;

using ScopeId = int;
constexpr ScopeId kRootScope = 0;

struct Scope {
    /// Identifies the scope from one snapshot to the next.
    std::string key;
    std::string label;
    /// What the names inside it start with.
    std::string prefix;
    ScopeId parent = kRootScope;
    int depth = 0;
    std::vector<ScopeId> children;
    std::vector<NodeId> nodes;
    /// Those in its children included.
    int nodeCount = 0;
};

/// A graph's name scopes, tidied for showing: tiny ones dissolve into their parent, and huge ones are split by
/// the stems of their names, then into the model and its chores, and else into runs that few edges join.
class ScopeTree {
public:
    /// `isLeftOut` is by node id, and may be empty.
    explicit ScopeTree(const GraphIndex& index, const std::vector<bool>& isLeftOut = {});

    const Scope& operator[](ScopeId id) const { return m_scopes[id]; }
    int size() const { return static_cast<int>(m_scopes.size()); }
    /// -1 for a node that was left out.
    ScopeId scopeOf(NodeId node) const { return m_scopeOfNode[node]; }
    /// The node's name without what its scope already says.
    std::string_view shortName(NodeId node) const;
    /// "3200 ops: Conv2D, Relu", or "312 × 4 ops: MatMul, Tanh" for blocks that repeat.
    std::string summaryOf(ScopeId id) const;
    /// By scope.
    std::vector<FaultCount> countFaults(const Findings& findings, GraphId graph) const;

private:
    /// A scope as the names spell it.
    struct Named;
    /// A node or a scope, as a huge scope is split.
    struct Member;

    std::vector<Named> sortByName(const std::vector<NodeId>& ids) const;
    void adopt(const std::vector<Named>& named, int source, ScopeId into);
    void splitIfHuge(ScopeId id, const Flow& flow);
    std::vector<Member> takeMembers(ScopeId id, const Flow& flow);
    void addMembers(ScopeId id, std::span<const Member> members);
    void addPart(ScopeId whole, std::string label, std::span<const Member> members);
    void forEachNodeIn(ScopeId id, const std::function<void(NodeId)>& visit) const;
    ScopeId addScope(Scope scope);

    const GraphIndex& m_index;
    std::vector<Scope> m_scopes{1};
    std::vector<ScopeId> m_scopeOfNode;
};

} // namespace gm
