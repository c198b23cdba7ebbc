#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Gives the loops of the main graph the form that TensorFlow 1 wrote, which is the only one that Model Optimizer
/// recognises: one Identity per variable and no others, invariants through constant Enter nodes, counters of Const and
/// Add, and lengths from a StridedSlice.
void normalizeLoops(Rewriter& rewriter);

} // namespace gm
