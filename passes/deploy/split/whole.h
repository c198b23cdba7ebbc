#pragma once

// Makes a model ready to be cut anywhere. Errors are the rest of a sentence.

#include "deploy/split/split.h"

namespace gm {

enum class LoopsAre : std::uint8_t { Kept, Unrolled };

/// A split without parts yet. Its graph is for TensorFlow, so that the host gets none of the target's rewrites.
Result<Split> prepareWhole(const Diagnosis& model, LoopsAre loops, const ScriptLimits& limits);

} // namespace gm
