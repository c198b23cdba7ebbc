#pragma once

// What of an original its inputs do not reach.

#include "deploy/verify/reference.h"

namespace gm {

/// Runs a copy of the original that records the side that each branch takes, and how many of its places each
/// suppression fills, unless the inputs steer neither. Returns those of `extraSets` that reach what none before them
/// did, and adds what is still not reached to the gaps.
std::vector<InputSet> coverBranches(Reference& reference, const Influences& influences,
                                    const std::function<std::vector<InputSet>()>& extraSets);

/// The original's clamps of what follows from its inputs, for whose bounds the model has fewer numbers than it. A
/// clamp changes nothing for most inputs, so usual ones do not show that a model has lost it.
std::vector<std::string> findLostClamps(const ValueFlow& original, const Influences& influences,
                                        const ValueFlow& model);

} // namespace gm
