#include "tensorflow/meta_graph.h"

#include "base/containers.h"
#include "base/text.h"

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
    const std::string key(field.key());
    return (field.number == MetaGraphFields::kSignature ? "the signature " : "entries of the collection ") + key;
}

bool isUsedByLoader(const wire::Field& field)
{
    return field.number != MetaGraphFields::kCollection ||
           isOneOf(field.key(), {kMainOpCollection, "legacy_init_op", "table_initializer", "saved_model_assets"});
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
    const std::string key(hasKey ? field.key() : "");
    if (field.number == MetaGraphFields::kSaver) {
        roots.push_back({Kind::Restore, parseInput(wire::findBytes(field.bytes(), fields::Saver::kRestore)).node});
        add(field, Kind::Saver, "");
    } else if (field.number == MetaGraphFields::kObjectGraph) {
        add(field, Kind::ObjectConstant, "");
    } else if (field.number == MetaGraphFields::kAsset || key == "saved_model_assets") {
        add(field, Kind::Asset, "");
    } else if (field.number == MetaGraphFields::kSignature && key != "__saved_model_init_op") {
        // The inputs stand before the outputs only by custom, so each side is read by itself.
        for (const wire::Field& side : wire::Fields(field.value())) {
            const bool isInput = side.number == fields::Signature::kInputs;
            if (!isInput && side.number != fields::Signature::kOutputs)
                continue;
            for (const std::string& name : nodesInTensorEntry(side.bytes()))
                roots.push_back({isInput ? Kind::Input : Kind::Output, name, key});
        }
    } else if (isUsedByLoader(field)) {
        add(field, Kind::InitOp, key);
    } else if (key == "variables" || key == "local_variables") {
        addVariableParts(field.value(), roots);
    }
}

SignatureTensor readSignatureTensor(const wire::Field& entry)
{
    const std::string_view info = entry.value();
    SignatureTensor tensor{.key = std::string(entry.key()),
                           .tensor = wire::findString(info, fields::TensorInfo::kName),
                           .dtype = static_cast<DType>(wire::findInt(info, fields::TensorInfo::kDType))};
    // An empty shape is a scalar's, and a missing one is unknown.
    for (const wire::Field& shape : wire::findAll(info, fields::TensorInfo::kShape))
        tensor.shape = decodeShape(shape.bytes());
    return tensor;
}

ServingSignature readSignature(const wire::Field& entry)
{
    const auto tensorsOf = [&](int side) {
        std::vector tensors = mapped(wire::findAll(entry.value(), side), readSignatureTensor);
        std::ranges::sort(tensors, {}, &SignatureTensor::key);
        return tensors;
    };
    return {std::string(entry.key()), tensorsOf(fields::Signature::kInputs), tensorsOf(fields::Signature::kOutputs)};
}

bool describesControlFlow(const wire::Field& field)
{
    return field.number == MetaGraphFields::kCollection && isOneOf(field.key(), {"cond_context", "while_context"});
}

} // namespace

std::vector<std::string> decodeTags(std::string_view metaGraph)
{
    return mapped(wire::findAll(wire::findBytes(metaGraph, MetaGraphFields::kInfo), fields::MetaInfo::kTags),
                  &wire::Field::string);
}

Metadata decodeMetadata(const Bytes& metaGraph)
{
    const std::string_view info = wire::findBytes(metaGraph.view(), MetaGraphFields::kInfo);
    Metadata metadata{.tags = decodeTags(metaGraph.view()),
                      .writerVersion = wire::findString(info, fields::MetaInfo::kWriterVersion)};
    for (const wire::Field& op : wire::Fields(wire::findBytes(info, fields::MetaInfo::kOps)))
        metadata.writerOps.push_back(decodeOpDef(metaGraph.share(op.bytes())));

    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        metadata.hasObjectGraph |= field.number == MetaGraphFields::kObjectGraph;
        if (field.number == MetaGraphFields::kSignature)
            metadata.signatures.push_back(readSignature(field));
        if (mentionsNodes(field))
            addRoots(field, metadata.roots);
    }
    std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
    return metadata;
}

Snapshot decodeMetaGraph(const Bytes& metaGraph, std::vector<std::vector<std::string>> otherTagSets)
{
    Snapshot snapshot = decodeGraphDef(metaGraph.share(wire::findBytes(metaGraph.view(), MetaGraphFields::kGraph)));
    Metadata metadata = decodeMetadata(metaGraph);
    metadata.otherTagSets = std::move(otherTagSets);
    snapshot.metadata = std::make_shared<const Metadata>(std::move(metadata));
    return snapshot;
}

Rope encodeMetaGraph(const Bytes& original, const Snapshot& snapshot, std::vector<std::string>& dropped)
{
    if (!snapshot.isEdited())
        return Rope(original);
    std::map<std::string_view, std::string_view> present;
    for (const NodeId id : snapshot.main().nodes.ids())
        present.emplace(snapshot.main().nodes[id].name, snapshot.main().nodes[id].op);
    std::map<std::string_view, std::string_view> opsInFile;
    for (const wire::Field& node :
         wire::findAll(wire::findBytes(original.view(), MetaGraphFields::kGraph), fields::GraphDef::kNode))
        opsInFile.emplace(wire::findBytes(node.bytes(), fields::NodeDef::kName),
                          wire::findBytes(node.bytes(), fields::NodeDef::kOp));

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
        if (!isRenamed && !isCut)
            out.append(original.share(field.whole));
        else if (rewritten)
            wire::putMessage(out, field.number, *rewritten);
        if (isCut)
            dropped.push_back(describe(field));
    }
    return out;
}

Rope encodeTensorInfo(const SignatureTensor& tensor)
{
    return wire::message({{fields::TensorInfo::kName, tensor.tensor},
                          {fields::TensorInfo::kDType, tensor.dtype},
                          {fields::TensorInfo::kShape, encodeShape(tensor.shape)}});
}

Rope encodeSignature(const ServingSignature& signature)
{
    Rope definition;
    for (const SignatureTensor& input : signature.inputs)
        wire::putMapEntry(definition, fields::Signature::kInputs, input.key, encodeTensorInfo(input));
    for (const SignatureTensor& output : signature.outputs)
        wire::putMapEntry(definition, fields::Signature::kOutputs, output.key, encodeTensorInfo(output));
    wire::putBytes(definition, fields::Signature::kMethod, "tensorflow/serving/predict");
    Rope out;
    wire::putMapEntry(out, MetaGraphFields::kSignature, signature.name, definition);
    return out;
}

} // namespace gm
