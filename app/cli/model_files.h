#pragma once

#include "cli/commands.h"
#include "pipeline/pipeline.h"
#include "verify/verify.h"

namespace gm {

Result<std::shared_ptr<const Analysis>> openAndAnalyse(const Options& options, const Console& console);
Result<Diagnosis> openAndDiagnose(const Options& options, const Console& console);
VerifyOptions verifyOptionsOf(const Options& options);

/// Fails early for an output that saving would refuse.
Result<> checkOutput(const Options& options, const Snapshot& snapshot);
/// Tells what the format cannot hold.
Result<> saveOutput(const Options& options, const Analysis& analysis, const Console& console);

Result<> saveBeside(const Snapshot& source, const std::string& path, std::string_view content, const Console& console);

} // namespace gm
