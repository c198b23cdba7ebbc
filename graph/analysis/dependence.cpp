#include "analysis/dependence.h"

namespace gm {

std::vector<bool> varyingNodes(const GraphIndex& index, const NodeTest& starts, const NodeTest& ends,
                               const std::function<bool(Port)>& isKeptBack)
{
    std::vector<bool> varies(index.idLimit());
    std::vector<NodeId> open;
    const auto reach = [&](NodeId id) {
        if (varies[id] || (ends && ends(id)))
            return;
        varies[id] = true;
        open.push_back(id);
    };
    for (const NodeId start : index.order()) {
        if (!varies[start] && starts(start))
            reach(start);
        while (!open.empty()) {
            const NodeId id = takeLast(open);
            for (const Use& use : index.uses(id)) {
                if (!use.isControl() && !(isKeptBack && isKeptBack({id, use.port})))
                    reach(use.node);
            }
        }
    }
    return varies;
}

std::vector<bool> dependsOnInputs(const GraphIndex& index, Taking taking)
{
    const auto isInput = [&](NodeId id) { return index.is(id, OpKind::Fed) || index[id].role == NodeRole::Argument; };
    if (taking == Taking::Anything)
        return downstreamOf(index, filtered(index.ids(), isInput));
    return varyingNodes(index, isInput,
                        [&](NodeId id) { return taking == Taking::Values && index.is(id, OpKind::ReadsOnlyShape); });
}

std::vector<bool> constantNodes(const GraphAnalysis& graph, const ConsumerFolding& folding)
{
    const GraphIndex& index = graph.index;
    const auto isGiven = [&](NodeId id) {
        // One size of a shape may be known although another is open.
        const bool mayReadShape = index.is(id, OpKind::Measure | OpKind::Slice);
        return index.is(id, OpKind::Constant) || (folding.knowsAllShapes && index.is(id, OpKind::Measure)) ||
               (mayReadShape && graph.facts({id, 0}).hasAllValues());
    };
    const auto isNeverFolded = [&](NodeId id) {
        const std::span<const Port> inputs = index.inputs(id);
        return inputs.empty() || !std::ranges::all_of(inputs, &Port::exists) || index.is(id, OpKind::Fed) ||
               !folding.computes(id);
    };
    std::vector<bool> isFolded = varyingNodes(index, isNeverFolded, isGiven);
    isFolded.flip();
    for (const NodeId id : index.heldUpByCycles())
        isFolded[id] = isGiven(id);
    return isFolded;
}

} // namespace gm
