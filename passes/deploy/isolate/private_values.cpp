#include "deploy/isolate/private_values.h"

#include "base/random_bytes.h"
#include "base/text.h"
#include "deploy/isolate/stripping.h"
#include "deploy/verify/recordings.h"
#include "edits/nodes/layer_edits.h"
#include "model/layer.h"
#include "model/statistics.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace gm {
namespace {

using ValueKind = PrivateValue::Kind;

constexpr Dim kMostIndices = 16;

bool isIndexType(DType type)
{
    return type == DType::Int32 || type == DType::Int64 || type == DType::Bool;
}

bool isBlank(const Tensor& tensor)
{
    if (tensor.dtype == DType::String && tensor.data.empty())
        return std::ranges::all_of(tensor.strings, &std::string::empty);
    if (tensor.data.empty())
        return elementSize(tensor.dtype) > 0;
    if (std::ranges::all_of(tensor.data.view(), [](char byte) { return byte == 0; }))
        return true;
    for (std::int64_t nth = 0; nth < tensor.storedCount(); ++nth) {
        if (tensor.numberAt(nth) != 1)
            return false;
    }
    return tensor.storedCount() > 0;
}

std::optional<ValueKind> kindOfValue(const Attr& value)
{
    if (const std::string* text = value.string())
        return text->empty() ? std::nullopt : std::optional(ValueKind::Text);
    for (const Attr& item : value.items()) {
        // Such as the boundaries of Bucketize.
        if (item.real() != nullptr)
            return ValueKind::Weight;
        if (const std::optional<ValueKind> kind = kindOfValue(item))
            return kind;
    }
    const Tensor* tensor = value.tensor();
    if (tensor == nullptr || isBlank(*tensor))
        return std::nullopt;
    if (tensor->dtype == DType::String)
        return ValueKind::Text;
    if (isIndexType(tensor->dtype) && tensor->storedCount() <= kMostIndices)
        return ValueKind::Index;
    return isFloat(tensor->dtype) && tensor->storedCount() == 1 ? ValueKind::Scalar : ValueKind::Weight;
}

bool choosesMode(const GraphIndex& index, NodeId id, const Attribute& attribute)
{
    const AttrSignature* declared =
        index.signature(id) != nullptr ? index.signature(id)->findAttr(attribute.name) : nullptr;
    return declared != nullptr &&
           (declared->defaultValue == attribute.value ||
            std::ranges::count(declared->allowedValues.items(), attribute.value) > 0 ||
            isOneOf(attribute.name, {"equation", "padding", "data_format", "mode", "method", "fused_ops"}));
}

/// All attributes of IR are text. Those of its own layers are numbers, or single words.
bool isFreeText(const std::string& text)
{
    return std::ranges::any_of(text, [](unsigned char symbol) { return std::isalpha(symbol) != 0 || symbol > 127; }) &&
           std::ranges::any_of(text, [](unsigned char symbol) {
               return std::isalnum(symbol) == 0 && std::ranges::count(std::string_view("_,.+->"), symbol) == 0;
           });
}

std::optional<ValueKind> kindOfAttribute(const Analysis& part, const GraphIndex& index, NodeId id,
                                         const Attribute& attribute)
{
    if (attribute.name == layer::kBlobs)
        return index[id].attrs["value"].tensor() == nullptr ? std::optional(ValueKind::Weight) : std::nullopt;
    // These go with the names.
    if (attribute.name.starts_with('_') || holdsName(attribute.name))
        return std::nullopt;
    if (const std::string* text = attribute.value.string(); text != nullptr && part.ops().isIr())
        return isFreeText(*text) ? std::optional(ValueKind::Text) : std::nullopt;
    return choosesMode(index, id, attribute) ? std::nullopt : kindOfValue(attribute.value);
}

class Noise {
public:
    explicit Noise(std::size_t seed) : m_random(seed) {}

    /// Unset where it has nothing to put in the value's place.
    Attr instead(const Attr& value)
    {
        if (const std::string* text = value.string())
            return Attr::ofString(numeralFor(*text));
        if (const Tensor* tensor = value.tensor())
            return tensor->data.empty() && tensor->strings.empty() ? Attr() : Attr::ofTensor(instead(*tensor));
        std::vector<Attr> items;
        for (const Attr& item : value.items()) {
            // They may have to be sorted.
            items.push_back(item.real() != nullptr
                                ? Attr::ofFloat(static_cast<float>(static_cast<double>(items.size()) + next()))
                                : instead(item));
            if (!items.back().isSet())
                return {};
        }
        return Attr::ofList(std::move(items));
    }

private:
    double next() { return shareFrom(m_random); }

