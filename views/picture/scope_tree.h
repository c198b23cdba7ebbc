#pragma once

#include "analysis/graph_index.h"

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
    std::vector<ScopeId> children;
    std::vector<NodeId> nodes;
    /// Those in its children included.
    int nodeCount = 0;
    /// Of its nodes, in the order of execution.
    int firstPosition = INT32_MAX;
    int lastPosition = 0;
    /// It serves only to initialize, save or train.
    bool isNonInference = true;
};

/// A graph's name scopes, tidied for showing: tiny ones dissolve into their parent, and huge ones are split by
/// the stems of their names, then into the model and what inference does not need, and else into runs that few edges
/// join. A scope that data leaves and enters again dissolves too.
class ScopeTree {
public:
    /// A node or a scope.
    struct Member {
        int position = 0;
        bool isNonInference = false;
        NodeId node = kNoNode;
        ScopeId scope = -1;
    };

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
    /// In the order of execution.
    std::vector<Member> membersOf(ScopeId id) const;
    void forEachNodeIn(ScopeId id, const std::function<void(NodeId)>& visit) const;

private:
    /// A scope as the names spell it.
    struct Named;

    std::vector<Named> sortByName(const std::vector<NodeId>& ids) const;
    void adopt(const std::vector<Named>& named, int source, ScopeId into);
    void splitIfHuge(ScopeId id, const Flow& flow);
    void dissolveScopesOnCycles(ScopeId id, const Flow& flow);
    /// As positions among them.
    std::vector<std::pair<int, int>> linksAmong(std::span<const Member> members, const Flow& flow);
    std::vector<Member> takeMembers(ScopeId id, const Flow& flow);
    std::string labelOf(const Member& member, ScopeId within) const;
    void cover(ScopeId id, int firstPosition, const Member& member);
    void addMembers(ScopeId id, std::span<const Member> members);
    void addPart(ScopeId whole, std::string label, std::span<const Member> members);

    const GraphIndex& m_index;
    std::vector<Scope> m_scopes{1};
    std::vector<ScopeId> m_scopeOfNode;
    // By node.
    std::vector<int> m_positions;
    std::vector<bool> m_isNonInference;
    /// All -1, except while linksAmong runs.
    std::vector<int> m_memberOfNode;
};

} // namespace gm
