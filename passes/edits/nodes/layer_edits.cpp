#include "edits/nodes/node_edits.h"

#include "diff/changes.h"
#include "model/layer.h"
#include "ops/op_kinds.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {
namespace {

/// The lists are written once, since a wide layer has thousands of ports.
void declareSide(GraphEditor& graph, NodeId id, const layer::Side& side, const std::function<TensorFacts(int)>& factsOf)
{
    const Node& node = graph[id];
    std::vector<Attr> shapes(node.attrs[side.dims].items().begin(), node.attrs[side.dims].items().end());
    std::vector<Attr> precisions(node.attrs[side.precisions].items().begin(),
                                 node.attrs[side.precisions].items().end());
    const auto setItem = [](std::vector<Attr>& items, int position, Attr value) {
        items.resize(std::max<std::size_t>(items.size(), position + 1), value);
        items[position] = std::move(value);
    };
    for (int position = 0; position < layer::portCount(node, side); ++position) {
        const TensorFacts facts = factsOf(position);
        const Shape old = layer::declaredShape(node, side, position);
        const bool isWidened = facts.shape.rank() == 0 && old == Shape::of({1});
        if (!isWidened && (facts.shape.hasRank() || !old.hasRank()))
            setItem(shapes, position, Attr::ofShape(facts.shape.hasRank() ? facts.shape : Shape::of({kUnknownDim})));
        const bool isNew = position >= std::ssize(precisions);
        // Input ports of older files declare no precision, and need none.
        const bool needsOne = side.ids == layer::kOutputs.ids || isNew || !layer::textOf(precisions[position]).empty();
        if (isNew ||
            (needsOne && facts.dtype != DType::Unknown && layer::declaredType(node, side, position) != facts.dtype))
            setItem(precisions, position, Attr::ofString(layer::precisionOf(facts.dtype)));
    }
    if (!std::ranges::equal(shapes, node.attrs[side.dims].items()))
        graph.setAttr(id, side.dims, Attr::ofList(std::move(shapes)));
    if (!std::ranges::equal(precisions, node.attrs[side.precisions].items()))
        graph.setAttr(id, side.precisions, Attr::ofList(std::move(precisions)));
}

/// What becomes of a declared size that inference leaves open.
enum class OpenSizes : std::uint8_t { Keep, Drop };

TensorFacts toDeclare(const GraphAnalysis& graph, Port port, OpenSizes openSizes)
{
    TensorFacts facts = graph.facts(port);
    if (openSizes == OpenSizes::Keep && port.exists() && !graph.index.is(port.node, OpKind::Placeholder))
        facts.shape = unify(facts.shape, layer::declaredShape(graph.index[port.node], layer::kOutputs, port.index))
                          .value_or(facts.shape);
    return facts;
}

void declareLayer(GraphEditor& graph, const GraphAnalysis& facts, NodeId id, OpenSizes openSizes)
{
    declareSide(graph, id, layer::kInputs,
                [&](int slot) { return toDeclare(facts, facts.index.input(id, slot), openSizes); });
    declareSide(graph, id, layer::kOutputs, [&](int output) { return toDeclare(facts, {id, output}, openSizes); });
    // The runtime takes these from outside, and old readers from here.
    if (const Shape& shape = facts.outputShape(id);
        graph[id].op == "Parameter" && graph.id() != kMainGraph && shape.hasRank() &&
        layer::parseShapeText(layer::textOf(graph[id].attrs["shape"])) != shape)
        graph.setAttr(id, "shape", Attr::ofString(layer::textOf(Attr::ofShape(shape))));
}

void numberPorts(GraphEditor& graph, NodeId id)
{
    const auto inputCount = static_cast<int>(graph[id].inputs.size());
    const auto outputCount = static_cast<int>(graph.outputTypes(id).size());
    int next = 0;
    for (const auto& [side, count] : {std::pair(layer::kInputs, inputCount), std::pair(layer::kOutputs, outputCount)}) {
        std::vector<Attr> ids;
        while (std::ssize(ids) < count)
            ids.push_back(Attr::ofInt(next++));
        graph.setAttr(id, side.ids, Attr::ofList(std::move(ids)));
        graph.removeAttr(id, side.dims);
        graph.removeAttr(id, side.precisions);
    }
}

void describeConstant(GraphEditor& graph, NodeId id)
{
    const Tensor* value = graph[id].attrs["value"].tensor();
    if (value == nullptr || graph[id].op != "Const")
        return;
    graph.removeAttr(id, "dtype");
    graph.removeAttr(id, "size");
    graph.setAttr(id, "element_type", Attr::ofString(layer::elementTypeOf(value->dtype)));
    graph.setAttr(id, "shape", Attr::ofString(layer::textOf(Attr::ofShape(value->shape))));
}

/// Returns the layers whose ports are new.
std::vector<NodeId> completeGraph(GraphEditor& graph, const Graph& original, bool hasOpsets)
{
    std::int64_t nextId = 0;
    for (const NodeId id : graph.ids()) {
        if (const std::int64_t* number = graph[id].attrs[layer::kId].integer())
            nextId = std::max(nextId, std::min(*number, INT64_MAX / 2) + 1);
    }
    std::vector<NodeId> completed;
    for (const NodeId id : graph.ids()) {
        const Node* before = original.nodes.find(id);
        if (!graph.controls(id).empty())
            throw EditError("IR has no control edges");
        const bool hasNewValue = before == nullptr || !(before->attrs["value"] == graph[id].attrs["value"]);
        if (hasNewValue)
            describeConstant(graph, id);
        if (graph[id].attrs.find(layer::kId) == nullptr)
            graph.setAttr(id, layer::kId, Attr::ofInt(nextId++));
        if (hasOpsets && before == nullptr && graph[id].attrs.find(layer::kVersion) == nullptr)
            graph.setAttr(id, layer::kVersion, opsetFor(graph[id].op));
        const bool lacksPorts = graph[id].attrs.find(layer::kOutputs.ids) == nullptr ||
                                layer::portCount(graph[id], layer::kInputs) != std::ssize(graph[id].inputs);
        if (lacksPorts)
            numberPorts(graph, id);
        if (lacksPorts || hasNewValue || before->inputs != graph[id].inputs)
            completed.push_back(id);
    }
    return completed;
}

} // namespace

