#include "formats/node_source.h"

#include "formats/origin.h"
#include "model/layer.h"
#include "openvino/ir_source.h"
#include "tensorflow/codec.h"
#include "tensorflow/text_codec.h"

#include <sstream>

namespace gm {
namespace {

Result<std::string> sourceOfNodeDef(Node node)
{
    constexpr std::size_t kLargestShownTensor = 1024;
    if (node.role != NodeRole::Operation)
        return fail("A function's arguments and results have no text of their own.");
    std::string notes;
    for (const Attribute& attribute : Attributes(node.attrs)) {
        const Tensor* tensor = attribute.value.tensor();
        if (tensor != nullptr && tensor->data.size() + tensor->strings.size() > kLargestShownTensor) {
            notes += fmt::format("# Not shown, and kept as it is: a tensor of {} {}\n", toString(tensor->dtype),
                                 toString(tensor->shape));
            node.attrs.remove(attribute.name);
        }
    }
    node.isEdited = true;
    node.source = {};
    Rope field;
    encodeNode(field, 1, node);
    return wireToText("NodeDef", wire::findBytes(field.flatten(), 1)).map([&](const Conversion& text) {
        return std::string(text.bytes.view()) + notes;
    });
}

std::string textOf(pugi::xml_node element)
{
    pugi::xml_document copy;
    pugi::xml_node shown = copy.append_child("layer");
    for (const pugi::xml_attribute attribute : element.attributes())
        shown.append_copy(attribute);
    for (const pugi::xml_node child : element.children()) {
        if (!std::string_view(child.name()).ends_with("body"))
            shown.append_copy(child);
    }
    std::ostringstream text;
    shown.print(text, "  ");
    return text.str();
}

Result<std::string> sourceOfLayer(const Snapshot& snapshot, GraphId graph, NodeId id)
{
    const Origin& origin = *snapshot.origin;
    const Node& node = snapshot.graphs[graph]->nodes[id];
    if (!node.isEdited)
        return textOf(origin.ir.source->networks[graph].layers[id]);
    // Only the writer knows how an edited layer reads.
    IrFile written;
    const Result<Snapshot> saved = encodeIr(snapshot, origin.text, origin.ir)
                                       .and_then([](const EncodedIr& ir) { return decodeText(Bytes(ir.xml)); })
                                       .and_then([&](const TextFile& xml) { return decodeIr(xml, written); });
    if (saved) {
        for (const GraphId other : saved->graphIds()) {
            const NodeTable& nodes = saved->graphs[other]->nodes;
            if ((other == kMainGraph) != (graph == kMainGraph))
                continue;
            for (const NodeId candidate : nodes.ids()) {
                if (nodes[candidate].name == node.name && nodes[candidate].attrs[layer::kId] == node.attrs[layer::kId])
                    return textOf(written.source->networks[other].layers[candidate]);
            }
        }
    }
    return fail("This layer has no text until the model is saved.");
}

} // namespace

Result<std::string> sourceOfNode(const Snapshot& snapshot, GraphId graph, NodeId node)
{
    if (snapshot.dialect == Dialect::OpenVino)
        return sourceOfLayer(snapshot, graph, node);
    return sourceOfNodeDef(snapshot.graphs[graph]->nodes[node]);
}

Result<Node> parseNodeSource(const Snapshot& snapshot, GraphId graph, std::string_view text)
{
    if (snapshot.dialect == Dialect::OpenVino) {
        IrFile file{.weights = snapshot.origin->ir.weights};
        const Result<Snapshot> wrapped = decodeIr({Bytes(fmt::format("<net><layers>{}</layers></net>", text))}, file);
        if (!wrapped || wrapped->main().nodes.count() != 1)
            return fail("The text {}.", wrapped ? "must hold one layer" : wrapped.error().message);
        return wrapped->main().nodes[0];
    }
    const Result<Conversion> message = textToWire("NodeDef", text);
    if (!message)
        return fail("The text has an error at {}", message.error().message);
    const Rope field = wire::message({{1, message->bytes.view()}});
    try {
        return decodeNode(Bytes(field.flatten()), graph == kMainGraph ? InputSyntax::Graph : InputSyntax::Function);
    } catch (const wire::Malformed& damage) {
        return fail("The text cannot be read: {}.", damage.what());
    }
}

} // namespace gm
