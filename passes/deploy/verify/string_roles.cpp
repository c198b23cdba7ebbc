#include "deploy/verify/string_roles.h"

#include "deploy/verify/influences.h"

namespace gm {
namespace {

using StringKind = StringRole::Kind;

StringKind kindReadBy(std::string_view op)
{
    if (op == "DecodeWav")
        return StringKind::Recording;
    if (isOneOf(op, {"DecodeJpeg", "DecodePng", "DecodeImage"}))
        return StringKind::Image;
    if (isOneOf(op, {"ParseExample", "ParseExampleV2", "ParseSingleExample"}))
        return StringKind::Example;
    if (op == "StringToNumber")
        return StringKind::Number;
    return op.starts_with("StringToHashBucket") || op.starts_with("LookupTableFind") || op.starts_with("SparseCross") ||
                   op.starts_with("UnicodeDecode")
               ? StringKind::Word
               : StringKind::Unknown;
}

std::vector<std::string_view> vocabularyOf(const GraphAnalysis& main)
{
    std::vector<std::string_view> words;
    for (const Tensor* keys : keysOfTables(main))
        words.insert(words.end(), keys->strings.begin(), keys->strings.end());
    return words;
}

/// In the order of the outputs: sparse, dense, ragged. Nothing if one is computed.
std::optional<std::vector<std::string>> keysParsedBy(const GraphAnalysis& graph, NodeId id)
{
    std::vector<std::string> keys;
    if (graph.index.op(id) == "ParseSingleExample") {
        for (const char* name : {"sparse_keys", "dense_keys"}) {
            for (const Attr& key : graph.index.attr(id, name).items())
                keys.push_back(valueOr(key.string()));
        }
        return keys;
    }
    const auto defaults = std::ssize(graph.index.attr(id, "Tdense").items());
    for (int slot = 2; slot < std::ssize(graph.index.inputs(id)) - defaults; ++slot) {
        const Tensor* known = graph.inputFacts(id, slot).constant;
        if (known == nullptr)
            return std::nullopt;
        append(keys, known->strings);
    }
    return keys;
}

/// `onParser` gets each op that takes them as tf.Examples.
StringRole plainRoleOf(const ValueFlow& flow, GraphPort input,
                       const std::function<void(const GraphAnalysis&, NodeId)>& onParser)
{
    StringRole role;
    bool isSplit = false;
    bool isLookedUp = false;
    flow.spread({input}, [&](const GraphAnalysis& graph, NodeId id, int slot) {
        if (slot < 0)
            return false;
        const std::string& op = graph.index.op(id);
        const StringKind kind =
            graph.inputFacts(id, slot).dtype == DType::String ? kindReadBy(op) : StringKind::Unknown;
        role.kind = std::max(role.kind, kind);
        isSplit = isSplit || op.starts_with("StringSplit");
        isLookedUp = isLookedUp || (kind == StringKind::Word && op.starts_with("LookupTableFind"));
        if (kind == StringKind::Example)
            onParser(graph, id);
        const bool givesStrings = contains(graph.index.outputTypes(id), DType::String);
        return kind == StringKind::Unknown && (givesStrings || movesElements(graph.index, id, slot));
    });
    if (role.kind != StringKind::Word)
        return role;
    role.vocabulary = vocabularyOf(flow.model().main());
    role.kind = isSplit ? StringKind::Sentence : StringKind::Word;
    return isLookedUp && role.vocabulary.empty() ? StringRole() : role;
}

std::vector<StringRole::Feature> featuresOf(const ValueFlow& flow, const GraphAnalysis& graph, NodeId id)
{
    const auto sparse = std::ssize(graph.index.attr(id, "sparse_types").items());
    const auto shapes = graph.index.attr(id, "dense_shapes").items();
    const std::vector<std::string> keys = keysParsedBy(graph, id).value_or(std::vector<std::string>());
    std::vector<StringRole::Feature> features;
    for (Dim nth = 0; nth < std::ssize(keys); ++nth) {
        // Sparse values lie between their indices and their shapes.
        const GraphPort values{graph.id, {id, static_cast<int>(nth + (nth < sparse ? sparse : 2 * sparse))}};
        if (values.port.index >= std::ssize(graph.index.outputTypes(id)))
            break;
        StringRole::Feature& feature =
            features.emplace_back(StringRole::Feature{keys[nth], graph.facts(values.port).dtype});
        if (const Shape* shape =
                nth >= sparse && nth - sparse < std::ssize(shapes) ? shapes[nth - sparse].shape() : nullptr)
            feature.count = shape->elementCount();
        if (feature.dtype == DType::String)
            feature.strings =
                std::make_shared<StringRole>(plainRoleOf(flow, values, [](const GraphAnalysis&, NodeId) {}));
        else
            feature.numbers = roleOfInput(flow, values);
    }
    return features;
}

} // namespace

StringRole roleOfStrings(const ValueFlow& flow, GraphPort input)
{
    std::vector<StringRole::Feature> features;
    StringRole role = plainRoleOf(
        flow, input, [&](const GraphAnalysis& graph, NodeId id) { append(features, featuresOf(flow, graph, id)); });
    role.features = std::move(features);
    return role.kind == StringKind::Example && role.features.empty() ? StringRole() : role;
}

} // namespace gm
