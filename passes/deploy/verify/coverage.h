#pragma once

// Which branches of a model its inputs reach.

#include "deploy/verify/influences.h"
#include "deploy/verify/input_sets.h"

namespace gm {

struct Coverage {
    /// Further inputs, each of which reaches what none before it did.
    std::vector<InputSet> added;
    /// A sentence for what is still not reached.
    std::vector<std::string> gaps;
};

/// Runs a copy of the original that records the side that each branch takes, and how many of its places each
/// suppression fills. It runs nothing for a model in which the inputs steer neither.
Coverage coverBranches(const Pairing& pairing, const Influences& influences, const std::vector<InputSet>& sets,
                       const std::function<std::vector<InputSet>()>& extraSets,
                       const std::function<RunResult(const Analysis&, const RunRequest&)>& run);

} // namespace gm
