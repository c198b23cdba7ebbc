#include "checks/check_context.h"

namespace gm {
namespace {

/// Every held-up node waits for another one.
NodeId heldUpProducer(const GraphIndex& index, NodeId id, const std::vector<bool>& isHeldUp)
{
    NodeId overBackEdge = kNoNode;
    for (const Port& port : index.inputs(id)) {
        if (!port.exists() || !isHeldUp[port.node])
            continue;
        if (!index.isBackEdge(port.node, id))
            return port.node;
        overBackEdge = port.node;
    }
    return valueOr(findIf(index.controls(id), [&](NodeId source) { return isHeldUp[source]; }), overBackEdge);
}

} // namespace

void checkCycle(CheckContext& context)
{
    const std::span<const NodeId> heldUp = context.index.heldUpByCycles();
    if (heldUp.empty())
        return;
    std::vector<bool> isHeldUp(context.index.idLimit());
    for (const NodeId id : heldUp)
        isHeldUp[id] = true;

    std::vector<bool> isVisited(context.index.idLimit());
    for (NodeId id : heldUp) {
        std::vector<NodeId> path;
        for (; id != kNoNode && !isVisited[id]; id = heldUpProducer(context.index, id, isHeldUp)) {
            isVisited[id] = true;
            path.push_back(id);
        }
        path.erase(path.begin(), std::ranges::find(path, id));
        if (path.empty())
            continue;
        std::ranges::reverse(path);
        const auto names = mapped(path, [&](NodeId member) { return context.nameOf(member); });
        Finding& finding = context.error(path.front(), "A cycle that is no loop runs through {}", joinFirst(names, 5));
        finding.runtimeMessage = fmt::format("{} nodes in a cycle", heldUp.size());
        finding.chain = std::move(path);
    }
}

} // namespace gm
