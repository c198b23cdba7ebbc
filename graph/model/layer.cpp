#include "model/layer.h"

#include "base/containers.h"
#include "base/text.h"
#include "model/elements.h"

#include <cmath>

namespace gm::layer {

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
    const DTypeRow* row =
        findIf(dtypeTable(), [&](const DTypeRow& each) { return text == each.irName || text == each.irPrecision; });
    if (row != nullptr && !text.empty())
        return row->type;
    return text == "U1" ? DType::UInt1 : DType::Unknown;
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
    return std::string(rowOf(type).irName);
}

std::string precisionOf(DType type)
{
    return std::string(rowOf(type).irPrecision);
}

int bitsPerElement(DType type)
{
    return rowOf(type).irBits;
}

std::string textOf(const Attr& attr)
{
    if (const std::string* text = attr.string())
        return *text;
    if (const DType* type = attr.type())
        return elementTypeOf(*type);
    if (const Shape* shape = attr.shape()) {
        const auto sizeText = [](Dim size) { return size < 0 ? "?" : std::to_string(size); };
        return shape->hasRank() ? join(mapped(shape->dims(), sizeText), ",") : "...";
    }
    const auto itemText = [](const Attr& item) { return item.string() != nullptr ? *item.string() : toString(item); };
    return attr.isList() || !attr.isSet() ? join(mapped(attr.items(), itemText), ",") : toString(attr);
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
    return mapped(split(textOf(attr), ','),
                  [](std::string_view item) { return parseInteger(trimmed(item)).value_or(0); });
}

int opsetOf(const Node& node)
{
    const std::string version = textOf(node.attrs[kVersion]);
    return version.starts_with("opset")
               ? static_cast<int>(std::clamp<std::int64_t>(parseInteger(version.substr(5)).value_or(0), 0, INT32_MAX))
               : 0;
}

const Attr& itemOf(const Node& node, std::string_view list, int position)
{
    static const Attr none;
    const std::span<const Attr> items = node.attrs[list].items();
    return position >= 0 && position < std::ssize(items) ? items[position] : none;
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
    return valueOr(itemOf(node, side.dims, port).shape());
}

DType declaredType(const Node& node, const Side& side, int port)
{
    return parseElementType(textOf(itemOf(node, side.precisions, port)));
}

} // namespace gm::layer
