#pragma once

// Takes out of a part what its owner may not want to publish.

#include "isolate/cutting.h"

namespace gm {

class TemporaryFolder;

/// The .bin of an IR keeps the weights of the layers that were cut off. An IR's new files go into the folder.
Result<AnalysisPtr> withOwnWeightsOnly(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder);
/// For all floats but scalars. It is seeded, and positive where they all were, as a variance has to be.
AnalysisPtr withNoiseForWeights(const AnalysisPtr& part);
/// Also without devices, notes and debug information, which repeat names and tell of source files.
Result<AnalysisPtr> withNeutralNames(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder);

} // namespace gm
