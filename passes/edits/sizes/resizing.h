#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Gives an input another shape, and the same to every constant that has one of its former sizes written in.
void resizeInput(Rewriter& rewriter, NodeId input, const Shape& shape);

} // namespace gm
