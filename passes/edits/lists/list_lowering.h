#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces the TensorLists of the main graph by TensorArrays. An array takes one write per index, so a list that may
/// be overwritten is declined; but one of a single element becomes a plain tensor.
void lowerTensorLists(Rewriter& rewriter);

} // namespace gm
