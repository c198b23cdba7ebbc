#include "formats/attr_text.h"

#include "base/containers.h"
#include "base/digest.h"
#include "base/text.h"
#include "formats/npy.h"
#include "model/statistics.h"

#include <cmath>
#include <utility>

namespace gm {
namespace {

constexpr std::string_view kListOf = "list(";
constexpr int kMostTypedElements = 64;

std::optional<double> parseElement(std::string_view text)
{
    if (text == "true" || text == "false")
        return text == "true" ? 1 : 0;
    return parseNumber(text);
}

/// Splits at the commas outside of brackets.
std::vector<std::string_view> itemsIn(std::string_view text)
{
    std::vector<std::string_view> items;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t at = 0; !trimmed(text).empty() && at <= text.size(); ++at) {
        const char symbol = at < text.size() ? text[at] : ',';
        depth += (symbol == '[' || symbol == '{' ? 1 : 0) - (symbol == ']' || symbol == '}' ? 1 : 0);
        if (symbol == ',' && (depth == 0 || at == text.size())) {
            items.push_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        }
    }
    return items;
}

Result<Tensor> parseTensor(std::string_view text)
{
    if (text.starts_with(kNpyPrefix))
        return decodeNpy(Bytes(fromBase64(text.substr(kNpyPrefix.size())).value_or("")))
            .map_error([](const Error& error) { return Error{"the value " + error.message}; });
    const std::size_t bracket = text.find('[');
    const std::size_t brace = text.find('{', bracket);
    const std::optional<DType> type = parseDType(trimmed(text.substr(0, bracket)));
    if (brace == std::string_view::npos || !text.ends_with('}') || !type || !isWritableAsNumbers(*type))
        return fail("a tensor reads as in float32 [2] {{0.5, 1}}");
    const Shape shape = parseShape(trimmed(text.substr(bracket, brace - bracket))).value_or(Shape());
    std::vector<double> numbers;
    for (const std::string_view item : itemsIn(text.substr(brace + 1, text.size() - brace - 2))) {
        const std::optional<double> number = parseElement(item);
        const bool fits = number && (isFloat(*type) ||
                                     (std::abs(*number) < 0x1p53 &&
                                      makeTensor(*type, Shape::scalar(), std::array{*number}).numberAt(0) == *number));
        if (!fits)
            return fail("\"{}\" is no {}", item, toString(*type));
        numbers.push_back(*number);
    }
    if (shape.elementCount() < std::ssize(numbers) ||
        (numbers.size() != 1 && std::ssize(numbers) != shape.elementCount()))
        return fail("{} do not fill the shape {}", counted(numbers.size(), "value"), toString(shape));
    return makeTensor(*type, shape, numbers);
}

std::string_view guessKind(std::string_view text)
{
    if (text == "true" || text == "false")
        return "bool";
    if (parseElement(text))
        return parseInteger(text) ? "int" : "float";
    return "string";
}

Result<Attr> parseItem(std::string_view whole, std::string_view kind)
{
    const std::string_view text = trimmed(whole);
    kind = kind.empty() ? guessKind(text) : kind;
    if (kind == "string")
        return Attr::ofString(std::string(whole));
    if (kind == "tensor")
        return parseTensor(text).map(Attr::ofTensor);
    if (kind == "func")
        return Attr::ofFunction({std::string(text.substr(text.starts_with('@') ? 1 : 0))});
    if (const std::optional<std::int64_t> integer = parseInteger(text); integer && kind == "int")
        return Attr::ofInt(*integer);
    if (const std::optional<double> number = parseElement(text); number && kind == "float")
        return Attr::ofFloat(static_cast<float>(*number));
    if (kind == "bool" && guessKind(text) == "bool")
        return Attr::ofBool(text == "true");
    if (const std::optional<DType> type = parseDType(text); type && kind == "type")
        return Attr::ofType(*type);
    if (const std::optional<Shape> shape = text == "?" ? Shape() : parseShape(text); shape && kind == "shape")
        return Attr::ofShape(*shape);
    return fail("\"{}\" is no {}", text, kind == "type" ? "dtype" : kind);
}

std::string typedItem(const Attr& attr)
{
    if (const Tensor* tensor = attr.tensor())
        return toString(*tensor, kMostTypedElements);
    return attr.string() != nullptr ? printable(*attr.string()) : toString(attr);
}

} // namespace

Result<Attr> parseAttr(std::string_view text, std::string_view kind)
{
    const bool isBracketed = trimmed(text).starts_with('[') && trimmed(text).ends_with(']');
    if (!kind.starts_with("list") && !(kind.empty() && isBracketed))
        return parseItem(text, kind);
    text = isBracketed ? trimmed(text).substr(1, trimmed(text).size() - 2) : text;
    std::vector<Attr> items;
    for (const std::string_view piece : itemsIn(text)) {
        Result<Attr> item = parseItem(
            piece, kind.starts_with(kListOf) ? kind.substr(kListOf.size(), kind.size() - kListOf.size() - 1) : "");
        if (!item)
            return item;
        if (!items.empty() && item->kind() != items.front().kind())
            return fail("the items of a list are all of one kind");
        items.push_back(*std::move(item));
    }
    return Attr::ofList(std::move(items));
}

Result<Tensor> parseTensorLike(std::string_view text, const Tensor& like)
{
    text = trimmed(text);
    if (text.find('{') != std::string_view::npos || text.starts_with(kNpyPrefix))
        return parseTensor(text);
    const auto isList = [](std::string_view item) { return item.starts_with('[') && item.ends_with(']'); };
    std::vector<std::string_view> items = itemsIn(text);
    Dims sizes = items.size() == 1 ? Dims() : Dims{std::ssize(items)};
    const bool hasBrackets = std::ranges::any_of(items, isList);
    while (!items.empty() && std::ranges::all_of(items, isList)) {
        const std::size_t lists = items.size();
        for (const std::string_view list : std::exchange(items, {})) {
            const std::vector<std::string_view> inner = itemsIn(list.substr(1, list.size() - 2));
            if (items.empty())
                sizes.push_back(std::ssize(inner));
            if (std::ssize(inner) != sizes.back() || (inner.empty() && lists > 1))
                return fail("the lists of a tensor are all of one length");
            append(items, inner);
        }
    }
    const Shape shape = !hasBrackets && std::ssize(items) == like.shape.elementCount() ? like.shape : Shape(sizes);
    return parseTensor(
        fmt::format("{} {} {{{}}}", toString(like.dtype), toString(shape), join({items.begin(), items.end()})));
}

std::optional<std::string> typedText(const Attr& attr, std::string_view kind)
{
    const std::string text = attr.isList() ? "[" + join(mapped(attr.items(), typedItem)) + "]" : typedItem(attr);
    const Result<Attr> readBack = parseAttr(text, kind);
    // Seven digits may round a float, which matters little in a value that is being replaced.
    const bool isSameTensor = readBack && attr.tensor() != nullptr && readBack->tensor() != nullptr &&
                              largestDifference(*attr.tensor(), *readBack->tensor());
    return isSameTensor || (readBack && *readBack == attr) ? std::optional(text) : std::nullopt;
}

} // namespace gm
