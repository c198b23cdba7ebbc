#pragma once

// The runtimes that the user has had remembered: runtimes.json in the configuration folder.

#include "base/result.h"

#include <map>

namespace gm {

/// By the name of a target, or TARGET/RUNTIME for a further one that a stage needs.
using RuntimePaths = std::map<std::string, std::string>;

Result<RuntimePaths> rememberedRuntimes();
/// An empty one is forgotten.
Result<> rememberRuntime(const std::string& name, const std::string& runtime);

} // namespace gm
