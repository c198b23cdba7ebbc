#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces each conditional whose predicate is constant by the branch that it takes.
void removeDeadBranches(Rewriter& rewriter);

/// The graphs in which what the analysis knows holds for every run. A loader may call the functions of an object
/// graph with anything.
std::vector<GraphId> graphsWithKnownCallers(const Rewriter& rewriter);

} // namespace gm
