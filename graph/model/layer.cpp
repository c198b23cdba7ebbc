#include "model/layer.h"

#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gm::layer {
namespace {

struct ElementType {
    DType type;
    std::string_view name;
    std::string_view precision;
    int bits;
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {DType::Float32, "f32", "FP32", 32},
    {DType::Float16, "f16", "FP16", 16},
    {DType::BFloat16, "bf16", "BF16", 16},
    {DType::Float64, "f64", "FP64", 64},
    {DType::Int4, "i4", "I4", 4},
    {DType::Int8, "i8", "I8", 8},
    {DType::Int16, "i16", "I16", 16},
    {DType::Int32, "i32", "I32", 32},
    {DType::Int64, "i64", "I64", 64},
    {DType::UInt1, "u1", "BIN", 1},
    {DType::UInt1, "u1", "U1", 1},
    {DType::UInt4, "u4", "U4", 4},
    {DType::UInt8, "u8", "U8", 8},
    {DType::UInt16, "u16", "U16", 16},
    {DType::UInt32, "u32", "U32", 32},
    {DType::UInt64, "u64", "U64", 64},
    {DType::Bool, "boolean", "BOOL", 8},
    {DType::String, "string", "STRING", 0},
    {DType::Float8E4M3, "f8e4m3", "F8E4M3", 8},
    {DType::Float8E5M2, "f8e5m2", "F8E5M2", 8},
});

ElementType entryOf(DType type)
{
    const auto* found = std::ranges::find(kElementTypes, type, &ElementType::type);
    return found != kElementTypes.end() ? *found : ElementType{type, "", "", 0};
}

const Attr& itemOf(const Node& node, std::string_view list, int position)
{
    static const Attr none;
    const std::span<const Attr> items = node.attrs[list].items();
    return position >= 0 && position < std::ssize(items) ? items[position] : none;
}

} // namespace

Record::Record(const Attr& item)
{
    for (const std::string& word : split(textOf(item), ' ')) {
        if (const std::size_t equals = word.find('='); equals != std::string::npos)
            fields[word.substr(0, equals)] = word.substr(equals + 1);
        else if (tag.empty())
            tag = word;
    }
}

std::optional<std::int64_t> Record::integer(const std::string& key) const
{
    return fields.contains(key) ? parseInteger(fields.at(key)) : std::nullopt;
}

std::vector<Record> recordsOf(const Node& node, std::string_view list)
{
    const std::span<const Attr> items = node.attrs[list].items();
    return {items.begin(), items.end()};
}

BlobSize blobsOf(const Node& node, std::string_view tag)
{
    double bytes = 0;
    for (const Record& blob : recordsOf(node, kBlobs)) {
        if (tag.empty() || blob.tag == tag)
            bytes += static_cast<double>(std::max<std::int64_t>(blob.integer("size").value_or(0), 0));
    }
    return {std::floor(bytes / std::max(elementSize(declaredType(node, kOutputs, 0)), 1)), bytes};
}

DType parseElementType(std::string_view text)
{
    const auto* found = std::ranges::find_if(
        kElementTypes, [&](const ElementType& entry) { return text == entry.name || text == entry.precision; });
    return found != kElementTypes.end() ? found->type : DType::Unknown;
}

bool namesElementType(std::string_view text)
{
    const std::string name = lowered(text);
    return parseElementType(text) != DType::Unknown || parseElementType(name) != DType::Unknown ||
           isOneOf(name, {"unspecified", "dynamic", "undefined", "nf4", "u2", "u3", "u6", "f4e2m1", "f8e8m0", "mixed",
                          "q78"});
}

std::string elementTypeOf(DType type)
{
    return std::string(entryOf(type).name);
}

std::string precisionOf(DType type)
{
    return std::string(entryOf(type).precision);
}

int bitsPerElement(DType type)
{
    return entryOf(type).bits;
}

std::string textOf(const Attr& attr)
{
    if (const std::string* text = attr.string())
        return *text;
    if (const DType* type = attr.type())
        return elementTypeOf(*type);
    if (attr.shape() != nullptr && !attr.shape()->hasRank())
        return "...";
    std::vector<std::string> items;
    if (attr.shape() != nullptr) {
        for (const Dim size : attr.shape()->dims())
            items.push_back(size < 0 ? "?" : std::to_string(size));
    }
    for (const Attr& item : attr.items())
        items.push_back(item.string() != nullptr ? *item.string() : toString(item));
    return attr.isList() || attr.shape() != nullptr || !attr.isSet() ? join(items, ",") : toString(attr);
}

std::optional<Shape> parseShapeText(std::string_view text)
{
    text = trimmed(text);
    if (text.starts_with('[') && text.ends_with(']'))
        text = trimmed(text.substr(1, text.size() - 2));
    if (text == "...")
        return Shape();
    std::vector<std::string> sizes = split(text, ',');
    for (std::string& size : sizes)
        size = size.find("..") != std::string::npos ? "?" : size;
    return parseShape(join(sizes, ","));
}

Dims integersIn(const Attr& attr)
{
    Dims values;
    for (const std::string& item : split(textOf(attr), ','))
        values.push_back(parseInteger(trimmed(item)).value_or(0));
    return values;
}

int opsetOf(const Node& node)
{
    const std::string version = textOf(node.attrs[kVersion]);
    return version.starts_with("opset")
               ? static_cast<int>(std::clamp<std::int64_t>(parseInteger(version.substr(5)).value_or(0), 0, INT32_MAX))
               : 0;
}

int portCount(const Node& node, const Side& side)
{
    return static_cast<int>(node.attrs[side.ids].items().size());
}

std::vector<DType> outputTypes(const Node& node)
{
    if (node.attrs.find(kOutputs.ids) == nullptr)
        return std::vector<DType>(node.op == "Result" ? 0 : 1);
    std::vector<DType> types(portCount(node, kOutputs));
    for (int port = 0; port < std::ssize(types); ++port)
        types[port] = declaredType(node, kOutputs, port);
    return types;
}

Shape declaredShape(const Node& node, const Side& side, int port)
{
    const Shape* shape = itemOf(node, side.dims, port).shape();
    return shape != nullptr ? *shape : Shape();
}

DType declaredType(const Node& node, const Side& side, int port)
{
    return parseElementType(textOf(itemOf(node, side.precisions, port)));
}

} // namespace gm::layer
