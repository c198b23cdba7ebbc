#pragma once

// What verifying asks of the signatures of a SavedModel.

#include "deploy/verify/pairing.h"

namespace gm {

/// The outputs to fetch from a consumer other than TensorFlow: those of every signature but twins, or with
/// `takesOnlyDefault` of that one. None for a model without such signatures.
std::vector<Port> outputsForConsumer(const Analysis& model, bool takesOnlyDefault);

/// A sentence for each signature and output of the original that was not compared. A twin of one that was does not
/// count.
std::vector<std::string> describeUncompared(const Pairing& pairing);

struct LoaderCheck {
    enum class Kind : std::uint8_t { Agrees, Unknown, Fails };

    Kind kind = Kind::Agrees;
    /// Empty if there was nothing to ask.
    std::string sentence;
};

struct LoaderRequest {
    Launch launch;
    /// What a session was asked, and what it gave.
    const RunRequest& request;
    const RunResult& result;
    double tolerance = 0;
    /// May be null. What the loader refuses in the original too is not held against the model.
    const Analysis* original = nullptr;
};

/// In TensorFlow 2, tf.saved_model.load reads other parts of the file than a session does. They have to agree.
LoaderCheck askObjectLoader(const Analysis& model, const LoaderRequest& asked, Runners& runners);

} // namespace gm
