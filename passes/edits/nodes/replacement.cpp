#include "edits/nodes/replacement.h"

#include "analysis/reachability.h"
#include "base/text.h"
#include "edits/cleanup/pruning.h"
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
            graph.setAttr(id, layer::kVersion,
                          Attr::ofString(fmt::format("opset{}", std::max(firstOpsetOf(model.op), 1))));
        else if (!isOneOf(attribute.name, {kColocation, layer::kId}))
            graph.removeAttr(id, attribute.name);
    }
    for (const Attribute& attribute : model.attrs)
        graph.setAttr(id, attribute.name, attribute.value);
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

    const bool isNew = rewriter.base().graph(graphId).index.graph().nodes.find(result.node) == nullptr;
    if (isNew && !graph.isUsed(result.node) && graph.outputTypes(result.node).size() == 1) {
        takeOver(graph, id, graph[result.node], graph.inputs(result.node));
        for (const NodeId control : graph.controls(result.node))
            graph.addControl(id, control);
        graph.remove(result.node);
    } else {
        takeOver(graph, id, forwarderOf(graph, id, result, isIr), {result});
    }
    if (results.size() > 1)
        leftovers.push_back(id);
    removeIfUnused(rewriter, graphId, std::move(leftovers));
}

} // namespace gm
