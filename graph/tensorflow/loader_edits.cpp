// Writes into a MetaGraph what edits have changed for its loader: tags, signatures, the main op and the saver.

#include "tensorflow/meta_graph.h"

#include <algorithm>

namespace gm {
namespace {

using MetaGraphFields = fields::MetaGraph;

bool isUntouched(const Metadata& edited, std::string_view name)
{
    return std::ranges::any_of(edited.signatures,
                               [&](const ServingSignature& each) { return each.name == name && !each.copyOf; });
}

/// The entries that still name the same dense tensor keep their bytes, as do sparse ones.
void putEntries(Rope& out, const Bytes& definition, int side, const std::vector<SignatureTensor>& entries)
{
    std::map<std::string_view, std::string_view> inFile;
    for (const wire::Field& field : wire::findAll(definition.view(), side))
        inFile[field.key()] = field.value();
    for (const SignatureTensor& entry : entries) {
        const std::string_view info = inFile[entry.keyInFile ? *entry.keyInFile : entry.key];
        const bool isSame = wire::findBytes(info, fields::TensorInfo::kName) == entry.tensor &&
                            wire::findInt(info, fields::TensorInfo::kDType) == static_cast<int>(entry.dtype) &&
                            decodeShape(wire::findBytes(info, fields::TensorInfo::kShape)) == entry.shape;
        wire::putMapEntry(out, side, entry.key,
                          isSame || entry.tensor.empty() ? Rope(definition.share(info)) : encodeTensorInfo(entry));
    }
}

Rope withPresentEntries(const Bytes& definition, const ServingSignature& signature)
{
    Rope out;
    putEntries(out, definition, fields::Signature::kInputs, signature.inputs);
    putEntries(out, definition, fields::Signature::kOutputs, signature.outputs);
    for (const wire::Field& field : wire::Fields(definition.view())) {
        if (field.number == fields::Signature::kDefaults) {
            const auto input = std::ranges::find(signature.inputs, field.key(), [](const SignatureTensor& entry) {
                return entry.keyInFile.value_or(entry.key);
            });
            if (input != signature.inputs.end())
                wire::putMapEntry(out, field.number, input->key, Rope(definition.share(field.value())));
        } else if (field.number > fields::Signature::kOutputs) {
            out.append(field.whole);
        }
    }
    return out;
}

/// A copy keeps what is not read of a signature: its method, and sparse tensors.
void putSignature(Rope& out, const Bytes& metaGraph, const ServingSignature& signature)
{
    for (const wire::Field& field : wire::findAll(metaGraph.view(), MetaGraphFields::kSignature)) {
        if (signature.copyOf == field.key())
            return wire::putMapEntry(out, field.number, signature.name,
                                     withPresentEntries(metaGraph.share(field.value()), signature));
    }
    out.append(encodeSignature(signature));
}

void putMainOp(Rope& out, const std::string& node)
{
    wire::putMapEntry(
        out, MetaGraphFields::kCollection, kMainOpCollection,
        wire::message({{fields::Collection::kNodes, wire::message({{fields::Collection::kItem, node}})}}));
}

} // namespace

Bytes withLoaderEdits(const Bytes& metaGraph, const Metadata& edited)
{
    Rope info =
        wire::withoutFields(wire::findBytes(metaGraph.view(), MetaGraphFields::kInfo), {fields::MetaInfo::kTags});
    for (const std::string& tag : edited.tags)
        wire::putBytes(info, fields::MetaInfo::kTags, tag);
    Rope out = wire::message({{MetaGraphFields::kInfo, info}});
    if (metaGraph.empty())
        wire::putMessage(out, MetaGraphFields::kGraph, {});
    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        const bool isWrittenAnew = field.number == MetaGraphFields::kInfo ||
                                   (field.number == MetaGraphFields::kSignature && !isUntouched(edited, field.key())) ||
                                   (field.number == MetaGraphFields::kCollection && field.key() == kMainOpCollection);
        if (!isWrittenAnew && (field.number != MetaGraphFields::kObjectGraph || edited.hasObjectGraph))
            out.append(metaGraph.share(field.whole));
    }
    for (const Root& root : edited.roots) {
        if (root.kind == Root::Kind::InitOp && root.owner == kMainOpCollection)
            putMainOp(out, root.node);
    }
    for (const ServingSignature& signature : edited.signatures) {
        if (signature.copyOf)
            putSignature(out, metaGraph, signature);
    }
    return Bytes(out.flatten());
}

Bytes withMainOpInCollection(const Bytes& metaGraph)
{
    Rope out;
    std::string node;
    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        if (field.number == MetaGraphFields::kSignature && field.key() == "__saved_model_init_op")
            node = wire::findBytes(field.value(),
                                   {fields::Signature::kOutputs, fields::Entry::kValue, fields::TensorInfo::kName});
        else if (field.number != MetaGraphFields::kCollection || field.key() != kMainOpCollection)
            out.append(metaGraph.share(field.whole));
    }
    if (node.empty())
        return metaGraph;
    putMainOp(out, node);
    return Bytes(out.flatten());
}

Rope encodeAddedVariables(const Snapshot& snapshot)
{
    using fields::Collection, fields::Saver, fields::Variable;
    const NodeTable& nodes = snapshot.main().nodes;
    const auto exist = [&](std::initializer_list<NodeId> ids) {
        return std::ranges::all_of(ids, [&](NodeId id) { return nodes.find(id) != nullptr; });
    };
    const AddedVariables& added = snapshot.variables.added;
    if (!exist({added.filename, added.save, added.restore}))
        return {};
    const Rope saver = wire::message({{Saver::kFilename, nodes[added.filename].name + ":0"},
                                      {Saver::kSave, nodes[added.save].name + ":0"},
                                      {Saver::kRestore, nodes[added.restore].name},
                                      {Saver::kMostKept, 5},
                                      {Saver::kVersion, 2}});
    Rope out = wire::message({{MetaGraphFields::kSaver, saver}});
    for (const std::string_view name : {"variables", "trainable_variables"}) {
        Rope list;
        for (const auto& [variable, initializer, initialValue, read, isTrainable] : added.entries) {
            if ((isTrainable || name == "variables") && exist({variable, initializer, initialValue, read}))
                wire::putMessage(list, Collection::kItem,
                                 wire::message({{Variable::kName, nodes[variable].name + ":0"},
                                                {Variable::kInitializer, nodes[initializer].name},
                                                {Variable::kSnapshot, nodes[read].name + ":0"},
                                                {Variable::kIsResource, true},
                                                {Variable::kInitialValue, nodes[initialValue].name + ":0"},
                                                {Variable::kIsTrainable, isTrainable}}));
        }
        wire::putMapEntry(out, MetaGraphFields::kCollection, name, wire::message({{Collection::kBytes, list}}));
    }
    return out;
}

} // namespace gm
