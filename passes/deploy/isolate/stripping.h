#pragma once

// Takes out of a part what its owner may not want to publish.

#include "deploy/isolate/cutting.h"

namespace gm {

class TemporaryFolder;

/// The .bin of an IR keeps the weights of the layers that were cut off. An IR's new files go into the folder.
Result<AnalysisPtr> withOwnWeightsOnly(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder);
/// For the weights that a layer of IR v7 holds itself.
Result<AnalysisPtr> withNoiseForBlobs(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder);

/// Whether the attribute names a loop, a resource or a state.
bool holdsName(std::string_view attribute);

enum class Names : std::uint8_t { Keep, Replace };

/// Without devices, notes and debug information, which repeat names and tell of source files.
Result<AnalysisPtr> withoutNotes(const AnalysisPtr& part, Names names,
                                 const std::shared_ptr<const TemporaryFolder>& folder);

} // namespace gm
