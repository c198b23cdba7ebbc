#pragma once

// The sorted table in which checkpoints keep their index. It is LevelDB's file format, whose own classes are not
// among that library's public headers in full.

#include "base/bytes.h"
#include "base/result.h"

#include <map>

namespace gm {

constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

bool looksLikeTable(std::string_view file);
/// Verifies every block's checksum.
Result<std::map<std::string, Bytes>> readTable(const Bytes& file);
std::string writeTable(const std::map<std::string, std::string>& entries);

} // namespace gm
