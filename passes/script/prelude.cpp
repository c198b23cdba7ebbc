#include "script/prelude.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/text.h"
#include "script/sandbox.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

namespace gm {

EmbeddedFiles embeddedPrelude();

namespace {

constexpr const char* kHostKey = "graphmedic.host";
constexpr char kSharedGlobalsKey = 0;
constexpr std::string_view kChunkName = "prelude";

int isOp(lua_State* lua)
{
    const std::string name = LuaValue(lua, 1).string();
    const bool isLayer = lowered(canonicalLayerType(name)) == lowered(name);
    return pushAll(lua, isLayer || findNewestSignature(name) != nullptr, isLayer);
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
    return pushAll(lua, frame.currentline, frame.short_src);
}

void loadPrelude(lua_State* lua)
{
    const LuaValue host = hostTable(lua);
    if (!host["exports"].isNil())
        return;
    host.set("exports", LuaValue::newTable(lua)).set("shared", sharedGlobals(lua));
    host.set("is_op", &guarded<isOp>).set("fail", &guarded<raiseError>).set("line", &guarded<currentLine>);
    static const std::vector<std::string> chunks = mapped(
        embeddedPrelude(), [&](const EmbeddedFile& file) { return compileChunk(lua, file.content, kChunkName); });
    for (const std::string& chunk : chunks) {
        pushChunk(lua, chunk);
        lua_call(lua, pushAll(lua, host), 0);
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
    if (const LuaValue found = callPrelude(lua, "find_global", LuaValue(lua, 2)); !found.isNil()) {
        pushAll(lua, LuaValue(lua, 2), found);
        lua_rawset(lua, 1);
    }
    return 1;
}

} // namespace

void installPrelude(lua_State* lua)
{
    lua_newtable(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &kSharedGlobalsKey);
    // A name is sought among the script's globals, then among the shared ones, and at last in the prelude.
    lua_pushglobaltable(lua);
    LuaValue::newTable(lua).set("__index", [&] {
        sharedGlobals(lua);
        LuaValue::newTable(lua).set("__index", &guarded<findGlobal>);
        lua_setmetatable(lua, -2);
    });
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

LuaValue sharedGlobals(lua_State* lua)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &kSharedGlobalsKey);
    return {lua, -1};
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

void executeScript(lua_State* lua, const Pass& pass, std::string_view name)
{
    if (pass.chunks.empty())
        return Sandbox::execute(lua, pass.source, name);
    for (const auto& [module, code] : pass.chunks) {
        if (!module.empty()) {
            pushPreludeFunction(lua, "add_module");
            push(lua, module);
        }
        pushChunk(lua, code);
        lua_call(lua, module.empty() ? 0 : 2, 0);
    }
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
