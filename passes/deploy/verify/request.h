#pragma once

#include "analysis/analysis.h"
#include "base/json.h"
#include "deploy/verify/runner.h"

namespace gm {

/// Writes the inputs into the folder, and the model too unless its own file will do. Returns what request.json has to
/// say of them.
Result<Json> stageRequest(const Analysis& model, const RunRequest& request, const std::filesystem::path& folder);

} // namespace gm
