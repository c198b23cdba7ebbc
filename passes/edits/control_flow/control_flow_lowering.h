#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Makes one graph of the model: inlines every call, and lowers While and If to Enter, Switch and Merge.
void lowerControlFlow(Rewriter& rewriter);

} // namespace gm
