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

/// Adds what it sees to the verification. Where a difference is the first failure, it returns the run that shows
/// it, and otherwise 0.
std::size_t compareWithReference(const ComparedRun& run, const Reference& reference);
/// The part of that which tells a change of meaning from rounding and from noise.
std::size_t judgeOutputs(const ComparedRun& run, const Reference& reference, RunValues values);

/// The outputs to fetch from a consumer other than TensorFlow: those of every signature but twins, or with
/// `takesOnlyDefault` of that one. None for a model without such signatures.
std::vector<Port> outputsForConsumer(const Analysis& model, bool takesOnlyDefault);

/// In TensorFlow 2, tf.saved_model.load reads other parts of the file than a session does. They have to agree. What
/// it refuses in the original too, which may be null, is not held against the model.
void askObjectLoader(const ComparedRun& asked, const Analysis* original);

} // namespace gm
