#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Input `slot` of `node` expects a variable and gets its frozen value. Makes every node that hands the variable on,
/// through loops, branches and calls, hand on the value, and every node that reads it take the value.
/// Declines if anything still needs a variable there.
void retypeFrozenChain(Rewriter& rewriter, GraphId graph, NodeId node, int slot);

} // namespace gm
