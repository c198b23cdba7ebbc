#pragma once

// A session runs the main graph of a SavedModel, tf.saved_model.load the functions of its object graph, and Keras
// the layers that it rebuilds from their configuration. An edit has to reach all of them, or close the way.

#include "formats/encode.h"

namespace gm {

/// The snapshot, with the dtypes and shapes of its signatures' inputs and outputs as edits have left them.
Snapshot withPresentSignatures(const Snapshot& snapshot);

/// Takes the MetaGraph as encoded from the snapshot. In the result, each signature and each callable of the object
/// graph computes the edited model, or is gone with a warning. Throws wire::Malformed.
Encoded withEditsInObjectGraph(const Bytes& metaGraph, const Snapshot& snapshot);

} // namespace gm
