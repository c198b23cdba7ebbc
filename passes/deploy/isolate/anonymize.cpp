#include "deploy/isolate/anonymize.h"

#include "base/containers.h"
#include "base/random_bytes.h"
#include "base/text.h"
#include "deploy/verify/feeds.h"
#include "edits/nodes/node_edits.h"
#include "model/layer.h"
#include "model/statistics.h"
#include "ops/dialect.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace gm {
namespace {

/// An attribute that holds data of the model's own. It goes by names, which last when a part is read again.
struct PrivateValue {
    enum class Kind : std::uint8_t {
        Weight,
        /// One float, such as an epsilon or the range of a quantized tensor.
        Scalar,
        Text,
        /// A few integers or booleans, mostly sizes and axes. Others in their place would make another model.
        Index,
    };

    Kind kind = Kind::Weight;
    /// Empty for the main graph.
    std::string graph;
    std::string node;
    std::string attribute;

    friend auto operator<=>(const PrivateValue&, const PrivateValue&) = default;
};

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
           (declared->defaultValue == attribute.value || contains(declared->allowedValues.items(), attribute.value) ||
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
    if (const std::string* text = attribute.value.string(); text != nullptr && part.dialect().declaresPorts)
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

/// Without tensors of only zeros or only ones, and without the strings that choose among the modes of an op.
void forEachPrivateValue(const Analysis& part,
                         const std::function<void(const PrivateValue&, GraphId, NodeId, const Attr&)>& visit)
{
    for (const GraphId graph : part.snapshot().graphIds()) {
        const GraphIndex& index = part.graph(graph).index;
        for (const NodeId id : index.ids()) {
            for (const Attribute& attribute : index[id].attrs) {
                if (const std::optional<ValueKind> kind = kindOfAttribute(part, index, id, attribute))
                    visit({*kind, index.graph().name, index[id].name, attribute.name}, graph, id, attribute.value);
            }
        }
    }
}

/// "n3", or "pattern of n3 in n7"
std::string describe(const PrivateValue& value)
{
    const bool isWholeNode = value.attribute == "value" || value.attribute == layer::kBlobs;
    return (isWholeNode ? "" : value.attribute + " of ") + value.node +
           (value.graph.empty() ? "" : " in " + value.graph);
}

/// Puts seeded noise for numbers, and numerals for strings. Leaves in `values` only those that it could replace.
AnalysisPtr withValuesReplaced(const AnalysisPtr& part, std::vector<PrivateValue>& values)
{
    const std::set<PrivateValue> wanted(values.begin(), values.end());
    std::set<PrivateValue> failed;
    Rewriter rewriter(part);
    Noise noise(part->main().index.ids().size() + values.size());
    forEachPrivateValue(*part, [&](const PrivateValue& value, GraphId graph, NodeId id, const Attr& own) {
        if (!wanted.contains(value))
            return;
        const Attr other = value.attribute == layer::kBlobs ? Attr() : noise.instead(own);
        if (other.isSet() && other != own)
            rewriter.graph(graph).setAttr(id, value.attribute, other);
        else
            failed.insert(value);
    });
    std::erase_if(values, [&](const PrivateValue& value) { return failed.contains(value); });
    if (part->dialect().declaresPorts)
        completeLayers(rewriter);
    return std::make_shared<const Analysis>(rewriter.commit(), part->options());
}

class Anonymizer {
public:
    Anonymizer(AnalysisPtr part, const KeepIfFailing& keepIfFailing, const TemporaryFolder& folder)
        : m_part(std::move(part)), m_keepIfFailing(keepIfFailing), m_folder(folder)
    {
    }

    std::vector<std::string> run()
    {
        // First, so that what is kept is listed under the names that the file has.
        std::vector<std::string> lines{replaceNames()};
        std::map<ValueKind, std::vector<PrivateValue>> values;
        std::vector<PrivateValue> blobs;
        forEachPrivateValue(*m_part, [&](const PrivateValue& value, GraphId graph, NodeId id, const Attr&) {
            values[value.kind].push_back(value);
            if (value.attribute == layer::kBlobs && m_part->graph(graph).index.op(id) != "Const")
                blobs.push_back(value);
        });
        if (!blobs.empty() && tries(withNoiseForBlobs(m_part, m_folder)))
            m_replaced.insert(blobs.begin(), blobs.end());
        for (const ValueKind kind : {ValueKind::Weight, ValueKind::Text, ValueKind::Scalar}) {
            m_runsLeft = kMostRuns;
            replace(values[kind]);
        }
        lines.push_back(account(values[ValueKind::Weight], "weights", "noise"));
        lines.push_back(account(values[ValueKind::Scalar], "float scalars", "noise"));
        lines.push_back(account(values[ValueKind::Text], "strings", "numerals"));
        if (const std::vector<std::string> indices = keptAmong(values[ValueKind::Index]); !indices.empty())
            lines.push_back(fmt::format("These constants of a few integers, mostly sizes and axes, are the ORIGINAL "
                                        "ones: {}.",
                                        join(indices)));
        lines.emplace_back("The ops stay, with their shapes, modes and numeric attributes, and so do constants of only "
                           "zeros or only ones.");
        std::erase(lines, "");
        return lines;
    }

private:
    static constexpr int kMostRuns = 24;

    bool tries(const Result<AnalysisPtr>& changed)
    {
        const AnalysisPtr kept = changed ? m_keepIfFailing(*changed) : nullptr;
        m_part = kept ? kept : m_part;
        return kept != nullptr;
    }

    std::string replaceNames()
    {
        if (tries(withoutNotes(m_part, Names::Replace, m_folder)))
            return "The names are neutral, and devices, notes and debug information are gone.";
        if (tries(withoutNotes(m_part, Names::Keep, m_folder)))
            return "The names are the ORIGINAL ones, since the fault does not survive others. Devices, notes and debug "
                   "information are gone.";
        return "The names are the ORIGINAL ones, and so are devices, notes and debug information, since the fault does "
               "not survive without them.";
    }

    /// Halves its way to those that the fault needs.
    void replace(std::vector<PrivateValue> values)
    {
        const AnalysisPtr changed = values.empty() || m_runsLeft-- <= 0 ? nullptr : withValuesReplaced(m_part, values);
        if (!changed || values.empty())
            return;
        if (tries(changed))
            return m_replaced.insert(values.begin(), values.end());
        if (values.size() == 1)
            return;
        const auto middle = values.begin() + (std::ssize(values) / 2);
        replace({values.begin(), middle});
        replace({middle, values.end()});
    }

    std::vector<std::string> keptAmong(const std::vector<PrivateValue>& values) const
    {
        return mapped(filtered(values, [&](const PrivateValue& value) { return !m_replaced.contains(value); }),
                      describe);
    }

    std::string account(const std::vector<PrivateValue>& values, std::string_view what, std::string_view instead) const
    {
        const std::vector<std::string> kept = keptAmong(values);
        if (kept.empty())
            return values.empty() ? "" : fmt::format("The {} are {}.", what, instead);
        return fmt::format("These {} are the ORIGINAL ones, since no part with {} in their place failed: {}.{}", what,
                           instead, join(kept), kept.size() < values.size() ? " The others were replaced." : "");
    }

    AnalysisPtr m_part;
    const KeepIfFailing& m_keepIfFailing;
    const TemporaryFolder& m_folder;
    std::set<PrivateValue> m_replaced;
    int m_runsLeft = 0;
};

} // namespace

std::vector<std::string> anonymize(AnalysisPtr part, const KeepIfFailing& keepIfFailing, const TemporaryFolder& folder)
{
    return Anonymizer(std::move(part), keepIfFailing, folder).run();
}

} // namespace gm
