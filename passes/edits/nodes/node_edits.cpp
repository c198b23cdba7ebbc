#include "edits/nodes/node_edits.h"

#include "analysis/reachability.h"
#include "base/text.h"
#include "edits/cleanup/pruning.h"
#include "formats/attr_text.h"
#include "formats/node_source.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "targets/opsets.h"

namespace gm {
namespace {

Node forwarderOf(const GraphEditor& graph, NodeId id, Port source, bool isIr)
{
    if (isIr)
        return {.op = "Convert",
                .attrs = {{"destination_type", Attr::ofString(layer::elementTypeOf(graph.typeOf({id, 0})))}}};
    return {.op = "Identity", .attrs = {{"T", Attr::ofType(baseType(graph.typeOf(source)))}}};
}

void moveFurtherOutputs(Rewriter& rewriter, GraphEditor& graph, NodeId id, const std::vector<Port>& results)
{
    const std::string name = graph[id].name;
    if (results.size() > 1 && rewriter.isPublic(graph.id(), id))
        decline("the host knows the outputs of {} by their names", name);
    for (const Use& use : graph.uses(id)) {
        if (use.port >= std::ssize(results))
            decline("{} takes output {} of {}, which its replacement lacks", graph[use.node].name, use.port, name);
        if (use.port <= 0)
            continue;
        graph.setInput(use.node, use.slot, results[use.port]);
        if (!graph.controls(id).empty())
            graph.addControl(use.node, id);
    }
}

/// Nothing of the old op stays but its place: `become` would keep attributes that only share a name.
void takeOver(GraphEditor& graph, NodeId id, const Node& model, const std::vector<Port>& inputs)
{
    const Attributes before = graph[id].attrs;
    graph.setOp(id, model.op);
    graph.setInputs(id, inputs);
    for (const Attribute& attribute : before) {
        if (attribute.name == layer::kVersion)
            graph.setAttr(id, layer::kVersion, opsetFor(model.op));
        else if (!isOneOf(attribute.name, {kColocation, layer::kId}))
            graph.removeAttr(id, attribute.name);
    }
    for (const Attribute& attribute : model.attrs)
        graph.setAttr(id, attribute.name, attribute.value);
}

template <typename T>
T valueOrThrow(Result<T> result)
{
    if (!result)
        throw EditError(result.error().message);
    return *std::move(result);
}

} // namespace

void replaceNode(Rewriter& rewriter, GraphId graphId, NodeId id, const std::vector<Port>& results)
{
    GraphEditor& graph = rewriter.graph(graphId);
    const Port result = results.front();
    const bool isIr = rewriter.base().dialect().declaresPorts;
    if (isIr && rewriter.base().snapshot().versions.producer < kFirstIrWithOpsets)
        decline("{} is a layer from before the opsets; convert the model to IR v10", graph[id].name);
    if (result.node == id)
        throw EditError(graph[id].name + " cannot be replaced by itself");
    std::vector<NodeId> leftovers = nodesOf(graph.inputs(id));
    std::ranges::copy(nodesOf(results), std::back_inserter(leftovers));
    moveFurtherOutputs(rewriter, graph, id, results);

    if (graph.isNew(result.node) && !graph.isUsed(result.node) && graph.outputTypes(result.node).size() == 1) {
        takeOver(graph, id, graph[result.node], graph.inputs(result.node));
        graph.addControls(id, graph.controls(result.node));
        graph.remove(result.node);
    } else {
        takeOver(graph, id, forwarderOf(graph, id, result, isIr), {result});
    }
    if (results.size() > 1)
        leftovers.push_back(id);
    removeIfUnused(rewriter, graphId, std::move(leftovers));
}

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
        std::vector<Input> inputs = rewriter.base().dialect().declaresPorts ? graph[node].inputs : typed.inputs;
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
