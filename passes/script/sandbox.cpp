#include "script/sandbox.h"

#include "base/stop.h"
#include "base/system.h"
#include "edits/graph_editor.h"
#include "script/prelude.h"

#include <cstdlib>

namespace gm {
namespace {

constexpr int kInstructionsBetweenChecks = 200;
constexpr std::chrono::milliseconds kTimeBetweenWeighings{10};
constexpr const char* kStopped = "The script was stopped.";
constexpr const char* kOutOfMemory = "There is not enough memory to run {} on this model.";
constexpr std::size_t kLongestOutput = std::size_t{1} << 20;

// Lua runs finalizers and message handlers with hooks switched off, so a loop in one could not be stopped.
constexpr std::string_view kRestrictions = R"(
dofile, loadfile, load, collectgarbage, warn, string.dump = nil
local set, get, protect, raise = setmetatable, rawget, pcall, error
function setmetatable(object, metatable)
  if type(metatable) == "table" and get(metatable, "__gc") ~= nil then raise("__gc is not available", 2) end
  return set(object, metatable)
end
function xpcall(work, handler, ...)
  local function finish(succeeded, ...)
    if succeeded then return true, ... end
    return false, handler(...)
  end
  return finish(protect(work, ...))
end
)";

int runWork(lua_State* lua)
{
    const auto& work = *static_cast<const std::function<void(lua_State*)>*>(lua_touserdata(lua, 1));
    work(lua);
    return 0;
}

} // namespace

int briefCall(lua_State* lua, int (*function)(lua_State*))
{
    try {
        return function(lua);
    } catch (const Declined& declined) {
        LuaValue::newTable(lua).set("reason", declined.reason);
        luaL_setmetatable(lua, kDeclinedType);
    } catch (const Stopped&) {
        Sandbox::end(lua, kStopped);
    } catch (const std::bad_alloc&) {
        Sandbox::end(lua, fmt::format(kOutOfMemory, Sandbox::nameOf(lua)));
    } catch (const std::exception& error) {
        luaL_where(lua, levelOfScript(lua));
        lua_pushstring(lua, error.what());
        lua_concat(lua, 2);
    }
    return lua_error(lua);
}

Sandbox::Sandbox(const ScriptLimits& limits)
    : m_limits(limits), m_deadline(std::chrono::steady_clock::now() + limits.time),
      m_nextWeighing(std::chrono::steady_clock::now() + kTimeBetweenWeighings), m_lua(lua_newstate(allocate, this))
{
}

Sandbox::~Sandbox()
{
    if (m_lua != nullptr)
        lua_close(m_lua);
}

Sandbox& Sandbox::of(lua_State* lua)
{
    void* self = nullptr;
    lua_getallocf(lua, &self);
    return *static_cast<Sandbox*>(self);
}

void* Sandbox::allocate(void* self, void* block, std::size_t oldSize, std::size_t newSize)
{
    Sandbox& sandbox = *static_cast<Sandbox*>(self);
    const std::size_t others = sandbox.m_memoryInUse - (block != nullptr ? oldSize : 0);
    if (newSize == 0) {
        std::free(block);
        sandbox.m_memoryInUse = others;
        return nullptr;
    }
    const bool isAllowed = newSize <= sandbox.m_limits.memory - others;
    void* moved = isAllowed ? std::realloc(block, newSize) : nullptr;
    if (moved == nullptr)
        sandbox.m_isRefusedByHost = isAllowed;
    if (moved != nullptr)
        sandbox.m_memoryInUse = others + newSize;
    return moved;
}

std::string Sandbox::reasonToEnd()
{
    // Other threads take memory too, so this bound is a loose one.
    constexpr std::size_t kAllowance = std::size_t{512} << 20;
    const auto now = std::chrono::steady_clock::now();
    if (m_limits.stop != nullptr && *m_limits.stop)
        return kStopped;
    if (now >= m_deadline)
        return fmt::format("The script ran past its limit of {:g} seconds.",
                           std::chrono::duration<double>(m_limits.time).count());
    if (now < m_nextWeighing)
        return "";
    m_nextWeighing = now + kTimeBetweenWeighings;
    m_baseline = m_baseline == 0 ? memoryInUse() : m_baseline;
    return memoryInUse() > m_baseline + m_limits.memory + kAllowance
               ? fmt::format("The script needs more than its limit of {} MiB.", m_limits.memory >> 20)
               : "";
}

