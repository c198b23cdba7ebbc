#pragma once

#include "explain/explain.h"
#include "targets/error_kinds.h"

namespace gm {

/// Whether one of the checks that may account for such a message has that property.
bool leadsToCheck(const ErrorKind& kind, CheckProperty property);
/// What to say beside the causes, or in their place. `kind` is null for a message that no target lists.
std::string adviceFor(const Analysis& analysis, const Explanation& explanation, const ErrorKind* kind);

} // namespace gm
