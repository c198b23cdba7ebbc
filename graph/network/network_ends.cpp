#include "network/network_ends.h"

#include "analysis/dependence.h"
#include "analysis/endpoints.h"
#include "analysis/loading.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

NetworkEnds endsOfSignature(const Analysis& analysis, const std::string& name)
{
    const ModelInterface::Signature& signature = *interfaceOf(analysis).findSignature(name);
    NetworkEnds ends{name};
    for (const auto& [tensors, found] :
         {std::pair(&signature.inputs, &ends.inputs), {&signature.outputs, &ends.outputs}}) {
        for (const auto& [key, port] : *tensors)
            found->push_back({port, key});
        std::ranges::sort(*found, {}, &NetworkEnds::End::name);
    }
    return ends;
}

/// A graph that trains leaves many results unused: parts of gradients, and of checks on shapes. Names can tell
/// those here, since a wrong guess only moves nodes to the side entry.
Endpoints withoutLeftoversOfTraining(const GraphIndex& index, Endpoints endpoints)
{
    if (index.withOp([](std::string_view op) { return isOptimizerStep(op) || op == "BroadcastGradientArgs"; }).empty())
        return endpoints;
    std::vector<NodeId> gradients = index.ids();
    std::erase_if(gradients, [&](NodeId id) {
        const std::string path = "/" + index[id].name;
        return path.find("/gradients") == std::string::npos && path.find("/gradient_tape") == std::string::npos;
    });
    const std::vector<bool> isGradient = downstreamOf(index, std::move(gradients));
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
    std::vector<std::string> names = callableSignatures(analysis.snapshot());
    std::ranges::sort(names, {}, [&](const std::string& name) {
        return std::tuple(name != signature, name != kDefaultSignature, name);
    });
    for (const std::string& name : names) {
        if (NetworkEnds ends = endsOfSignature(analysis, name); !ends.outputs.empty())
            return ends;
    }
    const GraphIndex& index = analysis.main().index;
    const Endpoints endpoints = withoutLeftoversOfTraining(index, findEndpoints(analysis));
    NetworkEnds ends;
    for (const NodeId input : endpoints.inputs)
        ends.inputs.push_back({{input, 0}, index[input].name});
    // Users know an output of IR by the tensor that its Result takes.
    if (analysis.dialect().declaresEnds) {
        for (const NodeId result : index.withKind(OpKind::Result)) {
            if (const Port taken = index.input(result, 0); taken.exists())
                ends.outputs.push_back({{result, 0}, tensorName(index, taken)});
        }
    }
    if (ends.outputs.empty()) {
        for (const Port& output : endpoints.outputs)
            ends.outputs.push_back({output, tensorName(index, output)});
    }
    return ends;
}

} // namespace gm
