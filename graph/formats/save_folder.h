#pragma once

#include "formats/encode.h"

#include <filesystem>

namespace gm {

class WritePlan;

/// Plans a SavedModel with its variables and assets, and adds to the warnings of `graph`. Of an earlier one in that
/// folder, only what would be taken for a part of the new one goes. The error is the rest of a sentence.
Result<> planSavedModel(WritePlan& plan, const Snapshot& snapshot, Format format, Encoded& graph,
                        const std::filesystem::path& folder);

} // namespace gm
