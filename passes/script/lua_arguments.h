#pragma once

// What the host hands to a script's `run` and `repair`.

#include "checks/finding.h"
#include "script/lua_value.h"
#include "script/pass.h"

namespace gm {

/// Throws a ScriptError for an argument that is missing, unknown or of the wrong kind.
LuaValue pushArguments(lua_State* lua, const Pass& pass, const PassArguments& arguments);
void pushFinding(lua_State* lua, const Finding& finding);

} // namespace gm
