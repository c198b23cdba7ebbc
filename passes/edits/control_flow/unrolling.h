#pragma once

#include "edits/rewriter.h"

namespace gm {

/// About how many nodes the main graph has once its outermost loops are unrolled. Declines if a trip count is unknown.
std::int64_t countUnrolledNodes(Rewriter& rewriter);

/// Writes out every iteration of the outermost loops. Returns whether there were any.
bool unrollOuterLoops(Rewriter& rewriter);

} // namespace gm
