#include "script/prelude.h"

#include "base/embedded.h"
#include "base/text.h"
#include "script/sandbox.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {

EmbeddedFiles embeddedPrelude();

namespace {

constexpr const char* kHostKey = "graphmedic.host";
constexpr char kSharedGlobalsKey = 0;
constexpr std::string_view kChunkName = "prelude";

int isOp(lua_State* lua)
{
    const std::string name = LuaValue(lua, 1).string();
    const bool isLayer = canonicalLayerType(name) == name;
    lua_pushboolean(lua, isLayer || findNewestSignature(name) != nullptr ? 1 : 0);
    lua_pushboolean(lua, isLayer ? 1 : 0);
    return 2;
}

int raiseError(lua_State* lua)
{
    const std::string message = LuaValue(lua, 1).string();
    // A rule that returns a call has left the stack by then, and so has its line.
    const LuaValue rule = hostTable(lua)["rule"];
    if (levelOfScript(lua) > 0 || rule.isNil())
        throw ScriptError(message);
    throw ScriptError(fmt::format("{}:{}: {}", rule["file"].string(), rule["line"].integer(), message));
}

int currentLine(lua_State* lua)
{
    lua_Debug frame{};
    if (lua_getstack(lua, levelOfScript(lua), &frame) != 0)
        lua_getinfo(lua, "Sl", &frame);
    lua_pushinteger(lua, frame.currentline);
    lua_pushstring(lua, frame.short_src);
    return 2;
}

void loadPrelude(lua_State* lua)
{
    const LuaValue host = hostTable(lua);
    if (!host["exports"].isNil())
        return;
    host.push();
    lua_newtable(lua);
    lua_setfield(lua, -2, "exports");
    pushSharedGlobals(lua);
    lua_setfield(lua, -2, "shared");
    for (const luaL_Reg& entry : {luaL_Reg{"is_op", guarded<isOp>}, luaL_Reg{"fail", guarded<raiseError>},
                                  luaL_Reg{"line", guarded<currentLine>}}) {
        lua_pushcfunction(lua, entry.func);
        lua_setfield(lua, -2, entry.name);
    }
    static const std::vector<std::string> chunks = [&] {
        std::vector<std::string> compiled;
        for (const EmbeddedFile& file : embeddedPrelude())
            compiled.push_back(compileChunk(lua, file.content, kChunkName));
        return compiled;
    }();
    for (const std::string& chunk : chunks) {
        pushChunk(lua, chunk);
        host.push();
        lua_call(lua, 1, 0);
    }
}

/// For any of its ops.
std::string causeOf(const LuaValue& declared)
{
    constexpr std::size_t kMostNamedOps = 3;
    const std::vector<std::string> ops = split(declared["ops"].stringOr("*"), ' ');
    const bool namesThem = ops.size() <= kMostNamedOps && !ops.empty() && ops.front() != "*";
    return withOp(declared["cause"].stringOr(""), namesThem ? join(ops, " or ") : "some ops");
}

int findGlobal(lua_State* lua)
{
    pushPreludeFunction(lua, "find_global");
    lua_pushvalue(lua, 2);
    lua_call(lua, 1, 1);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    if (!lua_isnil(lua, -1))
        lua_rawset(lua, 1);
    else
        lua_pop(lua, 2);
    return 1;
}

} // namespace

void installPrelude(lua_State* lua)
{
    // A name is sought among the script's globals, then among the shared ones, and at last in the prelude.
    lua_pushglobaltable(lua);
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &kSharedGlobalsKey);
    lua_newtable(lua);
    lua_pushcfunction(lua, guarded<findGlobal>);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

void pushSharedGlobals(lua_State* lua)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &kSharedGlobalsKey);
}

LuaValue hostTable(lua_State* lua)
{
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, kHostKey);
    return {lua, -1};
}

void pushPreludeFunction(lua_State* lua, const char* name)
{
    const int top = lua_gettop(lua);
    loadPrelude(lua);
    lua_settop(lua, top);
    hostTable(lua)[name];
    lua_remove(lua, -2);
}

int levelOfScript(lua_State* lua)
{
    lua_Debug frame{};
    for (int level = 1; lua_getstack(lua, level, &frame) != 0; ++level) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0 && frame.short_src != kChunkName)
            return level;
    }
    return 0;
}

std::string withOp(std::string cause, std::string_view op)
{
    constexpr std::string_view kField = "{op}";
    if (const std::size_t at = cause.find(kField); at != std::string::npos)
        cause.replace(at, kField.size(), op);
    return cause;
}

std::vector<Rule> readRules(lua_State* lua, const Pass& header)
{
    std::vector<Rule> rules;
    hostTable(lua)["rules"].forEachItem([&](const LuaValue& entry) {
        const LuaValue declared = entry["declared"];
        Rule rule{.name = entry["name"].string(),
                  .op = entry["op"].stringOr(""),
                  .group = declared["group"].stringOr(""),
                  .cause = Bytes(causeOf(declared)),
                  .help = Bytes(declared["help"].stringOr("")),
                  .line = static_cast<int>(entry["line"].integer()),
                  .isFault = entry["is_fault"].isTrue(),
                  .hasFix = declared["fix"].isFunction(),
                  .exactness = header.exactness,
                  .caveat = header.condition};
        rule.isSelective = !rule.isFault && (declared["match"].isTrue() || declared["where"].isTrue());
        rule.ordinal = static_cast<int>(std::ranges::count_if(
            rules, [&](const Rule& other) { return other.name == rule.name && other.op == rule.op; }));
        rule.needsConsent = !declared["automatic"].isNil() && !declared["automatic"].isTrue();
        if (!declared["loss"].isNil() || !declared["condition"].isNil()) {
            rule.exactness = declared["loss"].isNil() ? Exactness::Conditional : Exactness::Lossy;
            rule.caveat = declared[declared["loss"].isNil() ? "condition" : "loss"].string();
        } else if (!declared["exact"].isNil() || rule.exactness == Exactness::Lossy) {
            rule.exactness = declared["exact"].isTrue() ? Exactness::Exact : Exactness::Lossy;
            rule.caveat = declared["exact"].isTrue() ? "" : "the rule for " + rule.name + " does not say exact = true";
        }
        rules.push_back(std::move(rule));
    });
    return rules;
}

} // namespace gm
