#pragma once

// The messages and keys of a V2 bundle.

#include "checkpoint/checkpoint.h"

namespace gm::bundle {

// clang-format off
struct Header { static constexpr int kShardCount = 1, kEndianness = 2, kVersion = 3; };
struct Entry { static constexpr int kDType = 1, kShape = 2, kShard = 3, kOffset = 4, kSize = 5, kChecksum = 6, kSlices = 7; };
struct Slice { static constexpr int kExtent = 1, kStart = 1, kLength = 2; };
struct Objects { static constexpr int kNode = 1, kAttribute = 2, kFullName = 2, kKey = 3; };
// clang-format on

Extents decodeExtents(std::string_view slice);
/// The key under which one slice of a partitioned tensor has its data.
std::string sliceKey(std::string_view name, const Extents& extents);
Shape shapeOfPiece(const Shape& whole, const Extents& extents);
std::filesystem::path shardPath(const std::filesystem::path& prefix, std::int64_t shard, std::int64_t count);

} // namespace gm::bundle
