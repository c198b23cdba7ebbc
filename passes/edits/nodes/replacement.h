#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Has the node compute `results`, one for each output. It keeps its name and its control edges, and what is no longer
/// needed goes. Declines if an output without a result is in use.
void replaceNode(Rewriter& rewriter, GraphId graph, NodeId id, const std::vector<Port>& results);

} // namespace gm
