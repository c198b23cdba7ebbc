#include "tensorflow/meta_graph.h"

#include "base/containers.h"

namespace gm {
namespace {

using MetaGraphFields = fields::MetaGraph;

/// Where a message holds names of nodes or tensors.
struct NameFields {
    std::vector<int> names;
    std::vector<std::pair<int, const NameFields*>> nested;
    /// Its fields are separate entries: one that names a removed node goes, and the others stay.
    bool isList = false;
};

struct NameSchema {
    NameFields firstThree{{1, 2, 3}};
    NameFields composite{{}, {{2, &tensorInfo}}};
    NameFields tensorInfo{{1}, {{4, &firstThree}, {5, &composite}}};
    NameFields tensorInfoEntry{{}, {{2, &tensorInfo}}};
    NameFields signature{{}, {{1, &tensorInfoEntry}, {2, &tensorInfoEntry}}};
    NameFields signatureEntry{{}, {{2, &signature}}};
    NameFields asset{{}, {{1, &tensorInfo}}};
    NameFields packedAsset{{}, {{2, &asset}}};
    NameFields variable{{1, 2, 3, 6}};
    NameFields queueRunner{{1, 2, 3, 4}};
    NameFields namePair{{1, 2}};
    NameFields contextValues{{1}, {{2, &namePair}}, true};
    NameFields nestedContext{{}, {{1, &condContext}, {2, &whileContext}}};
    NameFields condContext{{2, 3}, {{5, &contextValues}, {6, &nestedContext}}};
    NameFields whileContext{{5, 6, 7, 8, 10, 11}, {{9, &contextValues}, {12, &nestedContext}}};
    NameFields nodeList{{1}, {}, true};
    NameFields constant{{1}};
    NameFields object{{}, {{9, &constant}}};
    NameFields objectGraph{{}, {{1, &object}}};

    /// The message that a collection of that name holds, where it is one of TensorFlow's own.
    const NameFields* itemsOf(std::string_view collection) const
    {
        const std::map<std::string_view, const NameFields*> known{
            {"global_step", &variable},      {"cond_context", &condContext}, {"while_context", &whileContext},
            {"queue_runners", &queueRunner}, {"savers", &firstThree},        {"saved_model_assets", &packedAsset}};
        return collection.ends_with("variables") ? &variable : valueOr(findIn(known, collection));
    }
};

std::optional<Rope> rewriteNames(std::string_view message, const NameFields& layout, const Renamer& rename,
                                 int depth = 0)
{
    constexpr int kDeepestMention = 100;
    if (depth > kDeepestMention)
        throw wire::PastLimit("collections are nested more than 100 deep", message.data());
    Rope out;
    for (const wire::Field& field : wire::Fields(message)) {
        const auto nested = std::ranges::find(layout.nested, field.number, &std::pair<int, const NameFields*>::first);
        std::optional<Rope> payload;
        if (nested != layout.nested.end()) {
            payload = rewriteNames(field.bytes(), *nested->second, rename, depth + 1);
        } else if (!contains(layout.names, field.number) || field.payload.empty()) {
            out.append(field.whole);
            continue;
        } else if (const std::string node = parseInput(field.bytes()).node; const auto name = rename(node)) {
            std::string text = field.string();
            payload.emplace().append(text.replace(text.find(node), node.size(), *name));
        }
        if (payload)
            wire::putMessage(out, field.number, *payload);
        else if (!layout.isList)
            return std::nullopt;
    }
    // A loader that finds a collection of init ops insists on one.
    if (out.size() == 0 && !message.empty())
        return std::nullopt;
    return out;
}

} // namespace

std::optional<Rope> rewriteMentions(const wire::Field& field, const Renamer& rename)
{
    static const NameSchema schema;
    if (field.number == MetaGraphFields::kSaver)
        return rewriteNames(field.bytes(), schema.firstThree, rename);
    if (field.number == MetaGraphFields::kSignature)
        return rewriteNames(field.bytes(), schema.signatureEntry, rename);
    if (field.number == MetaGraphFields::kAsset)
        return rewriteNames(field.bytes(), schema.asset, rename);
    if (field.number == MetaGraphFields::kObjectGraph)
        return rewriteNames(field.bytes(), schema.objectGraph, rename);

    const NameFields* items = schema.itemsOf(field.key());
    const NameFields itemList{{}, {{1, items}}, true};
    NameFields collection{{}, {{1, &schema.nodeList}}};
    if (items != nullptr)
        collection.nested.emplace_back(
            items == &schema.packedAsset ? fields::Collection::kAnyList : fields::Collection::kBytes, &itemList);
    return rewriteNames(field.bytes(), {{}, {{fields::Entry::kValue, &collection}}}, rename);
}

std::vector<std::string> nodesInTensorEntry(std::string_view entry)
{
    static const NameSchema schema;
    std::vector<std::string> names;
    rewriteNames(entry, schema.tensorInfoEntry, [&](const std::string& name) { return names.emplace_back(name); });
    return names;
}

bool mentionsNodes(const wire::Field& field)
{
    return field.number >= MetaGraphFields::kSaver && field.number <= MetaGraphFields::kObjectGraph;
}

} // namespace gm
