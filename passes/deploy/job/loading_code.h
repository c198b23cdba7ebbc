#pragma once

#include "analysis/analysis.h"

#include <filesystem>

namespace gm {

/// The lines with which the model's target loads it from that file. Empty for a target that has none.
std::string loadingCodeOf(const Analysis& model, const std::filesystem::path& file, bool isConverted);

} // namespace gm
