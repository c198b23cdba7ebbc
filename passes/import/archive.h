#pragma once

// Errors are the rest of a sentence that starts with the name of the archive.

#include "base/result.h"

#include <cstdint>
#include <filesystem>
#include <vector>

namespace gm {

struct ArchiveLimits {
    std::int64_t bytes = std::int64_t{8} << 30;
    int entries = 100'000;
};

/// By its content: zip, tar, or compressed with gzip, bzip2, xz or zstd.
bool isArchive(const std::filesystem::path& file);

/// Makes `folder`, and in it only files and folders. Returns the names of the links and devices that it has left out.
Result<std::vector<std::string>> unpackArchive(const std::filesystem::path& file, const std::filesystem::path& folder,
                                               const ArchiveLimits& limits = {});

/// The first bytes of a regular file, and nothing for all else.
std::string headOf(const std::filesystem::path& file);

} // namespace gm
