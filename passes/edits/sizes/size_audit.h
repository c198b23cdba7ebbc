#pragma once

#include "edits/sizes/changed_graph.h"

namespace gm {

/// Declines unless every op that meets a changed axis is known to take any size there, and no constant on the way may
/// be derived from the former size.
void requireSafeResize(const SizeChange& change);

/// Declines where the graph cannot tell whether something came from the former sizes. `before` has the new batch
/// already, and `after` all new sizes.
void requireUnambiguousResize(const Analysis& before, const Analysis& after);

} // namespace gm
