#pragma once

#include "cli/commands.h"
#include "deploy/verify/verify.h"
#include "formats/format.h"
#include "pipeline/pipeline.h"

namespace gm {

Result<std::shared_ptr<const Analysis>> openAndAnalyse(const Options& options, const Console& console);
Result<Diagnosis> openAndDiagnose(const Options& options, const Console& console);
Result<VerifyOptions> verifyOptionsOf(const Options& options);

/// Fails for a --format that there is not.
Result<std::optional<Format>> formatOf(const Options& options);

} // namespace gm
