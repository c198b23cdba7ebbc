#pragma once

#include "deploy/verify/reference.h"
#include "deploy/verify/verify.h"

namespace gm {

/// A model that has run on the inputs of a reference.
struct ComparedRun {
    const Analysis& model;
    const VerifyOptions& options;
    const RunRequest& request;
    const RunResult& result;
    Runners& runners;
    /// Gets what is seen.
    Verification& verification;
    /// What the reference is called: "the original".
    std::string_view title;
    bool isSeeded = false;
    bool isInOtherConsumer = false;
};

/// The request with the model's side of these inputs.
RunRequest withFeeds(RunRequest request, const Pairing& pairing, const std::vector<InputSet>& sets);

/// Judges each of the verification's outputs. Where a difference is the first failure, it returns the run that shows
/// it, and otherwise 0.
std::size_t compareWithReference(const ComparedRun& run, const Reference& reference);

} // namespace gm
