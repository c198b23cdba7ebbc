#include "script/loaded_script.h"

#include "base/containers.h"
#include "base/stop.h"
#include "base/text.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "script/layers.h"
#include "script/prelude.h"

#include <iterator>
#include <sstream>

namespace gm {
namespace {

int declineFromScript(lua_State* lua)
{
    throw Declined{LuaValue(lua, 1).string()};
}

int weakenFromScript(lua_State* lua)
{
    const std::string level = LuaValue(lua, 1).string();
    if (!isOneOf(level, {"conditional", "lossy"}))
        throw ScriptError("a rewrite can own up to being conditional or lossy, not " + level);
    ScriptRun::of(lua).rewriter.weaken({.isLossy = level == "lossy", .text = LuaValue(lua, 2).string()});
    return 0;
}

int attemptFromScript(lua_State* lua)
{
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    return pushAll(lua, attemptCall(lua, lua_gettop(lua) - 1));
}

Finding findingOf(const Rule& rule, const LuaValue& declared, const Pass& pass)
{
    const std::string word = declared["severity"].stringOr("error");
    const std::optional<Severity> severity = word == "unknown" ? Severity::Warning : parseSeverity(word);
    if (!severity)
        throw ScriptError(fmt::format("the severity of {} must be error, warning, note or unknown", rule.name));
    Finding finding{.check = rule.name,
                    .severity = *severity,
                    .cause = declared["cause"].string(),
                    .runtimeMessage = declared["runtime_message"].stringOr(""),
                    .isUnsupportedOp = declared["unsupported"].isTrue(),
                    .isUncertain = word == "unknown",
                    .group = rule.group,
                    .help = rule.help};
    if (rule.hasFix) {
        finding.repairs = {pass.name};
        finding.rule = rule;
    }
    append(finding.repairs, declared["repairs"].strings());
    return finding;
}

/// Calls the function that lies under its arguments, and leaves its first result. It throws Declined on its behalf.
void callDeclining(lua_State* lua, int argumentCount, std::string_view excuse = {})
{
    const int status = lua_pcall(lua, argumentCount, 1, 0);
    if (status == LUA_OK)
        return;
    if (lua_getmetatable(lua, -1) != 0) {
        luaL_getmetatable(lua, kDeclinedType);
        const bool isDecline = lua_rawequal(lua, -1, -2) != 0;
        lua_pop(lua, 2);
        if (isDecline)
            throw Declined{LuaValue(lua, -1)["reason"].string()};
    }
    if (!excuse.empty() && status == LUA_ERRRUN && lua_type(lua, -1) == LUA_TSTRING) {
        Sandbox::watch(lua);
        decline("{} ({})", excuse, lua_tostring(lua, -1));
    }
    lua_error(lua);
}

bool counts(const FaultFilter& filter, GraphId graph, NodeId node)
{
    return graph != kMainGraph || node >= std::ssize(filter.counts) || filter.counts[node];
}

std::set<std::string, std::less<>> wordsOf(const LuaValue& text)
{
    std::istringstream words(text.stringOr(""));
    return {std::istream_iterator<std::string>(words), {}};
}

bool isComputing(std::string_view op)
{
    return !isConstant(op) && !isIdentity(op);
}

/// The test that a fault's `only` stands for.
std::function<bool(NodeId)> narrowingOf(const LuaValue& only, Rewriter& rewriter, GraphId graphId)
{
    const GraphEditor& graph = rewriter.graph(graphId);
    const std::string word = only.stringOr("");
    if (word.empty())
        return [](NodeId) { return true; };
    if (word == "ends")
        return [&, graphId](NodeId id) { return graph.uses(id).empty() || rewriter.isPublic(graphId, id); };
    if (word == "controlled")
        return [&](NodeId id) { return !graph.controls(id).empty(); };
    if (word == "computed")
        return [&](NodeId id) { return isComputing(graph[id].op); };
    if (word == "unusual-rank") {
        return [&, graphId](NodeId id) {
            const auto isUnusual = [&](Port port) {
                const int rank = rewriter.analysedFacts(graphId, port).shape.rank();
                return rank < 2 || rank > 4;
            };
            return (isUnusual({id, 0}) || isUnusual(graph.input(id, 0))) && isComputing(graph[id].op);
        };
    }
    if (word == "short") {
        return [&, graphId](NodeId id) {
            const Tensor* value = rewriter.analysedFacts(graphId, {id, 0}).constant;
            return value != nullptr && value->storedCount() != value->shape.elementCount();
        };
    }
    if (word == "non-float") {
        return [&, graphId](NodeId id) {
            // The index answers for most nodes, without a look at each.
            const auto isFloat32 = [](DType type) { return type == DType::Float32; };
            if (graph.mark() == 0) {
                const GraphIndex& index = rewriter.base().graph(graphId).index;
                if (!index.outputTypes(id).empty() && std::ranges::all_of(index.outputTypes(id), isFloat32) &&
                    std::ranges::all_of(index.expectedTypes(id), isFloat32))
                    return false;
            }
            const DType* type = graph[id].attrs[isConstant(graph[id].op) ? "dtype" : "T"].type();
            return type == nullptr || !isFloat(*type);
        };
    }
    throw ScriptError(
        "a fault can be only for ends, controlled, computed, unusual-rank, short or non-float nodes, not for " + word);
}

int isAmong(lua_State* lua)
{
    const Method call(lua, ObjectType::Node);
    return pushAll(lua, narrowingOf(call[1], call.rewriter, call.self.graph)(call.id));
}

std::size_t mostArgumentsOf(const LuaValue& function)
{
    lua_Debug facts{};
    if (!function.isFunction())
        return SIZE_MAX;
    push(function.state(), function);
    lua_getinfo(function.state(), ">u", &facts);
    return facts.isvararg != 0 ? SIZE_MAX : facts.nparams;
}

} // namespace

bool attemptCall(lua_State* lua, int argumentCount, std::string_view excuse, const std::function<void()>& finish)
{
    return ScriptRun::of(lua).attempt([&] {
        callDeclining(lua, argumentCount, excuse);
        if (finish)
            finish();
    });
}

void setCurrentNode(lua_State* lua, GraphId graph, NodeId node)
{
    sharedGlobals(lua).set("this", Handle::ofNode(graph, node));
    lua_pop(lua, 1);
}

LoadedScript::LoadedScript(const Pass& pass, Rewriter& rewriter, PassReport& report, const ScriptLimits& limits,
                           const Library* library)
    : m_pass(pass), m_run{rewriter, report, library}, m_sandbox(limits)
{
}

Result<> LoadedScript::run(const std::function<void(lua_State*)>& work)
{
    Result<> done = m_sandbox.run([&](lua_State* lua) {
        if (std::exchange(m_lua, lua) == nullptr) {
            *static_cast<ScriptRun**>(lua_getextraspace(lua)) = &m_run;
            defineGraphType(lua);
            defineNodeType(lua);
            defineTensorType(lua);
            defineLayerFiles(lua);
            lua_register(lua, "decline", guarded<declineFromScript>);
            lua_register(lua, "attempt", guarded<attemptFromScript>);
            lua_register(lua, "exactness", guarded<weakenFromScript>);
            hostTable(lua).set("is_among", &guarded<isAmong>);
            executeScript(lua, m_pass, m_pass.name);
            m_rules = m_pass.rules.empty() ? readRules(lua, m_pass) : m_pass.rules;
        }
        work(lua);
    });
    // The limits of the sandbox are told in whole sentences, and are no mistake of one rule.
    if (done || m_lua == nullptr || done.error().message.ends_with('.'))
        return done;
    std::string message = done.error().message;
    const Result<> named = m_sandbox.run([&](lua_State* lua) {
        if (const LuaValue rule = hostTable(lua)["rule"]; !rule.isNil())
            message += fmt::format(" (in the rule {})", rule["name"].string());
        leaveRule(0);
    });
    return fail("{}", named ? message : done.error().message);
}

LuaValue LoadedScript::enterRule(const Rule& rule)
{
    const auto own = std::ranges::find_if(m_rules, [&](const Rule& one) { return one.isSameAs(rule); });
    const LuaValue host = hostTable(m_lua);
    if (!host["rules"].isTable() || lua_rawgeti(m_lua, -1, own - m_rules.begin() + 1) != LUA_TTABLE)
        throw ScriptError("the script does not declare the same rules on every run");
    host.set("rule", LuaValue(m_lua, -1));
    return {m_lua, -1};
}

void LoadedScript::leaveRule(int top)
{
    hostTable(m_lua).set("rule", [&] { lua_pushnil(m_lua); });
    lua_settop(m_lua, top);
}

std::vector<NodeId> LoadedScript::nodesWhere(const LuaValue& declared, GraphId graphId, const FaultFilter& filter)
{
    const LuaValue where = declared["where"];
    const std::function<bool(NodeId)> isCandidate = narrowingOf(declared["only"], m_run.rewriter, graphId);
    const GraphEditor& graph = m_run.rewriter.graph(graphId);
    const auto beside = wordsOf(declared["beside"]);
    if (!beside.empty() && graph.withOp([&](std::string_view op) { return beside.contains(op); }).empty())
        return {};
    const auto names = wordsOf(declared["ops"]);
    const bool takesAll = names.empty() || names.contains("*");
    // Most nodes are constants and their reads, and their op rules them out without a look at each.
    const bool needsComputing = isOneOf(declared["only"].stringOr(""), {"computed", "unusual-rank"});
    const bool isTestedByOp = declared["only"].stringOr("") == "computed";
    const auto takes = [&](std::string_view op) {
        return (takesAll || names.contains(op)) && (!needsComputing || isComputing(op));
    };
    const std::size_t mostArguments = mostArgumentsOf(where);
    const int top = lua_gettop(m_lua);
    NodeId node = kNoNode;
    bool holds = false;
    const std::function<void()> test = [&] {
        const std::vector<Port> inputs = wholeInputsOf(graph, node);
        if (!where.isTrue())
            return;
        const int count = static_cast<int>(std::min(inputs.size(), mostArguments));
        luaL_checkstack(m_lua, count + LUA_MINSTACK, "too many inputs");
        setCurrentNode(m_lua, graphId, node);
        push(m_lua, where);
        for (const Port& input : std::span(inputs).first(count))
            push(m_lua, Handle::ofTensor(graphId, input));
        callDeclining(m_lua, count);
        holds = lua_toboolean(m_lua, -1) != 0;
    };
    std::vector<NodeId> nodes;
    for (const NodeId id : graph.withOp(takes)) {
        throwIfStopped();
        node = id;
        holds = true;
        if (counts(filter, graphId, id) && (isTestedByOp || isCandidate(id)) && m_run.attempt(test) && holds)
            nodes.push_back(id);
        lua_settop(m_lua, top);
        if (filter.takesOnlyFirst && !nodes.empty())
            break;
    }
    return nodes;
}

std::vector<NodeId> LoadedScript::matchesOf(const Rule& rule, GraphId graph, const FaultFilter& filter)
{
    if (!rule.isFault)
        return filtered(m_run.rewriter.graph(graph).ids(), [&](NodeId id) { return rewrites(rule, graph, id); });
    const int top = lua_gettop(m_lua);
    const LuaValue entry = enterRule(rule);
    std::vector<NodeId> nodes;
    // A rule with `ops` may meet every node of a large graph, so that loop is not left to Lua.
    if (const LuaValue declared = entry["declared"]; declared["ops"].isTrue()) {
        nodes = nodesWhere(declared, graph, filter);
    } else {
        callPrelude(m_lua, "find_matches", entry, Handle::ofGraph(graph)).forEachItem([&](const LuaValue& item) {
            const Handle* handle = Handle::in(item, ObjectType::Node);
            if (handle != nullptr && counts(filter, graph, handle->port.node))
                nodes.push_back(handle->port.node);
        });
    }
    leaveRule(top);
    return nodes;
}

bool LoadedScript::rewrites(const Rule& rule, GraphId graph, NodeId node)
{
    if (!rewritesOp(rule, m_run.rewriter.base().snapshot().dialect, m_run.rewriter.graph(graph)[node].op))
        return false;
    if (!rule.isSelective)
        return true;
    const int top = lua_gettop(m_lua);
    const bool matches = callPrelude(m_lua, "binding_at", enterRule(rule), Handle::ofNode(graph, node)).isTrue();
    leaveRule(top);
    return matches;
}

bool LoadedScript::applyRule(const Rule& rule, GraphId graphId, NodeId node, std::string_view excuse, bool isForTarget)
{
    const int top = lua_gettop(m_lua);
    const GraphEditor& graph = m_run.rewriter.graph(graphId);
    const std::size_t mark = graph.mark();
    setCurrentNode(m_lua, graphId, node);
    const LuaValue entry = enterRule(rule);
    pushPreludeFunction(m_lua, "apply_rule");
    const bool isApplied = attemptCall(m_lua, pushAll(m_lua, entry), excuse, [&] {
        const Analysis& model = m_run.rewriter.base();
        if (isForTarget && !model.dialect().declaresPorts && graph.has(node) &&
            model.target().findOp(graph[node].op) == nullptr)
            decline("{} lacks {} too", model.target().name, graph[node].op);
        if (rule.exactness != Exactness::Exact && graph.mark() > mark)
            m_run.rewriter.weaken({.isLossy = rule.exactness == Exactness::Lossy, .text = rule.caveat});
    });
    leaveRule(top);
    return isApplied;
}

Result<std::vector<std::string>> LoadedScript::explain(GraphId graph, NodeId node)
{
    std::vector<std::string> lines;
    const auto explainAll = [&](lua_State* lua) {
        lines = callPrelude(lua, "explain", Handle::ofNode(graph, node)).strings();
        leaveRule(0);
    };
    return run(explainAll).map([&] { return std::move(lines); });
}

Result<Findings> LoadedScript::findFaults(const Rule& rule, std::span<const GraphId> graphs, const FaultFilter& filter)
{
    Findings findings;
    const auto findAll = [&](lua_State*) {
        Finding finding = findingOf(rule, enterRule(rule)["declared"], m_pass);
        if (filter.isWorthSeeking && !filter.isWorthSeeking(finding))
            return leaveRule(0);
        const std::string cause = finding.cause;
        for (const GraphId graph : graphs) {
            for (const NodeId node : matchesOf(rule, graph, filter)) {
                finding.graph = graph;
                finding.node = node;
                finding.chain = {node};
                finding.cause = withOp(cause, m_run.rewriter.graph(graph)[node].op);
                finding.message = fmt::format("{}: {}", m_run.rewriter.graph(graph)[node].name, finding.cause);
                findings.push_back(finding);
            }
        }
    };
    return run(findAll).map([&] { return std::move(findings); });
}

} // namespace gm
