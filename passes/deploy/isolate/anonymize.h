#pragma once

// Takes out of a part what its owner may not want to publish.

#include "deploy/isolate/cutting.h"

#include <functional>

namespace gm {

class TemporaryFolder;

/// Runs a changed part. If it still fails as the model does, returns it as it has been saved; else null.
using KeepIfFailing = std::function<AnalysisPtr(const AnalysisPtr&)>;

/// Replaces the names, weights and strings of a part, as far as its fault survives that. Returns sentences that name
/// all that was kept.
std::vector<std::string> anonymize(AnalysisPtr part, const KeepIfFailing& keepIfFailing, const TemporaryFolder& folder);

/// The .bin of an IR keeps the weights of the layers that were cut off. An IR's new files go into the folder.
Result<AnalysisPtr> withOwnWeightsOnly(const AnalysisPtr& part, const TemporaryFolder& folder);
/// For the weights that a layer of IR v7 holds itself.
Result<AnalysisPtr> withNoiseForBlobs(const AnalysisPtr& part, const TemporaryFolder& folder);

/// Whether the attribute names a loop, a resource or a state.
bool holdsName(std::string_view attribute);

enum class Names : std::uint8_t { Keep, Replace };

/// Without devices, notes and debug information, which repeat names and tell of source files.
Result<AnalysisPtr> withoutNotes(const AnalysisPtr& part, Names names, const TemporaryFolder& folder);

} // namespace gm
