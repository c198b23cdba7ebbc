#include "formats/encode.h"

#include "base/containers.h"
#include "formats/origin.h"
#include "objects/follow_edits.h"
#include "ops/op_kinds.h"
#include "tensorflow/meta_graph.h"
#include "tensorflow/text_codec.h"

namespace gm {
namespace {

using Warnings = std::vector<std::string>;

bool hasLostObjectGraph(const Snapshot& snapshot)
{
    const Metadata* inFile = snapshot.metadata.get();
    while (inFile != nullptr && inFile->before)
        inFile = inFile->before.get();
    return inFile != nullptr && inFile->hasObjectGraph && !snapshot.hasObjectGraph();
}

/// `notes` gets all but the content.
Rope metaGraphOf(const Snapshot& edited, Encoded& notes)
{
    Rope out;
    std::vector<std::string> dropped;
    const Snapshot snapshot = withPresentSignatures(edited);
    const Bytes& original = snapshot.origin->metaGraph;
    Bytes frame =
        snapshot.metadata && snapshot.metadata->before ? withLoaderEdits(original, *snapshot.metadata) : original;
    if (hasLostObjectGraph(snapshot))
        frame = withMainOpInCollection(frame);
    if (frame.empty())
        wire::putMessage(out, fields::MetaGraph::kGraph, encodeGraphDef(snapshot));
    else
        out = encodeMetaGraph(frame, snapshot, dropped);
    out.append(encodeAddedVariables(snapshot));
    if (!dropped.empty())
        notes.warnings.push_back(
            fmt::format("Left out, since they name nodes that are gone: {}.", joinFirst(dropped, 6)));
    if (!snapshot.isEdited() || !snapshot.hasObjectGraph())
        return out;
    const Encoded followed = withEditsInObjectGraph(Bytes(out.flatten()), snapshot);
    append(notes.warnings, followed.warnings);
    notes.outdatesKeras = followed.outdatesKeras;
    return followed.content;
}

Rope inOwnContainer(const Snapshot& snapshot, Encoded& notes)
{
    const Origin& origin = *snapshot.origin;
    const Rope content = origin.metaGraph.empty() ? encodeGraphDef(snapshot) : metaGraphOf(snapshot, notes);
    if (origin.format.container == Container::EventFile)
        return replaceLoggedGraph(origin.message, origin.logged, content);
    return origin.metaGraph.empty() ? content : wire::replacePayload(origin.message, origin.metaGraph.view(), content);
}

Rope asSavedModel(const Snapshot& snapshot, const ServingSignature& signature, Encoded& notes)
{
    const Bytes original(metaGraphOf(snapshot, notes).flatten());
    Rope info(original.share(wire::findBytes(original.view(), fields::MetaGraph::kInfo)));
    if (!snapshot.metadata || snapshot.metadata->tags.empty())
        wire::putBytes(info, fields::MetaInfo::kTags, kServingTag);
    Rope metaGraph = wire::message({{fields::MetaGraph::kInfo, info}});
    for (const wire::Field& field : wire::Fields(original.view())) {
        if (field.number != fields::MetaGraph::kInfo)
            metaGraph.append(original.share(field.whole));
    }
    if (!snapshot.metadata || snapshot.metadata->signatures.empty())
        metaGraph.append(encodeSignature(signature));
    return wire::message({{fields::SavedModel::kSchemaVersion, 1}, {fields::SavedModel::kMetaGraph, metaGraph}});
}

void warnOfLosses(const Snapshot& snapshot, Format format, Warnings& warnings)
{
    const Origin& origin = *snapshot.origin;
    if (origin.format.isText && origin.text.text.view().find('#') != std::string_view::npos)
        warnings.emplace_back("Comments in the text are not carried into another format.");
    if (origin.isPartial && format.container != Container::GraphDef)
        warnings.emplace_back("The object graph and type specifications of a text model are not carried into another "
                              "format; tf.saved_model.load needs them.");
    if (origin.format.container == format.container)
        return;
    if (origin.format.container == Container::EventFile)
        warnings.emplace_back("Only the graph of the event file is written, not its summaries.");
    if (snapshot.metadata && format.container == Container::GraphDef)
        warnings.emplace_back("A GraphDef cannot hold tags, signatures, savers or collections.");
    if (snapshot.metadata && !snapshot.metadata->otherTagSets.empty())
        warnings.push_back(fmt::format("Only the graph tagged \"{}\" is written.", join(snapshot.metadata->tags, ",")));

    std::size_t variables = 0;
    for (const NodeId id : snapshot.main().nodes.ids())
        variables += isVariable(snapshot.main().nodes[id].op) ? 1 : 0;
    const bool losesValues = format.container == Container::SavedModel ? !snapshot.variables.checkpoint
                                                                       : format.container != Container::MetaGraph;
    if (variables > 0 && losesValues)
        warnings.push_back(fmt::format("The output holds no values for its {}.", counted(variables, "variable")));
}

Result<Rope> inOwnFormat(const Snapshot& snapshot, Encoded& notes)
{
    const Origin& origin = *snapshot.origin;
    if (!snapshot.isEdited())
        return Rope(origin.file.bytes);
    Rope message = inOwnContainer(snapshot, notes);
    if (!origin.format.isText)
        return message;
    return spliceText(messageTypeOf(origin.format.container), origin.text.text.view(), message.flatten())
        .and_then([&](const std::string& text) { return encodeText(text, origin.text.encoding); })
        .map([](std::string text) { return Rope(Bytes(std::move(text))); });
}

Result<Rope> inOtherFormat(const Snapshot& snapshot, Format format, const ServingSignature& signature, Encoded& notes)
{
    warnOfLosses(snapshot, format, notes.warnings);
    Rope message;
    if (format.container == snapshot.origin->format.container)
        message = inOwnContainer(snapshot, notes);
    else if (format.container == Container::GraphDef)
        message = encodeGraphDef(snapshot);
    else if (format.container == Container::MetaGraph)
        message = metaGraphOf(snapshot, notes);
    else if (format.container == Container::SavedModel)
        message = asSavedModel(snapshot, signature, notes);
    else
        return fail("only an event file can be saved as one");
    if (!format.isText)
        return message;
    const Result<Conversion> text = wireToText(messageTypeOf(format.container), message.flatten());
    if (!text)
        return failure(text);
    if (text->isPartial)
        notes.warnings.emplace_back(
            "Fields that GraphMedic has no name for cannot be written as text, and are left out.");
    return Rope(text->bytes);
}

} // namespace

Result<Encoded> encodeModel(const Snapshot& snapshot, Format format, const ServingSignature& signature)
{
    if (snapshot.origin->format.container == Container::Checkpoint)
        return fail("a checkpoint holds no graph; repair --checkpoint-out writes a copy of it");
    if ((format.container == Container::Ir) != (snapshot.dialect == Dialect::OpenVino))
        return fail(
            "TensorFlow graphs and IR have different ops, and only OpenVINO's converter turns one into the other");
    if (format.container == Container::Ir)
        return encodeIr(snapshot, snapshot.origin->text, snapshot.origin->ir).map([](const EncodedIr& ir) {
            return Encoded{Rope(Bytes(ir.xml))};
        });
    Encoded notes;
    try {
        Result<Rope> content = format == snapshot.origin->format ? inOwnFormat(snapshot, notes)
                                                                 : inOtherFormat(snapshot, format, signature, notes);
        if (!content)
            return failure(content);
        if (snapshot.isEdited() && format.container != Container::EventFile && content->size() > INT32_MAX)
            return fail("the model would take {} bytes, and protobuf cannot read more than 2 GiB", content->size());
        notes.content = std::move(*content);
        return notes;
    } catch (const wire::Malformed& damage) {
        return fail("the original is damaged or was changed on disk ({})", damage.what());
    }
}

} // namespace gm
