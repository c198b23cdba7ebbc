#pragma once

#include "base/result.h"
#include "script/limits.h"
#include "script/lua_value.h"

namespace gm {

/// A Lua state that reaches no file, process or network, and keeps to limits of time and memory.
class Sandbox {
public:
    explicit Sandbox(const ScriptLimits& limits);
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;
    ~Sandbox();

    /// All use of the state goes through here, since any Lua call can raise an error. It does not nest.
    Result<> run(const std::function<void(lua_State*)>& work);
    /// Only inside run.
    static void execute(lua_State* lua, std::string_view source, std::string_view name);

    /// What the script printed.
    const std::string& output() const { return m_output; }

    /// Raises an error if the script has to end. Edits take time and memory that Lua's own counts do not show.
    static void watch(lua_State* lua, lua_Debug* event = nullptr);
    /// Raises an error that the script cannot catch.
    static void end(lua_State* lua, const std::string& reason);
    /// Of the script that was executed last.
    static const std::string& nameOf(lua_State* lua) { return of(lua).m_name; }

private:
    static Sandbox& of(lua_State* lua);
    static void* allocate(void* self, void* block, std::size_t oldSize, std::size_t newSize);
    std::string reasonToEnd();
    static int print(lua_State* lua);
    void openLibraries();

    ScriptLimits m_limits;
    std::chrono::steady_clock::time_point m_deadline;
    std::chrono::steady_clock::time_point m_nextWeighing;
    /// What the process held when it was first weighed.
    std::size_t m_baseline = 0;
    std::string m_name = "the rules";
    std::string m_endedBecause;
    std::size_t m_memoryInUse = 0;
    std::string m_output;
    /// The last block that was refused lay within the limit.
    bool m_isRefusedByHost = false;
    bool m_isOpen = false;
    lua_State* m_lua;
};

/// Calls `function` for Lua, and turns what it throws into a Lua error that carries the script's line.
int briefCall(lua_State* lua, int (*function)(lua_State*));

/// The same after a look at the clock, which takes longer than a brief function.
template <int (*Function)(lua_State*)>
int guarded(lua_State* lua)
{
    Sandbox::watch(lua);
    return briefCall(lua, Function);
}

/// Lua can be stopped only between instructions, so the library functions that could run without end in one call
/// first have to show that they will not.
void guardLibraries(lua_State* lua);

/// The metatable of the error that decline raises. Its field `reason` says why.
constexpr const char* kDeclinedType = "Declined";

} // namespace gm
