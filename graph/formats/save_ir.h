#pragma once

#include "base/result.h"
#include "model/snapshot.h"

#include <filesystem>

namespace gm {

/// Where the weights of an .xml lie.
std::filesystem::path weightsPathOf(const std::filesystem::path& xml);

/// Writes the .xml and its .bin, both or neither. Returns warnings.
Result<std::vector<std::string>> saveIr(const Snapshot& snapshot, const std::filesystem::path& output);

} // namespace gm
