#pragma once

#include "analysis/analysis.h"

namespace gm {

/// Infers every graph deeply: the results of a call from its arguments, and a function from what holds for all calls.
void inferThroughCalls(GraphAnalyses graphs, const Snapshot& snapshot, const OpLookup& ops,
                       const InferenceSetup& common, InferenceSetup main);

} // namespace gm
