#pragma once

// What verifying asks of the signatures of a SavedModel.

#include "deploy/verify/comparison.h"

namespace gm {

/// The outputs to fetch from a consumer other than TensorFlow: those of every signature but twins, or with
/// `takesOnlyDefault` of that one. None for a model without such signatures.
std::vector<Port> outputsForConsumer(const Analysis& model, bool takesOnlyDefault);

/// A sentence for each signature and output of the original that was not compared. A twin of one that was does not
/// count.
std::vector<std::string> describeUncompared(const Pairing& pairing);

/// In TensorFlow 2, tf.saved_model.load reads other parts of the file than a session does. They have to agree. What
/// it refuses in the original too, which may be null, is not held against the model.
void askObjectLoader(const ComparedRun& asked, const Analysis* original);

} // namespace gm
