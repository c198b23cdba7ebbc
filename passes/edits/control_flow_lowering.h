#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Makes one graph of the model: inlines every call, and spells While and If with Enter, Switch and Merge.
void lowerControlFlow(Rewriter& rewriter);

} // namespace gm
