#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Declines if the edits to a graph since the mark have lost an effect, an order between effects, the anchor of a
/// branch, or a node that the file names from outside.
void requireExact(Rewriter& rewriter, GraphId graph, std::size_t mark);

} // namespace gm
