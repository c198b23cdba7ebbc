#pragma once

// Not lua.hpp, which always declares C linkage. The C++ build of Lua has that on Debian 12, and C++ linkage on
// Debian 13. These headers declare whichever it has.

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