void Sandbox::watch(lua_State* lua, lua_Debug* /*event*/)
{
    Sandbox& sandbox = of(lua);
    if (sandbox.m_endedBecause.empty())
        sandbox.m_endedBecause = sandbox.reasonToEnd();
    if (!sandbox.m_endedBecause.empty())
        end(lua, sandbox.m_endedBecause);
}

void Sandbox::end(lua_State* lua, const std::string& reason)
{
    of(lua).m_endedBecause = reason;
    // From now on every instruction fails, so a pcall cannot carry on.
    lua_sethook(lua, watch, LUA_MASKCOUNT, 1);
    push(lua, reason);
    lua_error(lua);
}

int Sandbox::print(lua_State* lua)
{
    std::string& output = of(lua).m_output;
    const int count = lua_gettop(lua);
    for (int argument = 1; argument <= count && output.size() < kLongestOutput; ++argument) {
        std::size_t length = 0;
        const char* text = luaL_tolstring(lua, argument, &length);
        output.append(argument > 1 ? "\t" : "").append(text, std::min(length, kLongestOutput));
        lua_pop(lua, 1);
    }
    if (output.size() < kLongestOutput)
        output += '\n';
    return 0;
}

void Sandbox::openLibraries()
{
    for (const luaL_Reg& library : {luaL_Reg{LUA_GNAME, luaopen_base}, luaL_Reg{LUA_STRLIBNAME, luaopen_string},
                                    luaL_Reg{LUA_TABLIBNAME, luaopen_table}, luaL_Reg{LUA_MATHLIBNAME, luaopen_math},
                                    luaL_Reg{LUA_UTF8LIBNAME, luaopen_utf8}})
        luaL_requiref(m_lua, library.name, library.func, 1);
    luaL_newmetatable(m_lua, kDeclinedType);
    LuaValue(m_lua, -1).set("__metatable", kDeclinedType);
    lua_register(m_lua, "print", print);
    guardLibraries(m_lua);
    pushSource(m_lua, kRestrictions, "restrictions");
    lua_call(m_lua, 0, 0);
    installPrelude(m_lua);
    if (m_limits.mayLoop)
        lua_sethook(m_lua, watch, LUA_MASKCOUNT, kInstructionsBetweenChecks);
}

void Sandbox::execute(lua_State* lua, std::string_view source, std::string_view name)
{
    of(lua).m_name = name;
    pushSource(lua, source, name);
    lua_call(lua, 0, 0);
}

Result<> Sandbox::run(const std::function<void(lua_State*)>& work)
{
    std::function<void(lua_State*)> whole = [&](lua_State* lua) {
        if (!std::exchange(m_isOpen, true))
            openLibraries();
        work(lua);
    };
    const StopScope scope(m_limits.stop);
    int status = LUA_ERRMEM;
    if (m_lua != nullptr) {
        lua_settop(m_lua, 0);
        lua_pushcfunction(m_lua, guarded<runWork>);
        lua_pushlightuserdata(m_lua, &whole);
        status = lua_pcall(m_lua, 1, 0, 0);
    }
    if (status == LUA_OK)
        return {};
    if (status == LUA_ERRMEM && m_isRefusedByHost)
        return fail(kOutOfMemory, m_name);
    if (status == LUA_ERRMEM)
        return fail("The script needs more than its limit of {} MiB.", m_limits.memory >> 20);
    return fail("{}", lua_type(m_lua, -1) == LUA_TSTRING ? lua_tostring(m_lua, -1)
                                                         : "The script raised an error that is no text.");
}

} // namespace gm
