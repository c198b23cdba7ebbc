#include "tensorflow/meta_graph.h"

#include "base/text.h"
#include "tensorflow/fields.h"
#include "tensorflow/graph_def.h"
#include "tensorflow/node_mentions.h"
#include "tensorflow/op_def_codec.h"
#include "tensorflow/tensor_codec.h"
#include "tensorflow/wire.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

using MetaGraphFields = fields::MetaGraph;

std::string describe(const wire::Field& field)
{
    if (field.number == MetaGraphFields::kSaver)
        return "the saver";
    if (field.number == MetaGraphFields::kAsset)
        return "an asset";
    if (field.number == MetaGraphFields::kObjectGraph)
        return "the object graph";
    const std::string key(wire::findBytes(field.bytes(), fields::Entry::kKey));
    return (field.number == MetaGraphFields::kSignature ? "the signature " : "entries of the collection ") + key;
}

bool isUsedByLoader(const wire::Field& field)
{
    const std::string_view key =
        field.number == MetaGraphFields::kCollection ? wire::findBytes(field.bytes(), fields::Entry::kKey) : "";
    return field.number != MetaGraphFields::kCollection ||
           isOneOf(key, {kMainOpCollection, "legacy_init_op", "table_initializer", "saved_model_assets"});
}

bool describesVariables(const wire::Field& field)
{
    return field.number == MetaGraphFields::kSaver || field.number == MetaGraphFields::kObjectGraph ||
           (field.number == MetaGraphFields::kCollection && !isUsedByLoader(field));
}

void addVariableParts(std::string_view collection, std::vector<Root>& roots)
{
    for (const wire::Field& entry : wire::Fields(wire::findBytes(collection, fields::Collection::kBytes))) {
        const auto nodeIn = [&](int number) { return parseInput(wire::findBytes(entry.bytes(), number)).node; };
        for (const int part :
             {fields::Variable::kInitializer, fields::Variable::kSnapshot, fields::Variable::kInitialValue})
            roots.push_back({Root::Kind::VariablePart, nodeIn(part), nodeIn(fields::Variable::kName)});
    }
}

void addRoots(const wire::Field& field, std::vector<Root>& roots)
{
    using Kind = Root::Kind;
    const auto add = [&](const wire::Field& part, Kind kind, const std::string& owner) {
        rewriteMentions(part,
                        [&](const std::string& name) { return roots.emplace_back(Root{kind, name, owner}).node; });
    };
    const bool hasKey = field.number == MetaGraphFields::kCollection || field.number == MetaGraphFields::kSignature;
    const std::string key(hasKey ? wire::findBytes(field.bytes(), fields::Entry::kKey) : "");
    if (field.number == MetaGraphFields::kSaver) {
        roots.push_back({Kind::Restore, parseInput(wire::findBytes(field.bytes(), fields::Saver::kRestore)).node});
        add(field, Kind::Saver, "");
    } else if (field.number == MetaGraphFields::kObjectGraph) {
        add(field, Kind::ObjectConstant, "");
    } else if (field.number == MetaGraphFields::kAsset || key == "saved_model_assets") {
        add(field, Kind::Asset, "");
    } else if (field.number == MetaGraphFields::kSignature && key != "__saved_model_init_op") {
        // The inputs stand before the outputs only by custom, so each side is read by itself.
        for (const wire::Field& side : wire::Fields(wire::findBytes(field.bytes(), fields::Entry::kValue))) {
            const bool isInput = side.number == fields::Signature::kInputs;
            if (!isInput && side.number != fields::Signature::kOutputs)
                continue;
            for (const std::string& name : nodesInTensorEntry(side.bytes()))
                roots.push_back({isInput ? Kind::Input : Kind::Output, name, key});
        }
    } else if (isUsedByLoader(field)) {
        add(field, Kind::InitOp, key);
    } else if (key == "variables" || key == "local_variables") {
        addVariableParts(wire::findBytes(field.bytes(), fields::Entry::kValue), roots);
    }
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

void writeSignatureTensors(Rope& out, int fieldNumber, const std::vector<SignatureTensor>& tensors)
{
    for (const SignatureTensor& tensor : tensors)
        wire::putMapEntry(out, fieldNumber, tensor.key, encodeTensorInfo(tensor));
}

/// The edited placeholders, by name.
using EditedInputs = std::map<std::string_view, const Node*>;

/// Converters and Serving take an input's shape and dtype from the signature. Nothing if no placeholder has got
/// another.
std::optional<Rope> withPresentInputs(std::string_view entry, const EditedInputs& editedInputs)
{
    const auto editedAttr = [&](const SignatureTensor& input, std::string_view name) {
        const auto edited = editedInputs.find(std::string_view(input.tensor).substr(0, input.tensor.rfind(':')));
        return edited != editedInputs.end() ? edited->second->attrs[name] : Attr();
    };
    const auto editedShapeOf = [&](const SignatureTensor& input) {
        const Attr shape = editedAttr(input, "shape");
        return shape.shape() != nullptr ? *shape.shape() : input.shape;
    };
    // tf.saved_model.load holds the outputs to their recorded sizes, which were those for the former inputs.
    const bool areOutputsStale = std::ranges::any_of(readSignature(entry).inputs, [&](const SignatureTensor& input) {
        return unify(input.shape, editedShapeOf(input)) != editedShapeOf(input);
    });
    bool hasChanged = false;
    Rope definition;
    for (const wire::Field& field : wire::Fields(wire::findBytes(entry, fields::Entry::kValue))) {
        const bool isInput = field.number == fields::Signature::kInputs;
        const bool isStale = areOutputsStale && field.number == fields::Signature::kOutputs;
        SignatureTensor tensor = isInput || isStale ? readSignatureTensor(field.bytes()) : SignatureTensor();
        const Shape shape =
            isStale && tensor.shape.hasRank() ? Shape::ofRank(tensor.shape.rank()) : editedShapeOf(tensor);
        const Attr edited = editedAttr(tensor, "dtype");
        const DType dtype = edited.type() != nullptr ? *edited.type() : tensor.dtype;
        if ((shape == tensor.shape && dtype == tensor.dtype) || tensor.tensor.empty()) {
            definition.append(Bytes(std::string(field.whole)));
            continue;
        }
        hasChanged = true;
        tensor.shape = shape;
        tensor.dtype = dtype;
        writeSignatureTensors(definition, field.number, {tensor});
    }
    Rope out;
    wire::putBytes(out, fields::Entry::kKey, wire::findBytes(entry, fields::Entry::kKey));
    wire::putMessage(out, fields::Entry::kValue, definition);
    return hasChanged ? std::optional(out) : std::nullopt;
}

EditedInputs editedInputsOf(const NodeTable& nodes)
{
    EditedInputs inputs;
    for (const NodeId id : nodes.ids()) {
        if (nodes[id].isEdited && nodes[id].op == "Placeholder")
            inputs.emplace(nodes[id].name, &nodes[id]);
    }
    return inputs;
}

bool describesControlFlow(const wire::Field& field)
{
    return field.number == MetaGraphFields::kCollection &&
           isOneOf(wire::findBytes(field.bytes(), fields::Entry::kKey), {"cond_context", "while_context"});
}

std::map<std::string_view, std::string_view> opsByName(std::string_view metaGraph)
{
    std::map<std::string_view, std::string_view> ops;
    for (const wire::Field& node : wire::Fields(wire::findBytes(metaGraph, MetaGraphFields::kGraph))) {
        if (node.number == fields::GraphDef::kNode)
            ops.emplace(wire::findBytes(node.bytes(), fields::NodeDef::kName),
                        wire::findBytes(node.bytes(), fields::NodeDef::kOp));
    }
    return ops;
}

} // namespace

