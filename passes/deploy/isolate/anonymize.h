#pragma once

#include "deploy/isolate/cutting.h"

#include <functional>

namespace gm {

class TemporaryFolder;

/// Runs a changed part. If it still fails as the model does, returns it as it has been saved; else null.
using KeepIfFailing = std::function<AnalysisPtr(const AnalysisPtr&)>;

/// Replaces the names, weights and strings of a part, as far as its fault survives that. Returns sentences that name
/// all that was kept.
std::vector<std::string> anonymize(AnalysisPtr part, const KeepIfFailing& keepIfFailing,
                                   const std::shared_ptr<const TemporaryFolder>& folder);

} // namespace gm
