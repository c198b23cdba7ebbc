#pragma once

#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "network/node_ref.h"

namespace gm {

/// Nothing unless the condition holds counters below known bounds.
std::optional<std::int64_t> tripsOfWhile(const Analysis& analysis, NodeRef loop, const Call& call);
/// Of a TensorIterator or a Loop: by the sequence that it slices, else by the count that it is given.
std::optional<std::int64_t> tripsOfLayer(const GraphAnalysis& graph, NodeId loop);

} // namespace gm
