#include "checkpoint/bundle_fields.h"

#include "base/containers.h"
#include "base/digest.h"
#include "base/little_endian.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/statistics.h"
#include "tensorflow/wire.h"

namespace gm {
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

/// The checksum of strings covers their lengths as 32-bit values, and not as the varints that are stored.
std::uint32_t checksumOfStrings(const std::vector<std::string>& strings, std::string_view behindLengths)
{
    std::string covered;
    for (const std::string& text : strings)
        appendLittleEndian(covered, static_cast<std::uint32_t>(text.size()));
    return maskedCrc32c(covered.append(behindLengths));
}

Result<Tensor> decodePiece(const StoredTensor& stored, const StoredTensor::Piece& piece)
{
    Tensor tensor{.dtype = stored.dtype, .shape = bundle::shapeOfPiece(stored.shape, piece.extents)};
    std::string_view rest = piece.data.view();
    const Dim count = tensor.shape.elementCount();
    if (stored.dtype != DType::String) {
        if (elementSize(stored.dtype) == 0)
            return fail("it is of the dtype {}, which has no plain values", toString(stored.dtype));
        tensor.data = piece.data;
        if (multiplyDims(count, elementSize(stored.dtype)) != std::ssize(rest) || maskedCrc32c(rest) != piece.checksum)
            return fail("its data fails its checksum or does not fit its shape");
        return tensor;
    }
    std::vector<std::uint64_t> lengths;
    while (std::ssize(lengths) < count)
        lengths.push_back(wire::takeVarint(rest));
    std::string_view text = rest.substr(std::min<std::size_t>(rest.size(), 4));
    for (const std::uint64_t length : lengths) {
        tensor.strings.emplace_back(text.substr(0, length));
        text.remove_prefix(tensor.strings.back().size());
    }
    if (checksumOfStrings(tensor.strings, rest) != piece.checksum)
        return fail("its data fails its checksum");
    return tensor;
}

/// Calls `copy(offset in the whole, offset in the part, length)` for each run of elements. False if it does not fit.
template <typename Copy>
bool forEachRun(const Shape& whole, const Extents& extents, const Copy& copy)
{
    const Shape part = bundle::shapeOfPiece(whole, extents);
    if (std::ssize(extents) != whole.rank() || whole.rank() < 1 || whole.elementCount() < 0)
        return false;
    for (int axis = 0; axis < whole.rank(); ++axis) {
        if (extents[axis].first < 0 || part.dim(axis) > whole.dim(axis) - extents[axis].first)
            return false;
    }
    for (Dim done = 0; done < part.elementCount(); done += part.dim(-1)) {
        Dim offset = 0;
        Dim stride = 1;
        Dim rest = done;
        for (int axis = whole.rank() - 1; axis >= 0; --axis) {
            offset += (extents[axis].first + (rest % part.dim(axis))) * stride;
            rest /= part.dim(axis);
            stride *= whole.dim(axis);
        }
        copy(offset, done, part.dim(-1));
    }
    return true;
}

Result<Tensor> assemble(const StoredTensor& stored)
{
    if (!stored.damage.empty())
        return fail("{}", stored.damage);
    if (stored.pieces.size() == 1 && stored.pieces.front().extents.empty())
        return decodePiece(stored, stored.pieces.front());
    const Dim size = elementSize(stored.dtype);
    Dim storedBytes = 0;
    for (const StoredTensor::Piece& piece : stored.pieces)
        storedBytes += std::ssize(piece.data.view());
    if (size == 0 || storedBytes != multiplyDims(stored.shape.elementCount(), size))
        return fail("its slices do not make up the whole tensor");
    std::string data(storedBytes, '\0');
    for (const StoredTensor::Piece& piece : stored.pieces) {
        if (Result<Tensor> part = decodePiece(stored, piece); !part)
            return part;
        if (!forEachRun(stored.shape, piece.extents, [&](Dim to, Dim from, Dim count) {
                piece.data.view().copy(&data[to * size], count * size, from * size);
            }))
            return fail("one of its slices lies outside it");
    }
    return Tensor{.dtype = stored.dtype, .shape = stored.shape, .data = Bytes(std::move(data))};
}

bool passesChecksum(const StoredTensor& stored, const StoredTensor::Piece& piece)
{
    // That of a variant covers a form that is not stored.
    if (stored.dtype != DType::String)
        return elementSize(stored.dtype) == 0 || maskedCrc32c(piece.data.view()) == piece.checksum;
    try {
        return decodePiece(stored, piece).has_value();
    } catch (const wire::Malformed&) {
        return false;
    }
}

} // namespace

