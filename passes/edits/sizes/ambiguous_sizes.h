#pragma once

#include "edits/sizes/changed_graph.h"

namespace gm {

/// Declines where the same graph could come from code that uses the input's sizes, and from code that does not: for a
/// number that looks like a former size, a resize that may keep the aspect ratio, and a Reshape with two readings.
/// `graph` holds the change of all axes but the batch.
void requireNoAmbiguity(const ChangedGraph& graph, const std::vector<NodeId>& nodes);

} // namespace gm
