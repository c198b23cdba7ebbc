#include "deploy/verify/variants.h"

#include "deploy/verify/influences.h"
#include "edits/rewriter.h"

#include <array>

namespace gm {
namespace {

Port addFloatOp(GraphEditor& graph, const char* op, const std::vector<Port>& operands)
{
    return {graph.add("graphmedic_rounding", op, operands, {{"T", Attr::ofType(DType::Float32)}}), 0};
}

/// It lies in the loop and the branch of `anchor`.
Port numberBeside(GraphEditor& graph, Port anchor, double value)
{
    const NodeId id = graph.addConstant("graphmedic_rounding", makeTensor(DType::Float32, Shape::scalar(), {{value}}));
    graph.addAnchor(id, anchor);
    return {id, 0};
}

/// Moves each result by a share of up to `size` that depends on its operand, which breaks the ties of saturation.
void addRipple(GraphEditor& graph, NodeId node, double size)
{
    constexpr double kFinite = 1e6;
    const Port result{node, 0};
    const Port operand = graph.input(node, 0);
    if (graph.typeOf(result) != DType::Float32 || !operand.exists())
        return;
    const std::vector<Use> uses = graph.uses(result);
    const auto number = std::bind_front(numberBeside, std::ref(graph), operand);
    const Port finite =
        addFloatOp(graph, "Maximum", {addFloatOp(graph, "Minimum", {operand, number(kFinite)}), number(-kFinite)});
    const Port share = addFloatOp(graph, "Mul", {addFloatOp(graph, "Sin", {finite}), number(size)});
    const Port moved = addFloatOp(graph, "Add", {result, addFloatOp(graph, "Mul", {result, share})});
    for (const Use& use : uses)
        graph.setInput(use.node, use.slot, moved);
}

} // namespace

std::shared_ptr<const Analysis> withSeeds(const Analysis& model)
{
    Rewriter rewriter(model.forTarget(model.options().target));
    for (const GraphId graph : rewriter.graphIds()) {
        const GraphIndex& index = model.graph(graph).index;
        for (const NodeId id : index.ids()) {
            if (index.attr(id, "seed") == Attr::ofInt(0) && index.attr(id, "seed2") == Attr::ofInt(0))
                rewriter.graph(graph).setAttr(id, "seed", Attr::ofInt(1));
        }
    }
    return std::make_shared<const Analysis>(rewriter.commit(), model.options());
}

std::shared_ptr<const Analysis> withOtherRounding(const Analysis& model, unsigned seed)
{
    constexpr std::array kOffsets{3.6e-7, -2.4e-7, 4.8e-7, -3.6e-7, 2.4e-7};
    if (model.ops().isIr())
        return model.forTarget(model.options().target);
    Rewriter rewriter(model.forTarget(model.options().target));
    for (const GraphId id : rewriter.graphIds()) {
        for (const NodeId node : model.graph(id).index.withOp(saturates))
            addRipple(rewriter.graph(id), node, kOffsets[seed % kOffsets.size()]);
        for (const NodeId node : model.graph(id).index.withKind(kSumOfProducts)) {
            GraphEditor& graph = rewriter.graph(id);
            if (const Port operand = graph.input(node, 0);
                operand.exists() && graph.typeOf({node, 0}) == DType::Float32) {
                const Port factor = numberBeside(graph, operand, 1 + kOffsets[seed++ % kOffsets.size()]);
                graph.setInput(node, 0, addFloatOp(graph, "Mul", {operand, factor}));
            }
        }
    }
    return std::make_shared<const Analysis>(rewriter.commit(), model.options());
}

} // namespace gm
