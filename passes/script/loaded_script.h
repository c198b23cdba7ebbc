#pragma once

#include "script/api.h"

namespace gm {

struct FaultFilter {
    /// It gets what the findings of a rule would have in common.
    std::function<bool(const Finding&)> isWorthSeeking;
    /// By node of the main graph; empty for all.
    std::vector<bool> counts;
    bool takesOnlyFirst = false;
};

/// A pass in its sandbox, with the whole API, at work on one rewriter. The script is executed on first use.
class LoadedScript {
public:
    /// What it is given must outlive it. Reasons to decline go into `report`.
    LoadedScript(const Pass& pass, Rewriter& rewriter, PassReport& report, const ScriptLimits& limits,
                 const Library* library = nullptr);

    Result<> run(const std::function<void(lua_State*)>& work);
    const std::string& output() const { return m_sandbox.output(); }

    /// Every match of one of its `fault` rules that the filter lets through.
    Result<Findings> findFaults(const Rule& rule, std::span<const GraphId> graphs, const FaultFilter& filter = {});
    /// A sentence for each rule that the node's op concerns: whether it matches there, and if not, why.
    Result<std::vector<std::string>> explain(GraphId graph, NodeId node);

    // The rest is for use inside `run`.
    const std::vector<Rule>& rules() const { return m_rules; }
    /// The nodes that a rule of this script is for.
    std::vector<NodeId> matchesOf(const Rule& rule, GraphId graph, const FaultFilter& filter = {});
    /// Whether the rule is a rewrite, and for this node.
    bool rewrites(const Rule& rule, GraphId graph, NodeId node);
    /// Returns false if the rule declined. `isForTarget` has it decline a result that the target lacks.
    bool applyRule(const Rule& rule, GraphId graph, NodeId node, std::string_view excuse = {},
                   bool isForTarget = false);

private:
    /// Returns its table. Until `leaveRule`, an error is told to lie in it.
    LuaValue enterRule(const Rule& rule);
    void leaveRule(int top);
    std::vector<NodeId> nodesWhere(const LuaValue& declared, GraphId graph, const FaultFilter& filter);

    const Pass& m_pass;
    ScriptRun m_run;
    Sandbox m_sandbox;
    lua_State* m_lua = nullptr;
    std::vector<Rule> m_rules;
};

/// Calls the function that lies under its arguments on the stack, and then `finish`. Returns false if either declined.
/// Given an excuse, an error in the script declines too.
bool attemptCall(lua_State* lua, int argumentCount, std::string_view excuse = {},
                 const std::function<void()>& finish = {});
/// The node beside which op constructors build, and which scripts know as `this`.
void setCurrentNode(lua_State* lua, GraphId graph, NodeId node);

} // namespace gm
