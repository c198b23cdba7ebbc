#include "script/prelude.h"

#include "base/embedded.h"
#include "script/sandbox.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {

EmbeddedFiles embeddedPrelude();

namespace {

constexpr const char* kHostKey = "graphmedic.host";
constexpr char kSharedGlobalsKey = 0;
constexpr const char* kChunkName = "=prelude";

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
    throw ScriptError(fmt::format("in the rule at line {}, {}", rule["line"].integer(), message));
}

int currentLine(lua_State* lua)
{
    lua_Debug frame{};
    if (lua_getstack(lua, levelOfScript(lua), &frame) != 0)
        lua_getinfo(lua, "l", &frame);
    lua_pushinteger(lua, frame.currentline);
    return 1;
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
    for (const EmbeddedFile& file : embeddedPrelude()) {
        if (luaL_loadbufferx(lua, file.content.data(), file.content.size(), kChunkName, "t") != LUA_OK)
            lua_error(lua);
        host.push();
        lua_call(lua, 1, 0);
    }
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
        if (frame.currentline > 0 && std::string_view(frame.source) != kChunkName)
            return level;
    }
    return 0;
}

std::vector<Rule> readRules(lua_State* lua, const Pass& header)
{
    std::vector<Rule> rules;
    hostTable(lua)["rules"].forEachItem([&](const LuaValue& entry) {
        Rule rule{.name = entry["name"].string(),
                  .line = static_cast<int>(entry["line"].integer()),
                  .isFault = entry["is_fault"].isTrue(),
                  .exactness = header.exactness,
                  .caveat = header.condition};
        rule.ordinal = static_cast<int>(std::ranges::count(rules, rule.name, &Rule::name));
        rule.op = rule.isFault ? "" : rule.name;
        const LuaValue declared = entry["declared"];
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
