#pragma once

#include "diagnosis/diagnosis.h"
#include "script/pass.h"

namespace gm {

/// The arguments that the finding tells, for a pass that repairs it.
PassArguments suggestArguments(const Diagnosis& diagnosis, const Finding& finding, const Pass& pass);

/// Tries the pass. False only if it would change nothing, whatever its arguments.
bool mayApply(const Diagnosis& diagnosis, const Pass& pass, const ScriptLimits& limits);

} // namespace gm
