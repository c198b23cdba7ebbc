
#include "base/little_endian.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

using AttrFields = fields::AttrValue;

/// Function attributes nest; the protobuf library gives up at about the same depth.
constexpr int kDeepestNesting = 32;

Attribute readAttribute(const Bytes& entry, int depth);

Attr readFunctionRef(const Bytes& message, int depth)
{
    if (depth > kDeepestNesting)
        throw wire::PastLimit("attributes are nested more than 32 deep", message.view().data());
    FunctionRef function;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == fields::FunctionRef::kName)
            function.name = field.string();
        else if (field.number == fields::FunctionRef::kAttr)
            function.attrs.set(readAttribute(message.share(field.bytes()), depth + 1));
    }
    return Attr::ofFunction(std::move(function));
}

Attr ofVarint(int fieldNumber, std::int64_t value)
{
    if (fieldNumber == AttrFields::kInt)
        return Attr::ofInt(value);
    return fieldNumber == AttrFields::kBool ? Attr::ofBool(value != 0) : Attr::ofType(static_cast<DType>(value));
}

bool holdsVarint(const wire::Field& field)
{
    return field.number == AttrFields::kInt || field.number == AttrFields::kBool || field.number == AttrFields::kType;
}

/// Reads the kinds that a value and a list number alike.
Attr readItem(const Bytes& message, const wire::Field& field)
{
    if (holdsVarint(field))
        return ofVarint(field.number, field.int64());
    switch (field.number) {
    case AttrFields::kString:
        return Attr::ofString(field.string());
    case AttrFields::kFloat:
        return Attr::ofFloat(field.real());
    case AttrFields::kShape:
        return Attr::ofShape(decodeShape(field.bytes()));
    case AttrFields::kTensor:
        return Attr::ofTensor(decodeTensor(message.share(field.bytes())));
    default:
        return {};
    }
}

Attr readList(const Bytes& message, int depth)
{
    std::vector<Attr> items;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (holdsVarint(field)) {
            for (const std::int64_t value : field.varints())
                items.push_back(ofVarint(field.number, value));
        } else if (field.number == AttrFields::kFloat) {
            for (std::size_t index = 0; index < field.payload.size() / sizeof(float); ++index)
                items.push_back(Attr::ofFloat(loadLittleEndian<float>(field.payload, index)));
        } else if (field.number == AttrFields::kFunctionInList) {
            items.push_back(readFunctionRef(message.share(field.bytes()), depth));
        } else if (Attr item = readItem(message, field); item.isSet()) {
            items.push_back(std::move(item));
        }
    }
    return Attr::ofList(std::move(items));
}

Attr readValue(const Bytes& message, int depth)
{
    Attr value;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == AttrFields::kList)
            value = readList(message.share(field.bytes()), depth);
        else if (field.number == AttrFields::kFunction)
            value = readFunctionRef(message.share(field.bytes()), depth);
        else if (field.number == AttrFields::kPlaceholder)
            value = Attr::ofPlaceholder(field.string());
        else if (Attr item = readItem(message, field); item.isSet())
            value = std::move(item);
    }
    return value;
}

Attribute readAttribute(const Bytes& entry, int depth)
{
    Attribute attribute{.source = entry};
    for (const wire::Field& field : wire::Fields(entry.view())) {
        if (field.number == fields::Entry::kKey)
            attribute.name = field.bytes();
        else if (field.number == fields::Entry::kValue)
            attribute.value = readValue(entry.share(field.bytes()), depth);
    }
    return attribute;
}

void writeItem(Rope& out, const Attr& item, int functionField)
{
    if (const std::string* text = item.string()) {
        wire::putBytes(out, AttrFields::kString, *text);
    } else if (const std::int64_t* integer = item.integer()) {
        wire::putInt(out, AttrFields::kInt, *integer);
    } else if (const float* real = item.real()) {
        wire::putFloat(out, AttrFields::kFloat, *real);
    } else if (const bool* boolean = item.boolean()) {
        wire::putInt(out, AttrFields::kBool, *boolean ? 1 : 0);
    } else if (const DType* type = item.type()) {
        wire::putInt(out, AttrFields::kType, static_cast<int>(*type));
    } else if (const Shape* shape = item.shape()) {
        wire::putMessage(out, AttrFields::kShape, encodeShape(*shape));
    } else if (const Tensor* tensor = item.tensor()) {
        wire::putMessage(out, AttrFields::kTensor, encodeTensor(*tensor));
    } else if (const FunctionRef* function = item.function()) {
        Rope message;
        wire::putBytes(message, fields::FunctionRef::kName, function->name);
        encodeAttributes(message, fields::FunctionRef::kAttr, function->attrs);
        wire::putMessage(out, functionField, message);
    }
}

Rope writeValue(const Attr& value)
{
    Rope out;
    if (value.isList()) {
        Rope list;
        for (const Attr& item : value.items())
            writeItem(list, item, AttrFields::kFunctionInList);
        wire::putMessage(out, AttrFields::kList, list);
    } else if (const AttrPlaceholder* placeholder = value.placeholder()) {
        wire::putBytes(out, AttrFields::kPlaceholder, placeholder->name);
    } else {
        writeItem(out, value, AttrFields::kFunction);
    }
    return out;
}

} // namespace

Attr decodeAttr(const Bytes& message)
{
    return readValue(message, 0);
}

Attribute decodeAttribute(const Bytes& entry)
{
    return readAttribute(entry, 0);
}

void encodeAttributes(Rope& out, int fieldNumber, const Attributes& attributes)
{
    for (const Attribute& attribute : attributes) {
        if (attribute.source.empty())
            wire::putMapEntry(out, fieldNumber, attribute.name, writeValue(attribute.value));
        else
            wire::putMessage(out, fieldNumber, Rope(attribute.source));
    }
}

} // namespace gm
