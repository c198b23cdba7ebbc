#pragma once

#include "analysis/analysis.h"

namespace gm {

/// The outputs of a graph without signatures, as ModelInterface describes them.
std::vector<Port> unconsumedResults(const Analysis& model);
/// By node id: what serves only to initialize, save, restore or update variables.
std::vector<bool> nonInferenceNodesOf(const GraphIndex& index);

} // namespace gm