    /// The keys of a table stay apart, and a runtime's message gains no word.
    std::string numeralFor(const std::string& text)
    {
        return text.empty() ? text : std::to_string(m_numerals.try_emplace(text, m_numerals.size()).first->second);
    }

    Tensor instead(Tensor tensor)
    {
        for (std::string& text : tensor.strings)
            text = numeralFor(text);
        if (tensor.data.empty())
            return tensor;
        const bool isNumeric = isFloat(tensor.dtype) || isIndexType(tensor.dtype);
        const std::optional<Tensor> numbers =
            isNumeric ? roundedTensor(tensor.dtype, Shape::of({tensor.storedCount()}), numbersLike(tensor))
                      : std::nullopt;
        const bool holdsFloats =
            isFloat(tensor.dtype) || tensor.dtype == DType::Complex64 || tensor.dtype == DType::Complex128;
        tensor.data = numbers ? numbers->data : randomBytes(tensor.data.size(), holdsFloats, m_random);
        return tensor;
    }

    /// Integers may be indices, and stay in their range. Floats keep a sign that all had, as a variance has to.
    std::vector<double> numbersLike(const Tensor& tensor)
    {
        const Statistics range = statisticsOf(tensor).value_or(Statistics());
        const double lowest = range.lowest >= 0 ? 0.25 : (range.highest < 0 ? -1.25 : -0.5);
        std::vector<double> numbers(tensor.storedCount());
        for (double& number : numbers)
            number = isFloat(tensor.dtype) ? lowest + next()
                                           : range.lowest + std::floor(next() * (range.highest - range.lowest + 1));
        return numbers;
    }

    std::mt19937 m_random;
    std::map<std::string, std::size_t> m_numerals;
};

} // namespace

std::vector<PrivateValue> privateValuesOf(const Analysis& part)
{
    std::vector<PrivateValue> values;
    for (const GraphId graph : part.snapshot().graphIds()) {
        const GraphIndex& index = part.graph(graph).index;
        for (const NodeId id : index.ids()) {
            for (const Attribute& attribute : index[id].attrs) {
                if (const std::optional<ValueKind> kind = kindOfAttribute(part, index, id, attribute))
                    values.push_back({*kind, index.graph().name, index[id].name, attribute.name});
            }
        }
    }
    return values;
}

std::string describe(const PrivateValue& value)
{
    const bool isWholeNode = value.attribute == "value" || value.attribute == layer::kBlobs;
    return (isWholeNode ? "" : value.attribute + " of ") + value.node +
           (value.graph.empty() ? "" : " in " + value.graph);
}

AnalysisPtr withValuesReplaced(const AnalysisPtr& part, std::vector<PrivateValue>& values)
{
    const std::set<PrivateValue> wanted(values.begin(), values.end());
    std::set<PrivateValue> failed;
    Rewriter rewriter(part);
    Noise noise(part->main().index.ids().size() + values.size());
    for (const GraphId graph : rewriter.graphIds()) {
        const GraphIndex& index = part->graph(graph).index;
        for (const NodeId id : index.ids()) {
            for (const Attribute& attribute : index[id].attrs) {
                const PrivateValue value{kindOfAttribute(*part, index, id, attribute).value_or(ValueKind::Index),
                                         index.graph().name, index[id].name, attribute.name};
                if (!wanted.contains(value))
                    continue;
                const Attr other = attribute.name == layer::kBlobs ? Attr() : noise.instead(attribute.value);
                if (other.isSet() && other != attribute.value)
                    rewriter.graph(graph).setAttr(id, attribute.name, other);
                else
                    failed.insert(value);
            }
        }
    }
    std::erase_if(values, [&](const PrivateValue& value) { return failed.contains(value); });
    if (part->ops().isIr())
        completeLayers(rewriter);
    return std::make_shared<const Analysis>(rewriter.commit(), part->options());
}

} // namespace gm
