#include "network/network_ends.h"

#include "analysis/endpoints.h"
#include "analysis/loading.h"

#include <algorithm>

namespace gm {
namespace {

NetworkEnds endsOfSignature(const Analysis& analysis, const std::string& name)
{
    const Snapshot& snapshot = analysis.snapshot();
    const ServingSignature& signature =
        *std::ranges::find(snapshot.metadata->signatures, name, &ServingSignature::name);
    NetworkEnds ends{name};
    for (const auto& [tensors, found] :
         {std::pair(&signature.inputs, &ends.inputs), {&signature.outputs, &ends.outputs}}) {
        for (const SignatureTensor& tensor : *tensors) {
            const Input named = parseInput(tensor.tensor);
            const Port port{analysis.main().index.find(snapshot.presentName(named.node)), named.port};
            if (analysis.main().index.tensorNumber(port) >= 0)
                found->push_back({port, tensor.key});
        }
        std::ranges::sort(*found, {}, &NetworkEnds::End::name);
    }
    return ends;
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
    const Endpoints endpoints = findEndpoints(analysis);
    NetworkEnds ends;
    for (const NodeId input : endpoints.inputs)
        ends.inputs.push_back({{input, 0}, index[input].name});
    // Users know an output of IR by the tensor that the Result takes, which still has to be found.
    const std::vector<NodeId> results = index.withOp([](std::string_view op) { return op == "Result"; });
    for (const NodeId result : analysis.ops().isIr() ? std::span(results) : std::span<const NodeId>()) {
        if (const Port taken = index.input(result, 0); taken.exists())
            ends.outputs.push_back({{result, 0}, tensorName(index, taken)});
    }
    if (ends.outputs.empty()) {
        for (const Port& output : endpoints.outputs)
            ends.outputs.push_back({output, tensorName(index, output)});
    }
    return ends;
}

} // namespace gm
