#pragma once

// The part of the API that is written in Lua: resources/prelude. It is loaded when a script first asks for a name of
// it.

#include "script/lua_value.h"
#include "script/pass.h"

namespace gm {

void installPrelude(lua_State* lua);
/// The table through which the prelude and the host reach each other. This does not load the prelude.
LuaValue hostTable(lua_State* lua);
/// The table of the globals that the script has not set itself, `this` among them.
LuaValue sharedGlobals(lua_State* lua);
/// Pushes a function that the prelude has put there.
void pushPreludeFunction(lua_State* lua, const char* name);
/// Calls such a function, and returns its first result.
template <typename... Arguments>
LuaValue callPrelude(lua_State* lua, const char* name, const Arguments&... arguments)
{
    pushPreludeFunction(lua, name);
    lua_call(lua, pushAll(lua, arguments...), 1);
    return {lua, -1};
}
/// Runs the main file, and then each module that has not been required. Only inside Sandbox::run.
void executeScript(lua_State* lua, const Pass& pass, std::string_view name);
/// The innermost caller that is the script itself, and so has a line that its author knows.
int levelOfScript(lua_State* lua);
/// Fills in the {op} of a fault's cause.
std::string withOp(std::string cause, std::string_view op);
/// Those that the script has declared. `header` has what its `pass` table says.
std::vector<Rule> readRules(lua_State* lua, const Pass& header);

} // namespace gm