Attr opsetFor(std::string_view type)
{
    return Attr::ofString(fmt::format("opset{}", std::max(firstOpsetOf(type), 1)));
}

void declarePorts(Rewriter& rewriter)
{
    // Old readers need every size, and the declared ones hold for as long as nothing has changed.
    const OpenSizes openSizes =
        changesBetween(rewriter.base().snapshot(), rewriter.commit()).empty() ? OpenSizes::Keep : OpenSizes::Drop;
    completeLayers(rewriter);
    rewriter.refresh();
    for (const GraphId id : rewriter.graphIds()) {
        for (const NodeId node : rewriter.graph(id).ids())
            declareLayer(rewriter.graph(id), rewriter.analysis().graph(id), node, openSizes);
    }
}

void completeLayers(Rewriter& rewriter)
{
    const Snapshot& base = rewriter.base().snapshot();
    std::map<GraphId, std::vector<NodeId>> completed;
    for (const GraphId id : rewriter.graphIds()) {
        if (rewriter.graph(id).mark() > 0)
            completed[id] =
                completeGraph(rewriter.graph(id), *base.graphs[id], base.versions.producer >= kFirstIrWithOpsets);
    }
    if (std::ranges::all_of(completed, [](const auto& entry) { return entry.second.empty(); }))
        return;
    rewriter.refresh();
    for (const auto& [id, nodes] : completed) {
        for (const NodeId node : nodes)
            declareLayer(rewriter.graph(id), rewriter.analysis().graph(id), node, OpenSizes::Drop);
    }
}

} // namespace gm
