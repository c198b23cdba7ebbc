#pragma once

// The words on a converted file.

#include "deploy/verify/conversion.h"

namespace gm {

/// What a host calls that output of the model, such as "y" or "y:1": its key, where the converted file is wanted.
std::string nameForHost(const std::string& output, const ConversionOptions& options);

/// The size of the file and what its converter tells of it, a sentence each.
std::vector<std::string> describeFacts(const ConversionFacts& facts);
/// The same for the layers that lose most.
std::vector<std::string> describeLayers(const ConversionFacts& facts);
/// "12.3 kB"
std::string asFileSize(std::size_t bytes);
/// "2.5%"
std::string asPercent(double share);

} // namespace gm