std::vector<std::string> decodeTags(std::string_view metaGraph)
{
    std::vector<std::string> tags;
    for (const wire::Field& field : wire::Fields(wire::findBytes(metaGraph, MetaGraphFields::kInfo))) {
        if (field.number == fields::MetaInfo::kTags)
            tags.push_back(field.string());
    }
    return tags;
}

Metadata decodeMetadata(const Bytes& metaGraph)
{
    const std::string_view info = wire::findBytes(metaGraph.view(), MetaGraphFields::kInfo);
    Metadata metadata{.tags = decodeTags(metaGraph.view()),
                      .writerVersion = std::string(wire::findBytes(info, fields::MetaInfo::kWriterVersion))};
    for (const wire::Field& op : wire::Fields(wire::findBytes(info, fields::MetaInfo::kOps)))
        metadata.writerOps.push_back(decodeOpDef(metaGraph.share(op.bytes())));

    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        metadata.hasObjectGraph |= field.number == MetaGraphFields::kObjectGraph;
        if (field.number == MetaGraphFields::kSignature)
            metadata.signatures.push_back(readSignature(field.bytes()));
        if (mentionsNodes(field))
            addRoots(field, metadata.roots);
    }
    std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
    return metadata;
}

Rope encodeMetaGraph(const Bytes& original, const Snapshot& snapshot, std::vector<std::string>& dropped)
{
    if (!snapshot.isEdited())
        return Rope(original);
    std::map<std::string_view, std::string_view> present;
    for (const NodeId id : snapshot.main().nodes.ids())
        present.emplace(snapshot.main().nodes[id].name, snapshot.main().nodes[id].op);
    const std::map<std::string_view, std::string_view> opsInFile = opsByName(original.view());
    const EditedInputs editedInputs = editedInputsOf(snapshot.main().nodes);

    Rope out;
    for (const wire::Field& field : wire::Fields(original.view())) {
        if (field.number == MetaGraphFields::kGraph) {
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
            // A loader looks up every output that a context lists, and another op may have fewer.
            const bool isThere =
                present.contains(name) && (!describesControlFlow(field) || !opsInFile.contains(nameInFile) ||
                                           opsInFile.at(nameInFile) == present.at(name));
            isCut |= !isThere;
            return isThere ? std::optional(name) : std::nullopt;
        };
        const std::optional<Rope> rewritten = mentionsNodes(field) ? rewriteMentions(field, rename) : std::nullopt;
        const std::optional<Rope> reshaped = field.number == MetaGraphFields::kSignature && rewritten
                                                 ? withPresentInputs(rewritten->flatten(), editedInputs)
                                                 : std::nullopt;
        if (reshaped)
            wire::putMessage(out, field.number, *reshaped);
        else if (!isRenamed && !isCut)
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
    wire::putBytes(tags, fields::MetaInfo::kTags, kServingTag);
    return tags;
}

Rope encodeTensorInfo(const SignatureTensor& tensor)
{
    Rope info;
    wire::putBytes(info, fields::TensorInfo::kName, tensor.tensor);
    wire::putInt(info, fields::TensorInfo::kDType, static_cast<int>(tensor.dtype));
    wire::putMessage(info, fields::TensorInfo::kShape, encodeShape(tensor.shape));
    return info;
}

Rope encodeSignature(const ServingSignature& signature)
{
    Rope definition;
    writeSignatureTensors(definition, fields::Signature::kInputs, signature.inputs);
    writeSignatureTensors(definition, fields::Signature::kOutputs, signature.outputs);
    wire::putBytes(definition, fields::Signature::kMethod, "tensorflow/serving/predict");
    Rope out;
    wire::putMapEntry(out, MetaGraphFields::kSignature, signature.name, definition);
    return out;
}

} // namespace gm
