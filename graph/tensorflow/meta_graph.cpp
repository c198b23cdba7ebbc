#include "tensorflow/meta_graph.h"

#include "base/text.h"
#include "tensorflow/fields.h"
#include "tensorflow/graph_def.h"
#include "tensorflow/op_def_codec.h"
#include "tensorflow/tensor_codec.h"
#include "tensorflow/wire.h"

#include <algorithm>
#include <functional>
#include <set>

namespace gm {
namespace {

using Numbers = fields::MetaGraph;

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

    /// The message that a collection of that name holds, where it is one of TensorFlow's own.
    const NameFields* itemsOf(std::string_view collection) const
    {
        if (collection.ends_with("variables") || collection == "global_step")
            return &variable;
        if (collection == "cond_context")
            return &condContext;
        if (collection == "while_context")
            return &whileContext;
        if (collection == "queue_runners")
            return &queueRunner;
        if (collection == "savers")
            return &firstThree;
        return collection == "saved_model_assets" ? &packedAsset : nullptr;
    }
};

/// Gives the name to write in place of a node's, or nothing if the node is gone.
using Renamer = std::function<std::optional<std::string>(const std::string&)>;

std::optional<Rope> rewriteNames(std::string_view message, const NameFields& layout, const Renamer& rename,
                                 int depth = 0)
{
    constexpr int kDeepestNesting = 100;
    if (depth > kDeepestNesting)
        throw wire::PastLimit("collections are nested more than 100 deep", message.data());
    Rope out;
    for (const wire::Field& field : wire::Fields(message)) {
        const auto nested = std::ranges::find(layout.nested, field.number, &std::pair<int, const NameFields*>::first);
        std::optional<Rope> payload;
        if (nested != layout.nested.end()) {
            payload = rewriteNames(field.bytes(), *nested->second, rename, depth + 1);
        } else if (std::ranges::count(layout.names, field.number) == 0 || field.payload.empty()) {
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

/// Rewrites one top-level field of a MetaGraph; nothing if all of it has to go.
std::optional<Rope> rewriteField(const wire::Field& field, const Renamer& rename)
{
    static const NameSchema schema;
    if (field.number == Numbers::kSaver)
        return rewriteNames(field.bytes(), schema.firstThree, rename);
    if (field.number == Numbers::kSignature)
        return rewriteNames(field.bytes(), schema.signatureEntry, rename);
    if (field.number == Numbers::kAsset)
        return rewriteNames(field.bytes(), schema.asset, rename);

    const NameFields* items = schema.itemsOf(wire::findBytes(field.bytes(), fields::Entry::kKey));
    const NameFields itemList{{}, {{1, items}}, true};
    NameFields collection{{}, {{1, &schema.nodeList}}};
    if (items != nullptr)
        collection.nested.emplace_back(items == &schema.packedAsset ? 5 : 2, &itemList);
    return rewriteNames(field.bytes(), {{}, {{fields::Entry::kValue, &collection}}}, rename);
}

bool namesNodes(const wire::Field& field)
{
    return field.number >= Numbers::kSaver && field.number <= Numbers::kAsset;
}

std::string describe(const wire::Field& field)
{
    if (field.number == Numbers::kSaver)
        return "the saver";
    if (field.number == Numbers::kAsset)
        return "an asset";
    const std::string key(wire::findBytes(field.bytes(), fields::Entry::kKey));
    return (field.number == Numbers::kSignature ? "the signature " : "entries of the collection ") + key;
}

bool isUsedByLoader(const wire::Field& field)
{
    const std::string_view key =
        field.number == Numbers::kCollection ? wire::findBytes(field.bytes(), fields::Entry::kKey) : "";
    return field.number != Numbers::kCollection ||
           isOneOf(key, {"saved_model_main_op", "legacy_init_op", "table_initializer", "saved_model_assets"});
}

bool describesVariables(const wire::Field& field)
{
    return field.number == Numbers::kSaver || field.number == Numbers::kObjectGraph ||
           (field.number == Numbers::kCollection && !isUsedByLoader(field));
}

SignatureTensor readSignatureTensor(std::string_view entry)
{
    SignatureTensor tensor{.key = std::string(wire::findBytes(entry, fields::Entry::kKey))};
    for (const wire::Field& field : wire::Fields(wire::findBytes(entry, fields::Entry::kValue))) {
        if (field.number == fields::TensorInfo::kName)
            tensor.tensor = field.bytes();
        else if (field.number == fields::TensorInfo::kDType)
            tensor.dtype = static_cast<DType>(field.int32());
        else if (field.number == fields::TensorInfo::kShape)
            tensor.shape = decodeShape(field.bytes());
    }
    return tensor;
}

ServingSignature readSignature(std::string_view entry)
{
    ServingSignature signature{.name = std::string(wire::findBytes(entry, fields::Entry::kKey))};
    for (const wire::Field& field : wire::Fields(wire::findBytes(entry, fields::Entry::kValue))) {
        if (field.number == fields::Signature::kInputs)
            signature.inputs.push_back(readSignatureTensor(field.bytes()));
        else if (field.number == fields::Signature::kOutputs)
            signature.outputs.push_back(readSignatureTensor(field.bytes()));
    }
    std::ranges::sort(signature.inputs, {}, &SignatureTensor::key);
    std::ranges::sort(signature.outputs, {}, &SignatureTensor::key);
    return signature;
}

Rope mapEntry(std::string_view key, const Rope& value)
{
    Rope entry;
    wire::putBytes(entry, fields::Entry::kKey, key);
    wire::putMessage(entry, fields::Entry::kValue, value);
    return entry;
}

void writeSignatureTensors(Rope& out, int fieldNumber, const std::vector<SignatureTensor>& tensors)
{
    for (const SignatureTensor& tensor : tensors) {
        Rope info;
        wire::putBytes(info, fields::TensorInfo::kName, tensor.tensor);
        wire::putInt(info, fields::TensorInfo::kDType, static_cast<int>(tensor.dtype));
        wire::putMessage(info, fields::TensorInfo::kShape, encodeShape(tensor.shape));
        wire::putMessage(out, fieldNumber, mapEntry(tensor.key, info));
    }
}

} // namespace

std::vector<std::string> decodeTags(std::string_view metaGraph)
{
    std::vector<std::string> tags;
    for (const wire::Field& field : wire::Fields(wire::findBytes(metaGraph, Numbers::kInfo))) {
        if (field.number == fields::MetaInfo::kTags)
            tags.push_back(field.string());
    }
    return tags;
}

Metadata decodeMetadata(const Bytes& metaGraph)
{
    const std::string_view info = wire::findBytes(metaGraph.view(), Numbers::kInfo);
    Metadata metadata{.tags = decodeTags(metaGraph.view()),
                      .writerVersion = std::string(wire::findBytes(info, fields::MetaInfo::kWriterVersion))};
    for (const wire::Field& op : wire::Fields(wire::findBytes(info, fields::MetaInfo::kOps)))
        metadata.writerOps.push_back(decodeOpDef(metaGraph.share(op.bytes())));

    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        metadata.hasObjectGraph |= field.number == Numbers::kObjectGraph;
        if (field.number == Numbers::kSignature)
            metadata.signatures.push_back(readSignature(field.bytes()));
        if (!namesNodes(field) || !isUsedByLoader(field))
            continue;
        rewriteField(field, [&](const std::string& name) {
            metadata.loaderNodes.push_back(name);
            return name;
        });
    }
    std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
    return metadata;
}

Rope encodeMetaGraph(const Bytes& original, const Snapshot& snapshot, std::vector<std::string>& dropped)
{
    if (!snapshot.isEdited())
        return Rope(original);
    std::set<std::string_view> present;
    for (const NodeId id : snapshot.main().nodes.ids())
        present.insert(snapshot.main().nodes[id].name);

    Rope out;
    for (const wire::Field& field : wire::Fields(original.view())) {
        if (field.number == Numbers::kGraph) {
            wire::putMessage(out, field.number, encodeGraphDef(snapshot));
            continue;
        }
        // The saver and the collections of variables that are gone would clash with those of new ones.
        if (snapshot.variables.areFrozen && describesVariables(field))
            continue;
        bool isRenamed = false;
        bool isCut = false;
        const Renamer rename = [&](const std::string& nameInFile) {
            const std::string name = snapshot.presentName(nameInFile);
            isRenamed |= name != nameInFile;
            isCut |= !present.contains(name);
            return present.contains(name) ? std::optional(name) : std::nullopt;
        };
        const std::optional<Rope> rewritten = namesNodes(field) ? rewriteField(field, rename) : std::nullopt;
        if (!isRenamed && !isCut)
            out.append(original.share(field.whole));
        else if (rewritten)
            wire::putMessage(out, field.number, *rewritten);
        if (isCut)
            dropped.push_back(describe(field));
    }
    return out;
}

Rope servingTag()
{
    Rope tags;
    wire::putBytes(tags, fields::MetaInfo::kTags, "serve");
    return tags;
}

Rope encodeSignature(const ServingSignature& signature)
{
    Rope definition;
    writeSignatureTensors(definition, fields::Signature::kInputs, signature.inputs);
    writeSignatureTensors(definition, fields::Signature::kOutputs, signature.outputs);
    wire::putBytes(definition, fields::Signature::kMethod, "tensorflow/serving/predict");
    Rope out;
    wire::putMessage(out, Numbers::kSignature, mapEntry(signature.name, definition));
    return out;
}

} // namespace gm
