#pragma once

#include "edits/rewriter.h"

namespace gm {

/// In a graph without loops, wires each reader of a TensorArray to the tensor that was written there.
void removeTensorArrays(Rewriter& rewriter);

} // namespace gm
