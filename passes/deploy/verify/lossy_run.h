#pragma once

// A lossy precision is verified in two steps. The conversion to float32 is held to the original as closely as ever, so
// that no fault hides in the loss. The lossy file is then held to that one.

#include "deploy/verify/comparison.h"

namespace gm {

/// The second step, after `exact`. The verification then has the lossy files. `isOrdinary` is by run of `exact`:
/// whether its inputs have the usual size. Returns the runs of the lossy file.
std::pair<RunRequest, RunResult> verifyLossy(const ComparedRun& exact, const std::vector<NamedTensors>& calibration,
                                             const std::vector<bool>& isOrdinary);

} // namespace gm