Extents bundle::decodeExtents(std::string_view slice)
{
    Extents extents;
    for (const wire::Field& extent : wire::Fields(slice)) {
        extents.emplace_back(0, kUnknownDim);
        for (const wire::Field& field : wire::Fields(extent))
            (field.number == Slice::kStart ? extents.back().first : extents.back().second) = field.int64();
    }
    return extents;
}

std::string bundle::sliceKey(std::string_view name, const Extents& extents)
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

Shape bundle::shapeOfPiece(const Shape& whole, const Extents& extents)
{
    Shape shape = whole;
    for (int axis = 0; axis < std::ssize(extents); ++axis)
        shape = extents[axis].second < 0 ? shape : shape.withDim(axis, extents[axis].second);
    return shape;
}

std::filesystem::path bundle::shardPath(const std::filesystem::path& prefix, std::int64_t shard, std::int64_t count)
{
    return fmt::format("{}.data-{:05}-of-{:05}", prefix.string(), shard, count);
}

bool Checkpoint::isIntact() const
{
    return std::ranges::all_of(files, [](const FileContent& file) { return file.isIntact(); });
}

Result<> verifyChecksums(const Checkpoint& checkpoint)
{
    std::vector<std::string> damaged = keysOf(checkpoint.tensors);
    forEachInParallel(damaged.size(), true, [&](std::size_t nth) {
        const StoredTensor& stored = checkpoint.tensors.at(damaged[nth]);
        if (!stored.damage.empty() ||
            std::ranges::all_of(stored.pieces, [&](const auto& piece) { return passesChecksum(stored, piece); }))
            damaged[nth].clear();
    });
    std::erase(damaged, "");
    if (damaged.empty())
        return {};
    if (!checkpoint.isIntact())
        return fail("the checkpoint was changed on disk since it was opened; open it again");
    return fail("the checkpoint is damaged: the data of {} fails its checksum, and TensorFlow would refuse the copy. "
                "Get the checkpoint again from its source",
                joinFirst(damaged));
}

Result<Tensor> readTensor(const Checkpoint& checkpoint, const std::string& key)
{
    const auto stored = checkpoint.tensors.find(key);
    if (stored == checkpoint.tensors.end())
        return fail("{} is not in the checkpoint", key);
    try {
        return assemble(stored->second).map_error([&](const Error& error) {
            return Error{key + " cannot be read: " + error.message};
        });
    } catch (const wire::Malformed&) {
        return fail("{} cannot be read: its strings are cut off", key);
    }
}

std::string describeValues(const Checkpoint& checkpoint, const std::string& key)
{
    const Result<Tensor> tensor = readTensor(checkpoint, key);
    if (!tensor)
        return tensor.error().message;
    const Dim count = tensor->shape.elementCount();
    const std::optional<Statistics> statistics = count > 0 ? statisticsOf(*tensor) : std::nullopt;
    return statistics ? toString(*statistics) : counted(count, tensor->dtype == DType::String ? "string" : "value");
}

Result<Tensor> sliceOf(const Tensor& whole, std::string_view description)
{
    if (description.empty())
        return whole;
    Extents extents;
    for (const std::string& extent : split(description.substr(description.rfind(' ') + 1), ':')) {
        const std::vector<std::string> numbers = split(extent, ',');
        const bool isPart = numbers.size() == 2;
        extents.emplace_back(isPart ? parseInteger(numbers[0]).value_or(-1) : 0,
                             isPart ? parseInteger(numbers[1]).value_or(-1) : -1);
    }
    const Dim size = elementSize(whole.dtype);
    std::string data;
    if (size == 0 || !forEachRun(whole.shape, extents, [&](Dim from, Dim, Dim count) {
            data += whole.data.view().substr(from * size, count * size);
        }))
        return fail("the slice \"{}\" does not fit {}", description, toString(whole.shape));
    return Tensor{
        .dtype = whole.dtype, .shape = bundle::shapeOfPiece(whole.shape, extents), .data = Bytes(std::move(data))};
}

StoredTensor toStored(const Tensor& tensor)
{
    StoredTensor stored{.dtype = tensor.dtype, .shape = tensor.shape};
    if (tensor.dtype != DType::String) {
        const std::optional<Bytes> whole = denseData(tensor);
        const Bytes data = whole.value_or(Bytes());
        stored.damage = whole ? "" : "its values are damaged, or too many to write out";
        stored.pieces.push_back({{}, data, maskedCrc32c(data.view())});
        return stored;
    }
    Rope lengths;
    std::string rest;
    appendLittleEndian(rest, checksumOfStrings(tensor.strings, ""));
    for (const std::string& text : tensor.strings) {
        wire::putVarint(lengths, text.size());
        rest += text;
    }
    stored.pieces.push_back({{}, Bytes(lengths.flatten() + rest), checksumOfStrings(tensor.strings, rest)});
    return stored;
}

} // namespace gm
