#include "tensorflow/tensor_codec.h"

#include "base/little_endian.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <algorithm>

namespace gm {
namespace {

using TensorFields = fields::Tensor;

int listFieldOf(DType type)
{
    switch (type) {
    case DType::Float32:
        return TensorFields::kFloats;
    case DType::Float64:
        return TensorFields::kDoubles;
    case DType::String:
        return TensorFields::kStrings;
    case DType::Complex64:
        return TensorFields::kComplex64s;
    case DType::Int64:
        return TensorFields::kInt64s;
    case DType::Bool:
        return TensorFields::kBools;
    case DType::Complex128:
        return TensorFields::kComplex128s;
    case DType::Float16:
    case DType::BFloat16:
        return TensorFields::kHalves;
    case DType::Resource:
        return TensorFields::kResources;
    case DType::Variant:
        return TensorFields::kVariants;
    case DType::UInt32:
        return TensorFields::kUInt32s;
    case DType::UInt64:
        return TensorFields::kUInt64s;
    case DType::Float8E5M2:
    case DType::Float8E4M3:
        return TensorFields::kFloat8s;
    default:
        return TensorFields::kInts;
    }
}

/// Such a list is laid out as raw content is.
bool hasFixedWidth(int listField)
{
    return listField == TensorFields::kFloats || listField == TensorFields::kDoubles ||
           listField == TensorFields::kComplex64s || listField == TensorFields::kComplex128s ||
           listField == TensorFields::kFloat8s;
}

/// All the lengths come first, then all the text.
std::vector<std::string> splitStringContent(std::string_view content, Dim count)
{
    if (count < 0 || count > std::ssize(content))
        return {};
    std::vector<std::uint64_t> lengths;
    try {
        for (Dim index = 0; index < count; ++index)
            lengths.push_back(wire::takeVarint(content));
    } catch (const wire::Malformed&) {
        return {};
    }
    std::vector<std::string> strings;
    for (const std::uint64_t length : lengths) {
        if (length > content.size())
            return {};
        strings.emplace_back(content.substr(0, length));
        content.remove_prefix(length);
    }
    return content.empty() ? strings : std::vector<std::string>();
}

void readListedValues(const Bytes& message, Tensor& tensor)
{
    const int listField = listFieldOf(tensor.dtype);
    const int size = elementSize(tensor.dtype);
    std::vector<std::string_view> fixedPieces;
    std::string data;
    bool hasOtherValues = false;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number != listField) {
            hasOtherValues |= field.number >= TensorFields::kFloats && field.number <= TensorFields::kFloat8s;
        } else if (listField == TensorFields::kStrings) {
            tensor.strings.push_back(field.string());
        } else if (hasFixedWidth(listField)) {
            fixedPieces.push_back(field.payload);
        } else if (size > 0) {
            for (const std::int64_t value : field.varints()) {
                appendLittleEndian(data, value);
                data.resize(data.size() - sizeof(value) + size);
            }
        }
    }
    if (fixedPieces.size() == 1) {
        tensor.data = message.share(fixedPieces.front());
    } else {
        for (const std::string_view piece : fixedPieces)
            data += piece;
        tensor.data = Bytes(std::move(data));
    }
    tensor.repeatsLast = tensor.storedCount() != tensor.shape.elementCount();
    tensor.isFlatList = size > 0 && !tensor.repeatsLast && tensor.shape.rank() > 1 && tensor.storedCount() > 1;
    tensor.hasMisplacedValues = hasOtherValues && tensor.storedCount() == 0;
}

void writeListedValues(Rope& out, const Tensor& tensor)
{
    const int listField = listFieldOf(tensor.dtype);
    if (hasFixedWidth(listField)) {
        wire::putMessage(out, listField, Rope(tensor.data));
        return;
    }
    const int size = elementSize(tensor.dtype);
    Rope packed;
    for (std::int64_t index = 0; index < tensor.storedCount(); ++index) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, tensor.data.view().data() + (index * size), size);
        const bool needsSign = listField == TensorFields::kInts && tensor.numberAt(index) < 0;
        wire::putVarint(packed, needsSign ? bits | (~std::uint64_t{0} << (8 * size)) : bits);
    }
    wire::putMessage(out, listField, packed);
}

} // namespace

Shape decodeShape(std::string_view message)
{
    Dims dims;
    bool hasRank = true;
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == fields::Shape::kUnknownRank) {
            hasRank = !field.boolean();
        } else if (field.number == fields::Shape::kDim) {
            Dim& size = dims.emplace_back();
            for (const wire::Field& part : wire::Fields(field)) {
                if (part.number == fields::Shape::kDimSize)
                    size = part.int64();
            }
        }
    }
    // An unknown rank that has dimensions is invalid; keeping an invalid size lets the checks say so.
    if (!hasRank && !dims.empty())
        return Shape::of({kUnknownDim - 1});
    return hasRank ? Shape(std::move(dims)) : Shape();
}

Rope encodeShape(const Shape& shape)
{
    Rope out;
    for (const Dim size : shape.dims()) {
        Rope dim;
        if (size != 0)
            wire::putInt(dim, fields::Shape::kDimSize, size);
        wire::putMessage(out, fields::Shape::kDim, dim);
    }
    if (!shape.hasRank())
        wire::putInt(out, fields::Shape::kUnknownRank, 1);
    return out;
}

Tensor decodeTensor(const Bytes& message)
{
    Tensor tensor{.shape = Shape::scalar()};
    std::string_view content;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == TensorFields::kDType)
            tensor.dtype = static_cast<DType>(field.int32());
        else if (field.number == TensorFields::kShape)
            tensor.shape = decodeShape(field.bytes());
        else if (field.number == TensorFields::kContent)
            content = field.bytes();
    }
    if (content.empty())
        readListedValues(message, tensor);
    else if (tensor.dtype == DType::String)
        tensor.strings = splitStringContent(content, tensor.shape.elementCount());
    else
        tensor.data = message.share(content);
    return tensor;
}

Rope encodeTensor(const Tensor& tensor)
{
    Rope out;
    wire::putInt(out, TensorFields::kDType, static_cast<int>(tensor.dtype));
    wire::putMessage(out, TensorFields::kShape, encodeShape(tensor.shape));
    for (const std::string& text : tensor.strings)
        wire::putBytes(out, TensorFields::kStrings, text);
    if (tensor.data.empty())
        return out;
    // Single values go in the list, as Python writes them, because some converters look nowhere else.
    if (tensor.repeatsLast || tensor.isFlatList || tensor.storedCount() == 1 ||
        (tensor.dtype == DType::Bool && tensor.shape.rank() == 1))
        writeListedValues(out, tensor);
    else
        wire::putMessage(out, TensorFields::kContent, Rope(tensor.data));
    return out;
}

} // namespace gm
