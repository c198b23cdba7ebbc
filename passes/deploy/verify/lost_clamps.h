#pragma once

// A clamp changes nothing for most inputs, so usual ones do not show that a model has lost it.

#include "deploy/verify/influences.h"
#include "deploy/verify/input_sets.h"

namespace gm {

/// The original's clamps of what follows from its inputs, for whose bounds the model has fewer numbers than it.
std::vector<std::string> findLostClamps(const ValueFlow& original, const Influences& influences,
                                        const ValueFlow& model);

/// Copies of a set whose floats are far larger and far smaller, to take them to the bounds of a clamp.
std::vector<InputSet> farInputSets(const Pairing& pairing, const InputSet& usual);

} // namespace gm
