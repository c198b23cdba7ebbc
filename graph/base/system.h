#pragma once

// Every system call that the standard library does not cover sits behind this header.

#include "base/bytes.h"
#include "base/result.h"

#include <filesystem>
#include <functional>

namespace gm {

struct FileContent {
    Bytes bytes;
    /// False once a mapped file has been changed on disk, after which `bytes` cannot be trusted.
    std::function<bool()> isIntact = [] { return true; };
};

constexpr std::size_t kLargestCopiedFile = std::size_t{64} << 20;

/// Copies a small file and maps a large one. Reading past the end of a mapped file that was truncated gives zeros.
Result<FileContent> readFile(const std::filesystem::path& path, std::size_t largestCopied = kLargestCopiedFile);

/// Hands back the memory of a part of a mapped file that has been read. It stays readable. Other bytes are left alone.
void releasePages(std::string_view bytes);

/// Reads `bytes` a chunk at a time, so that a mapped file of any size takes little memory.
void streamThrough(std::string_view bytes, const std::function<void(std::string_view)>& read);

/// Creates `path`, which must not exist, and flushes it to the disk. Mapped pieces stream through.
Result<> writeNewFile(const std::filesystem::path& path, const Rope& content);

/// Converts text between encodings, which go by their usual names: "UTF-8", "UTF-16LE".
Result<std::string> transcode(std::string_view text, const char* from, const char* to);

} // namespace gm
