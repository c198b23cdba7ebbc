#include "script/run_pass.h"

#include "base/text.h"
#include "edits/layer_edits.h"
#include "script/api.h"
#include "script/lua_attrs.h"

#include <algorithm>

namespace gm {
namespace {

void pushArgument(lua_State* lua, const PassParameter& parameter, const std::string& text)
{
    const auto reject = [&](std::string_view expected) {
        throw ScriptError(fmt::format("{} must be {}, not \"{}\"", parameter.name, expected, text));
    };
    if (parameter.kind == "list") {
        pushList(lua, split(text, ','), [&](const std::string& item) { pushString(lua, trimmed(item)); });
    } else if (parameter.kind == "shape") {
        const std::optional<Shape> shape = parseShape(text);
        if (!shape)
            reject("sizes such as 1,5,24");
        pushShape(lua, shape.value_or(Shape()));
    } else if (parameter.kind == "string") {
        pushString(lua, text);
    } else {
        const double number = parseNumber(text).value_or(isOneOf(text, {"true", "yes"}) ? 1 : 0);
        if (!parseNumber(text) && !isOneOf(text, {"true", "yes", "false", "no"}))
            reject(parameter.kind == "number" ? "a number" : "true or false");
        const DType numberType = number == std::trunc(number) ? DType::Int64 : DType::Float64;
        pushNumber(lua, parameter.kind == "boolean" ? DType::Bool : numberType, number);
    }
}

LuaValue pushArguments(lua_State* lua, const Pass& pass, const PassArguments& arguments)
{
    std::vector<std::string> names;
    lua_newtable(lua);
    for (const PassParameter& parameter : pass.parameters) {
        names.push_back(parameter.name);
        if (const auto given = arguments.find(parameter.name); given != arguments.end()) {
            pushArgument(lua, parameter, given->second);
            lua_setfield(lua, -2, parameter.name.c_str());
        } else if (parameter.isRequired) {
            throw ScriptError(fmt::format("{} needs the parameter {}: {}", pass.name, parameter.name, parameter.help));
        }
    }
    for (const auto& [name, text] : arguments) {
        if (std::ranges::count(names, name) == 0)
            throw ScriptError(fmt::format("{} has no parameter {}. It takes {}.", pass.name, name,
                                          names.empty() ? "none" : join(names)));
    }
    return {lua, -1};
}

void pushFinding(lua_State* lua, const Finding& finding)
{
    lua_newtable(lua);
    setField(lua, "check", finding.check);
    setField(lua, "severity", toString(finding.severity));
    setField(lua, "message", finding.message);
    pushList(lua, finding.chain, [&](NodeId id) { pushHandle(lua, kNodeType, {finding.graph, {id, 0}}); });
    lua_setfield(lua, -2, "chain");
    if (!finding.attribute.empty())
        setField(lua, "attribute", finding.attribute);
    for (const auto& [key, position] : {std::pair("input", finding.input), std::pair("output", finding.output)}) {
        if (position >= 0) {
            lua_pushinteger(lua, position);
            lua_setfield(lua, -2, key);
        }
    }
}

/// Calls the function that lies under its arguments on the stack. Returns false if it declined. Given an excuse, an
/// error in the script declines too.
bool attemptCall(lua_State* lua, int argumentCount, std::string_view excuse = {})
{
    ScriptRun& run = ScriptRun::of(lua);
    const std::optional<std::string> reason = run.rewriter.attempt([&] {
        const int status = lua_pcall(lua, argumentCount, 0, 0);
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
    });
    std::vector<std::string>& declined = run.report.declined;
    if (reason && std::ranges::count(declined, *reason) == 0)
        declined.push_back(*reason);
    return !reason;
}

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

void addCaveats(const std::vector<Caveat>& caveats, PassReport& report)
{
    for (const Caveat& caveat : caveats) {
        report.exactness = std::max(report.exactness, caveat.isLossy ? Exactness::Lossy : Exactness::Conditional);
        if (report.condition.find(caveat.text) == std::string::npos)
            report.condition += (report.condition.empty() ? "" : "; ") + caveat.text;
    }
}

int attemptFromScript(lua_State* lua)
{
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_pushboolean(lua, attemptCall(lua, lua_gettop(lua) - 1) ? 1 : 0);
    return 1;
}

/// Checks offer built-in passes by name, and a copy stands for its original. Any other pass goes by the checks that it
/// lists, as does a copy for those that were added to it.
bool isMeantFor(const Pass& pass, const Pass* original, const Finding& finding)
{
    if (finding.node == kNoNode)
        return false;
    if (original != nullptr && std::ranges::count(finding.repairs, original->name) > 0)
        return true;
    return std::ranges::count(pass.checks, finding.check) > 0 &&
           (original == nullptr || std::ranges::count(original->checks, finding.check) == 0);
}

void callEntryPoint(lua_State* lua, const PassRequest& request)
{
    const Pass& pass = *request.pass;
    const LuaValue arguments = pushArguments(lua, pass, request.arguments);
    const LuaValue run = LuaValue::global(lua, "run");
    const LuaValue repair = LuaValue::global(lua, "repair");
    const Pass* original = originalOf(pass);
    // Repairs count on nodes that are whole. One that is not has findings of its own, and must not stop the others.
    const bool goesOn = original != nullptr && request.isForFindingsOnly && original->source == pass.source;
    if (run.isFunction() && !(request.isForFindingsOnly && repair.isFunction())) {
        run.push();
        pushHandle(lua, kGraphType, {});
        arguments.push();
        attemptCall(lua, 2, goesOn ? "a node that it works on is damaged" : "");
        return;
    }
    const int top = lua_gettop(lua);
    for (const Finding& finding : request.findings) {
        // An earlier repair may have taken the node with it.
        if (!isMeantFor(pass, original, finding) || !ScriptRun::of(lua).rewriter.graph(finding.graph).has(finding.node))
            continue;
        const std::string excuse = fmt::format("{} or a node that it takes is damaged",
                                               ScriptRun::of(lua).rewriter.graph(finding.graph)[finding.node].name);
        repair.push();
        pushHandle(lua, kGraphType, {finding.graph});
        pushHandle(lua, kNodeType, {finding.graph, {finding.node, 0}});
        pushFinding(lua, finding);
        arguments.push();
        attemptCall(lua, 4, goesOn ? excuse : "");
        lua_settop(lua, top);
    }
}

/// The line of a built-in pass means nothing to someone who has only asked for it.
std::string withoutOwnLine(const Pass& pass, const std::string& message)
{
    const Result<const Pass*> builtIn = findPass(pass.name);
    const bool namesLine = builtIn && (*builtIn)->source == pass.source && message.starts_with(pass.name + ":");
    return namesLine ? message.substr(message.find(' ') + 1) : message;
}

} // namespace

Result<PassResult> runPass(const std::shared_ptr<const Analysis>& analysis, const PassRequest& request)
{
    const Pass& pass = *request.pass;
    if (pass.dialect && pass.dialect != analysis->snapshot().dialect)
        return fail("{} is for {} only.", pass.name, pass.dialect == Dialect::OpenVino ? "IR" : "TensorFlow graphs");
    PassReport report{.pass = pass.name, .exactness = pass.exactness, .condition = pass.condition};
    Rewriter rewriter(analysis);
    if (pass.exactness == Exactness::Exact && !pass.isByHand)
        rewriter.guardExactness();
    ScriptRun run{rewriter, report};
    Sandbox sandbox(request.limits);
    const Result<> outcome = sandbox.run([&](lua_State* lua) {
        *static_cast<ScriptRun**>(lua_getextraspace(lua)) = &run;
        defineGraphType(lua);
        defineNodeType(lua);
        defineTensorType(lua);
        lua_register(lua, "decline", guarded<declineFromScript>);
        lua_register(lua, "attempt", guarded<attemptFromScript>);
        lua_register(lua, "exactness", guarded<weakenFromScript>);
        sandbox.execute(pass.source, pass.name);
        callEntryPoint(lua, request);
        if (analysis->ops().isIr())
            completeLayers(rewriter);
    });
    if (!outcome)
        return fail("{}", withoutOwnLine(pass, outcome.error().message));
    Snapshot snapshot = rewriter.commit();
    report.changes = changesBetween(analysis->snapshot(), snapshot);
    report.output = sandbox.output();
    for (const std::string& note : rewriter.notes())
        report.output += note + '\n';
    addCaveats(rewriter.caveats(), report);
    return PassResult{std::move(snapshot), std::move(report)};
}

} // namespace gm
