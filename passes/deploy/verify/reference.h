#pragma once

// What the original computes. Errors are the rest of a sentence.

#include "deploy/verify/baseline.h"
#include "deploy/verify/influences.h"
#include "deploy/verify/input_sets.h"

namespace gm {

/// An original that has been run.
struct Reference {
    Baseline baseline;
    Pairing pairing;
    Launch launch;
    /// "TensorFlow 2.18.0"
    std::string runtime;
    /// Those that it takes. If an output may be noisy, each comes twice in a row.
    std::vector<InputSet> sets;
    /// For each set, a value for each output of the model; an empty one where the original has none.
    std::vector<std::vector<Tensor>> expected;
    /// For each output of the model.
    std::vector<Influence> influences;
    /// A sentence for each part of it that the inputs do not reach.
    std::vector<std::string> gaps;

    /// As `expected`, for other inputs and from a fresh start, of the original or a copy. A run that fails has no
    /// values.
    std::vector<std::vector<Tensor>> runAgain(Runners& runners, const std::vector<InputSet>& others,
                                              const Analysis* copy = nullptr) const;
    /// The same for its own inputs, with every op computed by itself.
    std::vector<std::vector<Tensor>> runUnfused(Runners& runners) const;
};

struct ReferenceRequest {
    PairingRequest pairing;
    /// The model runs in another runtime, which draws other numbers from the same seed.
    bool isForOtherConsumer = false;
    std::shared_ptr<const Library> library;
    /// Otherwise an original that does not run is an error.
    bool mayRepair = true;
};

Result<Reference> runReference(const Analysis& model, Baseline baseline, const ReferenceRequest& request,
                               Runners& runners);

} // namespace gm
