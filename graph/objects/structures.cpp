#include "objects/object_graph.h"

#include <algorithm>
#include <functional>

namespace gm {
namespace {

// clang-format off
struct Structure { static constexpr int kSpec = 33, kComposite = 34, kBoundedSpec = 35, kList = 51, kTuple = 52, kDict = 53, kNamedTuple = 54, kItem = 1, kPair = 2; };
struct Spec { static constexpr int kName = 1, kShape = 2, kDType = 3; };
// clang-format on

/// Is given each field that describes a tensor, and returns its new payload.
using SpecRewriter = std::function<Rope(const wire::Field&)>;

Rope rewriteSpecs(std::string_view structure, const SpecRewriter& rewrite, int depth);

Rope rewriteItems(const wire::Field& container, const SpecRewriter& rewrite, int depth)
{
    std::vector<wire::Field> items;
    for (const wire::Field& item : wire::Fields(container))
        items.push_back(item);
    // tf.nest flattens a dict in the order of its keys.
    if (container.number == Structure::kDict)
        std::ranges::stable_sort(items, {}, &wire::Field::key);
    Rope out;
    for (const wire::Field& item : items) {
        if (container.number == Structure::kList || container.number == Structure::kTuple)
            wire::putMessage(out, item.number, rewriteSpecs(item.bytes(), rewrite, depth + 1));
        else if (container.number == Structure::kDict || item.number == Structure::kPair)
            wire::putMapEntry(out, item.number, item.key(), rewriteSpecs(item.value(), rewrite, depth + 1));
        else
            out.append(item.whole);
    }
    return out;
}

Rope rewriteSpecs(std::string_view structure, const SpecRewriter& rewrite, int depth)
{
    constexpr int kDeepestStructure = 100;
    if (depth > kDeepestStructure)
        throw wire::PastLimit("the arguments of a function are nested more than 100 deep", structure.data());
    Rope out;
    for (const wire::Field& field : wire::Fields(structure)) {
        if (field.number >= Structure::kSpec && field.number <= Structure::kBoundedSpec)
            wire::putMessage(out, field.number, rewrite(field));
        else if (field.number >= Structure::kList && field.number <= Structure::kNamedTuple)
            wire::putMessage(out, field.number, rewriteItems(field, rewrite, depth));
        else
            out.append(field.whole);
    }
    return out;
}

Rope encodeSpec(std::string_view name, const SignatureTensor& tensor)
{
    return wire::message(
        {{Spec::kName, name}, {Spec::kShape, encodeShape(tensor.shape)}, {Spec::kDType, baseType(tensor.dtype)}});
}

} // namespace

std::optional<std::vector<SignatureTensor>> specsIn(std::string_view structure)
{
    std::vector<SignatureTensor> specs;
    bool isPlain = true;
    const auto collect = [&](const wire::Field& field) {
        isPlain &= field.number == Structure::kSpec;
        if (isPlain)
            specs.push_back({.dtype = static_cast<DType>(wire::findInt(field.bytes(), Spec::kDType)),
                             .shape = decodeShape(wire::findBytes(field.bytes(), Spec::kShape))});
        return Rope();
    };
    rewriteSpecs(structure, collect, 0);
    return isPlain ? std::optional(specs) : std::nullopt;
}

Rope withSpecs(std::string_view structure, std::span<const SignatureTensor> specs)
{
    std::size_t next = 0;
    const auto replace = [&](const wire::Field& field) {
        return encodeSpec(wire::findBytes(field.bytes(), Spec::kName), specs[next++]);
    };
    return rewriteSpecs(structure, replace, 0);
}

Rope dictOfSpecs(std::span<const SignatureTensor> specs)
{
    Rope entries;
    for (const SignatureTensor& spec : specs)
        wire::putMapEntry(entries, Structure::kItem, spec.key,
                          wire::message({{Structure::kSpec, encodeSpec(spec.key, spec)}}));
    return wire::message({{Structure::kDict, entries}});
}

Rope keywordArguments(std::span<const SignatureTensor> specs)
{
    const Rope positional = wire::message({{Structure::kTuple, Rope()}});
    const Rope pair = wire::message({{Structure::kItem, positional}, {Structure::kItem, dictOfSpecs(specs)}});
    return wire::message({{Structure::kTuple, pair}});
}

} // namespace gm
