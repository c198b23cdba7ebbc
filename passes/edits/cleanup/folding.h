#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces by constants what depends only on constants and on sizes that are fixed.
void foldConstants(Rewriter& rewriter);

} // namespace gm
