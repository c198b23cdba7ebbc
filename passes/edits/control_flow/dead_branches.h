#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces each conditional whose predicate is constant by the branch that it takes.
void removeDeadBranches(Rewriter& rewriter);

} // namespace gm
