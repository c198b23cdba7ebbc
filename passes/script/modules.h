#pragma once

// A script in several files: rules.lua of a target, and the modules in its rules/.

#include "script/pass.h"
#include "script/sandbox.h"

namespace gm {

struct Target;

/// Those of its own folder.
bool hasRules(const Target& target);
/// Sets the pass's `chunks` and `source`. Only inside Sandbox::run.
void compileRules(lua_State* lua, const Target& target, Pass& pass);
/// Runs the main file, and then each module that has not been required. Only inside Sandbox::run.
void executeScript(lua_State* lua, const Pass& pass, std::string_view name);

} // namespace gm
