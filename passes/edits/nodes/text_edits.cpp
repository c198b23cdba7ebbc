#include "edits/nodes/text_edits.h"

#include "formats/attr_text.h"
#include "formats/node_source.h"
#include "ops/dialect.h"

namespace gm {
namespace {

template <typename T>
T valueOrThrow(Result<T> result)
{
    if (!result)
        throw EditError(result.error().message);
    return *std::move(result);
}

} // namespace

std::string kindOfAttribute(const Node& node, const OpSignature* op, std::string_view name)
{
    if (const AttrSignature* declared = op != nullptr ? op->findAttr(name) : nullptr)
        return declared->kind;
    if (name == kShapeNotes || name == kColocation)
        return name == kShapeNotes ? "list(shape)" : "list(string)";
    const Attr& present = node.attrs[name];
    return present.isSet() && present.placeholder() == nullptr ? present.kind() : "";
}

void setAttributeText(Rewriter& rewriter, GraphId graphId, NodeId node, const std::string& name, std::string_view text)
{
    GraphEditor& graph = rewriter.graph(graphId);
    const bool isIr = rewriter.base().dialect().declaresPorts;
    const bool isValue = name == "value" && graph[node].op == "Const";
    const std::string kind = isValue ? "tensor" : kindOfAttribute(graph[node], graph.signature(node), name);
    const Tensor* present = isValue ? graph[node].attrs[name].tensor() : nullptr;
    const Attr value = valueOrThrow(present != nullptr ? parseTensorLike(text, *present).map(Attr::ofTensor)
                                                       : parseAttr(text, kind.empty() && isIr ? "string" : kind));
    graph.setAttr(node, name, value);
    if (isValue && !isIr)
        graph.setAttr(node, "dtype", Attr::ofType(value.tensor()->dtype));
}

void setNodeSource(Rewriter& rewriter, GraphId graphId, NodeId node, std::string_view text)
{
    const Snapshot snapshot = rewriter.commit();
    const Node shown =
        valueOrThrow(parseNodeSource(snapshot, graphId, valueOrThrow(sourceOfNode(snapshot, graphId, node))));
    const Node typed = valueOrThrow(parseNodeSource(snapshot, graphId, text));
    GraphEditor& graph = rewriter.graph(graphId);
    if (typed.inputs != shown.inputs) {
        // The edges of IR are not in a layer's text, which only says how many there are.
        std::vector<Input> inputs = snapshot.dialect == Dialect::OpenVino ? graph[node].inputs : typed.inputs;
        inputs.resize(typed.inputs.size());
        graph.setInputsByName(node, std::move(inputs));
    }
    for (const Attribute& attribute : shown.attrs) {
        if (typed.attrs.find(attribute.name) == nullptr)
            graph.removeAttr(node, attribute.name);
    }
    for (const Attribute& attribute : typed.attrs) {
        if (attribute.value != shown.attrs[attribute.name])
            graph.setAttr(node, attribute.name, attribute.value);
    }
    graph.setOp(node, typed.op);
    graph.setDevice(node, typed.device);
    if (typed.name != shown.name)
        graph.rename(node, typed.name);
}

} // namespace gm
