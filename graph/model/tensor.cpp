#include "model/tensor.h"

#include "base/little_endian.h"
#include "base/text.h"
#include "model/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace gm {
namespace {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

double decodeQuarter(std::uint8_t bits, DType type)
{
    if (type == DType::Float8E5M2) {
        const std::array<char, 2> half{0, static_cast<char>(bits)};
        return codecOf(DType::Float16)->read(half.data());
    }
    const int exponent = (bits >> 3) & 0xf;
    const double magnitude = exponent == 0 ? std::ldexp(bits & 7, -9) : std::ldexp((bits & 7) + 8, exponent - 10);
    if ((bits & 0x7f) == 0x7f)
        return kNoNumber;
    return (bits & 0x80) != 0 ? -magnitude : magnitude;
}

std::string elementText(const Tensor& tensor, std::int64_t index)
{
    constexpr std::size_t kLongestString = 80;
    if (tensor.dtype == DType::String) {
        const std::string_view text =
            tensor.strings.empty() ? std::string_view() : tensor.strings[std::min(index, tensor.storedCount() - 1)];
        return fmt::format("\"{}{}\"", printable(text.substr(0, kLongestString)),
                           text.size() > kLongestString ? "..." : "");
    }
    const double number = tensor.numberAt(index);
    if (tensor.dtype == DType::Bool)
        return number != 0 ? "true" : "false";
    return isFloat(tensor.dtype) || number != std::trunc(number) ? fmt::format("{:.7g}", number)
                                                                 : fmt::format("{:.0f}", number);
}

} // namespace

std::int64_t Tensor::storedCount() const
{
    if (packedBits != 0)
        return std::min(std::ssize(data.view()) * (8 / packedBits), shape.elementCount());
    const int size = elementSize(dtype);
    return size == 0 ? std::ssize(strings) : static_cast<std::int64_t>(data.size()) / size;
}

bool Tensor::dataFitsShape() const
{
    const Dim count = shape.elementCount();
    if (count < 0)
        return false;
    if (repeatsLast || count == 0)
        return true;
    const int size = elementSize(dtype);
    if (size == 0)
        return dtype != DType::String || storedCount() == count;
    return storedCount() == count && data.size() % size == 0;
}

bool Tensor::holdsNumbers() const
{
    return elementSize(dtype) != 0 && dtype != DType::Complex64 && dtype != DType::Complex128 && dataFitsShape();
}

std::vector<double> Tensor::numbers() const
{
    std::vector<double> all(shape.elementCount());
    const ElementCodec* codec = packedBits == 0 ? codecOf(dtype) : nullptr;
    const std::int64_t stored = codec != nullptr ? storedCount() : 0;
    for (std::int64_t at = 0; at < std::ssize(all); ++at)
        all[at] = at < stored ? codec->read(data.view().data() + (at * codec->size)) : numberAt(at);
    return all;
}

double Tensor::numberAt(std::int64_t index) const
{
    if (elementSize(dtype) == 0)
        return kNoNumber;
    const std::int64_t stored = storedCount();
    if (index >= stored) {
        if (!repeatsLast)
            return kNoNumber;
        if (stored == 0)
            return 0;
        index = stored - 1;
    }
    if (packedBits == 1)
        return (loadLittleEndian<std::uint8_t>(data.view(), index / 8) >> (7 - (index % 8))) & 1;
    if (dtype == DType::Int4 || dtype == DType::UInt4) {
        const int byte = loadLittleEndian<std::uint8_t>(data.view(), packedBits != 0 ? index / 2 : index);
        const int nibble = (packedBits != 0 && index % 2 == 1 ? byte >> 4 : byte) & 0xf;
        return dtype == DType::Int4 && nibble >= 8 ? nibble - 16 : nibble;
    }
    if (dtype == DType::Float8E5M2 || dtype == DType::Float8E4M3)
        return decodeQuarter(loadLittleEndian<std::uint8_t>(data.view(), index), dtype);
    const ElementCodec* codec = codecOf(dtype);
    return codec != nullptr ? codec->read(data.view().data() + (index * codec->size)) : kNoNumber;
}

std::optional<Bytes> denseData(const Tensor& tensor)
{
    const Dim size = elementSize(tensor.dtype);
    const Dim wanted = multiplyDims(tensor.shape.elementCount(), size);
    if (size == 0 || wanted < 0 || tensor.packedBits != 0 || !tensor.dataFitsShape())
        return std::nullopt;
    if (wanted <= std::ssize(tensor.data.view()))
        return tensor.data.share(tensor.data.view().substr(0, wanted));
    if (wanted > kLargestExpandedTensor)
        return std::nullopt;
    std::string data(tensor.data.view().substr(0, tensor.storedCount() * size));
    data.reserve(wanted);
    for (const std::string last = data.empty() ? std::string(size, '\0') : data.substr(data.size() - size);
         std::ssize(data) < wanted;)
        data += last;
    return Bytes(std::move(data));
}

bool isWritableAsNumbers(DType type)
{
    return codecOf(type) != nullptr && type != DType::Float16 && type != DType::BFloat16;
}

Tensor makeTensor(DType type, Shape shape, std::span<const double> numbers)
{
    const ElementCodec* codec = codecOf(type);
    std::string data(codec != nullptr ? numbers.size() * codec->size : 0, '\0');
    for (std::size_t at = 0; codec != nullptr && at < numbers.size(); ++at)
        codec->write(&data[at * codec->size], numbers[at]);
    Tensor tensor{.dtype = type, .shape = std::move(shape), .data = Bytes(std::move(data))};
    tensor.repeatsLast = std::ssize(numbers) < tensor.shape.elementCount();
    return tensor;
}

std::optional<Tensor> roundedTensor(DType type, const Shape& shape, const std::vector<double>& numbers)
{
    const bool isWritable = type == DType::Float16 || isWritableAsNumbers(type);
    return isWritable ? std::optional(makeTensor(type, shape, numbers)) : std::nullopt;
}

std::string toString(const Tensor& tensor, int mostElements)
{
    std::string text = toString(tensor.dtype) + " " + toString(tensor.shape);
    if (tensor.dtype == DType::String ? !tensor.dataFitsShape() : !tensor.holdsNumbers())
        return text;
    const Dim count = tensor.shape.elementCount();
    std::vector<std::string> elements;
    for (std::int64_t index = 0; index < std::min<Dim>(count, mostElements); ++index)
        elements.push_back(elementText(tensor, index));
    if (count > mostElements)
        elements.emplace_back("...");
    return text + " {" + join(elements) + "}";
}

} // namespace gm
