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
    Runners& runners;
    /// "TensorFlow 2.18.0"
    std::string runtime;
    /// Those that it takes. If an output may be noisy, each comes twice in a row.
    std::vector<InputSet> sets;
    /// For each set and each output of the model. A value is empty where the original has no such output.
    RunValues expected;
    /// For each output of the model.
    std::vector<Influence> influences;
    /// A sentence for each part of it that the inputs do not reach.
    std::vector<std::string> gaps;

    /// A run for each set, which fetches what the model's outputs stand for.
    RunRequest requestFor(const std::vector<InputSet>& inputs) const;
    /// Its outputs are as `expected`, from a fresh start, of the original or of a copy.
    RunResult run(const std::vector<InputSet>& inputs, const Analysis* copy = nullptr, bool isUnfused = false) const;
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
