#include "network/projection.h"

#include "analysis/dependence.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// A graph that trains leaves many results unused: parts of gradients, and of checks on shapes. Names can tell
/// those here, since a wrong guess only moves nodes to the side entry.
Endpoints withoutLeftoversOfTraining(const GraphIndex& index, Endpoints endpoints)
{
    if (index.withOp([](std::string_view op) { return isOptimizerStep(op) || op == "BroadcastGradientArgs"; }).empty())
        return endpoints;
    const std::vector<bool> isGradient = downstreamOf(index, filtered(index.ids(), [&](NodeId id) {
                                                          return contains("/" + index[id].name, "/gradients") ||
                                                                 contains("/" + index[id].name, "/gradient_tape");
                                                      }));
    const std::vector<bool> followsLayer = varyingNodes(
        index, [&](NodeId id) { return doesHeavyWork(familyOf(index.op(id))); },
        [&](NodeId id) { return index.is(id, OpKind::ReadsOnlyShape); });
    Endpoints kept = endpoints;
    std::erase_if(kept.outputs, [&](Port port) { return isGradient[port.node] || !followsLayer[port.node]; });
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(kept.outputs));
    std::erase_if(kept.inputs, [&](NodeId id) { return !isNeeded[id]; });
    return kept.outputs.empty() ? endpoints : kept;
}

} // namespace

NetworkEnds findNetworkEnds(const Analysis& analysis, const std::string& signature)
{
    const ModelInterface& interface = interfaceOf(analysis);
    const auto best = std::ranges::min_element(interface.signatures, {}, [&](const ModelInterface::Signature& one) {
        return std::tuple(one.outputs.empty(), one.name != signature, one.name != kDefaultSignature, one.name);
    });
    NetworkEnds ends;
    if (best != interface.signatures.end() && !best->outputs.empty()) {
        ends = *best;
        std::ranges::sort(ends.inputs, {}, &ModelInterface::Entry::key);
        std::ranges::sort(ends.outputs, {}, &ModelInterface::Entry::key);
        return ends;
    }
    const GraphIndex& index = analysis.main().index;
    const Endpoints endpoints = withoutLeftoversOfTraining(index, interface);
    for (const NodeId input : endpoints.inputs)
        ends.inputs.push_back({index[input].name, {input, 0}});
    // Users know an output of IR by the tensor that its Result takes.
    if (analysis.dialect().declaresEnds) {
        for (const NodeId result : index.withKind(OpKind::Result)) {
            if (const Port taken = index.input(result, 0); taken.exists())
                ends.outputs.push_back({tensorName(index, taken), {result, 0}});
        }
    }
    if (ends.outputs.empty()) {
        for (const Port& output : endpoints.outputs)
            ends.outputs.push_back({tensorName(index, output), output});
    }
    return ends;
}

} // namespace gm
