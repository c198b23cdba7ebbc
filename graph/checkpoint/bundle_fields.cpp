#include "checkpoint/bundle_fields.h"

#include "tensorflow/wire.h"

namespace gm::bundle {
namespace {

/// Big-endian, behind as many one bits as it has bytes, so that the bytes sort as the numbers do.
void appendOrdered(std::string& key, std::int64_t number)
{
    constexpr int kMostBytes = 8;
    const auto magnitude = static_cast<std::uint64_t>(number < 0 ? ~number : number);
    int length = 1;
    while (length < kMostBytes && magnitude >> ((7 * length) - 1) != 0)
        ++length;
    const std::uint64_t marker = ((std::uint64_t{1} << length) - 1) << (7 * length);
    const std::uint64_t bits = static_cast<std::uint64_t>(number) ^ marker;
    for (int byte = length - 1; byte >= 0; --byte)
        key += static_cast<char>(bits >> (8 * byte));
}

} // namespace

Extents decodeExtents(std::string_view slice)
{
    Extents extents;
    for (const wire::Field& extent : wire::Fields(slice)) {
        extents.emplace_back(0, kUnknownDim);
        for (const wire::Field& field : wire::Fields(extent))
            (field.number == Slice::kStart ? extents.back().first : extents.back().second) = field.int64();
    }
    return extents;
}

std::string sliceKey(std::string_view name, const Extents& extents)
{
    std::string key(1, '\0');
    for (const char symbol : name) {
        key += symbol;
        if (symbol == '\0' || symbol == '\xff')
            key += static_cast<char>(~symbol);
    }
    key.append({'\0', '\x01'});
    key += extents.empty() ? std::string(1, '\0') : std::string{'\x01', static_cast<char>(extents.size())};
    for (const auto& [start, length] : extents) {
        appendOrdered(key, start);
        appendOrdered(key, length);
    }
    return key;
}

Shape shapeOfPiece(const Shape& whole, const Extents& extents)
{
    Shape shape = whole;
    for (int axis = 0; axis < std::ssize(extents); ++axis)
        shape = extents[axis].second < 0 ? shape : shape.withDim(axis, extents[axis].second);
    return shape;
}

std::filesystem::path shardPath(const std::filesystem::path& prefix, std::int64_t shard, std::int64_t count)
{
    return fmt::format("{}.data-{:05}-of-{:05}", prefix.string(), shard, count);
}

} // namespace gm::bundle
