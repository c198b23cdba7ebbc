#include "tensorflow/codec.h"

#include "base/containers.h"
#include "base/little_endian.h"

namespace gm {
namespace {

using TensorFields = fields::Tensor;

int listFieldOf(DType type)
{
    using enum DType;
    static const std::map<DType, int> kListFields{{Float32, TensorFields::kFloats},
                                                  {Float64, TensorFields::kDoubles},
                                                  {String, TensorFields::kStrings},
                                                  {Complex64, TensorFields::kComplex64s},
                                                  {Complex128, TensorFields::kComplex128s},
                                                  {Int64, TensorFields::kInt64s},
                                                  {Bool, TensorFields::kBools},
                                                  {Float16, TensorFields::kHalves},
                                                  {BFloat16, TensorFields::kHalves},
                                                  {Resource, TensorFields::kResources},
                                                  {Variant, TensorFields::kVariants},
                                                  {UInt32, TensorFields::kUInt32s},
                                                  {UInt64, TensorFields::kUInt64s},
                                                  {Float8E5M2, TensorFields::kFloat8s},
                                                  {Float8E4M3, TensorFields::kFloat8s}};
    return valueOr(findIn(kListFields, type), TensorFields::kInts);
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
    if (hasFixedWidth(listField))
        return wire::putMessage(out, listField, Rope(tensor.data));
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
        if (field.number == fields::Shape::kUnknownRank)
            hasRank = !field.boolean();
        else if (field.number == fields::Shape::kDim)
            dims.push_back(wire::findInt(field.bytes(), fields::Shape::kDimSize));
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
