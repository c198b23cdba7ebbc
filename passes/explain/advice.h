#pragma once

#include "explain/explain.h"
#include "targets/error_kinds.h"

namespace gm {

/// What to say beside the causes, or in their place. `kind` is null for a message that no target lists.
std::string adviceFor(const Analysis& analysis, const Explanation& explanation, const ErrorKind* kind);

} // namespace gm
