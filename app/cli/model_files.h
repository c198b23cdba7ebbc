#pragma once

#include "cli/commands.h"
#include "pipeline/pipeline.h"

namespace gm {

Result<std::shared_ptr<const Analysis>> openAndAnalyse(const Options& options);
Result<Diagnosis> openAndDiagnose(const Options& options);

/// Fails early for an output that saving would refuse.
Result<> checkOutput(const Options& options, const Snapshot& snapshot);
/// Tells what the format cannot hold.
Result<> saveOutput(const Options& options, const Analysis& analysis, const Console& console);

} // namespace gm
