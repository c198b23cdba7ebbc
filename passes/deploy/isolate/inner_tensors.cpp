#include "deploy/isolate/inner_tensors.h"

#include "analysis/dependence.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "network/flow.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

/// A TensorArray's flow is a float that only carries an order.
bool isFlow(const GraphAnalysis& graph, Port port)
{
    const std::string& op = graph.index.op(port.node);
    return graph.facts(port).shape.rank() == 0 && !op.starts_with("TensorArrayRead") &&
           (op.starts_with("TensorArray") || isExit(op));
}

} // namespace

std::vector<NodeId> orderOfUse(const GraphIndex& index, const std::vector<NodeId>& roots)
{
    return sourcesFirst(index.idLimit(), roots, [&](NodeId id) {
        std::vector<NodeId> sources = nodesOf(index.inputs(id));
        append(sources, index.controls(id));
        return sources;
    });
}

std::vector<bool> markFetchable(const GraphAnalysis& graph)
{
    const std::vector<int> depths = guardDepths(graph.index);
    std::vector<bool> isFetchable(graph.index.tensorCount());
    for (const Port& port : graph.index.tensors()) {
        const DType type = graph.facts(port).dtype;
        isFetchable[graph.index.tensorNumber(port)] =
            depths[port.node] == 0 && graph.frames.ofOutputs(port.node) == kRootFrame && !isFlow(graph, port) &&
            (isFloat(type) || isInteger(type) || type == DType::Bool);
    }
    return isFetchable;
}

std::vector<Port> innerTensorsOf(const GraphAnalysis& graph, const std::vector<Port>& outputs)
{
    const GraphIndex& index = graph.index;
    const std::vector<bool> isFetchable = markFetchable(graph);
    const std::vector<bool> carriesData = dependsOnInputs(index, Taking::Values);
    std::vector<Port> tensors;
    for (const NodeId id : orderOfUse(index, nodesOf(outputs))) {
        const bool isCopy = isOneOf(index.op(id), {"Identity", "IdentityN"}) || isPlaceholder(index.op(id));
        for (Port port{id, 0}; port.index < std::ssize(index.outputTypes(id)); ++port.index) {
            const bool isInner = carriesData[id] && !isCopy && contains(index.uses(id), port.index, &Use::port);
            if (isFetchable[index.tensorNumber(port)] && (isInner || contains(outputs, port)))
                tensors.push_back(port);
        }
    }
    return tensors;
}

} // namespace gm
