#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces what is computed from Const nodes alone by its result, for tensors of any size. Returns whether it found
/// something.
bool foldWeights(Rewriter& rewriter);

} // namespace gm
