#pragma once

#include "script/lua_headers.h"

namespace gm {

/// Lua can be stopped only between instructions, so the library functions that could run without end in one call
/// first have to show that they will not.
void guardLibraries(lua_State* lua);

} // namespace gm
