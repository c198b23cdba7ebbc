#include "analysis/interface.h"

#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/variable_writes.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <set>

namespace gm {
namespace {

std::vector<ModelInterface::Entry> presentEntries(const Analysis& analysis, const std::vector<SignatureTensor>& tensors)
{
    std::vector<ModelInterface::Entry> entries;
    for (const SignatureTensor& tensor : tensors) {
        if (const Port port = tensorOf(analysis, tensor); analysis.main().index.tensorNumber(port) >= 0)
            entries.push_back({tensor.key, port});
    }
    return entries;
}

/// What the Result layers take. Old IR has none, and its outputs are those that no layer takes.
std::vector<Port> layerOutputs(const GraphIndex& index)
{
    std::vector<Port> results;
    std::vector<Port> unconsumed;
    for (const NodeId id : index.ids()) {
        if (index.op(id) == "Result" && index.input(id, 0).exists())
            results.push_back(index.input(id, 0));
        else if (index.uses(id).empty() && !index.outputTypes(id).empty())
            unconsumed.push_back({id, 0});
    }
    return results.empty() ? unconsumed : results;
}

ModelInterface findInterface(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    ModelInterface found;
    if (const std::shared_ptr<const Metadata>& metadata = analysis.snapshot().metadata) {
        std::vector<std::string> names;
        for (const ServingSignature& signature : metadata->signatures) {
            found.signatures.push_back({names.emplace_back(signature.name), presentEntries(analysis, signature.inputs),
                                        presentEntries(analysis, signature.outputs)});
        }
        found.outputs = found.outputsOfAll(names);
        const std::vector<std::string> callable = callableSignatures(analysis.snapshot());
        std::erase_if(found.signatures, [&](const auto& one) { return std::ranges::count(callable, one.name) == 0; });
    }
    if (analysis.dialect().declaresEnds)
        found.outputs = layerOutputs(index);
    if (found.outputs.empty())
        found.outputs = unconsumedResults(analysis);
    found.isNeeded = upstreamOf(index, nodesOf(found.outputs));
    for (const NodeId id : index.withOp(isPlaceholder)) {
        if (found.isNeeded[id] || found.outputs.empty() || analysis.dialect().declaresEnds)
            found.inputs.push_back(id);
    }
    return found;
}

} // namespace

const ModelInterface::Signature* ModelInterface::findSignature(std::string_view name) const
{
    return findBy(signatures, name, &Signature::name);
}

std::vector<Port> ModelInterface::outputsOf(std::string_view signature) const
{
    const Signature* found = findSignature(signature);
    return found != nullptr ? mapped(found->outputs, &Entry::port) : std::vector<Port>();
}

std::vector<Port> ModelInterface::outputsOfAll(const std::vector<std::string>& names) const
{
    std::vector<Port> ports;
    std::set<Port> seen;
    for (const std::string& name : names)
        append(ports, filtered(outputsOf(name), [&](Port port) { return seen.insert(port).second; }));
    return ports;
}

const ModelInterface& interfaceOf(const Analysis& analysis)
{
    Analysis::Model& model = *analysis.m_model;
    std::call_once(model.onceForInterface,
                   [&] { model.interface = std::make_shared<const ModelInterface>(findInterface(analysis)); });
    return *model.interface;
}

const std::vector<NodeId>& stateWritesOf(const Analysis& analysis)
{
    Analysis::Model& model = *analysis.m_model;
    std::call_once(model.onceForState, [&] {
        const VariableWrites writes(analysis, interfaceOf(analysis).outputs);
        const auto isState = [&](NodeId id) { return writes.variableOf(id) != kNoNode && writes.judge(id).isState; };
        model.stateWrites = filtered(analysis.main().index.withOp(isVariableWrite), isState);
        std::ranges::sort(model.stateWrites);
    });
    return model.stateWrites;
}

Port tensorOf(const Analysis& analysis, const SignatureTensor& entry)
{
    const Input named = parseInput(entry.tensor);
    return {analysis.main().index.find(analysis.snapshot().presentName(named.node)), named.port};
}

SignatureTensor describeTensor(const GraphAnalysis& graph, Port port)
{
    const TensorFacts& facts = graph.facts(port);
    const std::string& name = graph.index[port.node].name;
    return {.key = port.index == 0 ? name : fmt::format("{}_{}", name, port.index),
            .tensor = fmt::format("{}:{}", name, port.index),
            .dtype = baseType(facts.dtype),
            .shape = facts.shape};
}

ServingSignature proposeSignature(const Analysis& analysis)
{
    const Endpoints& endpoints = interfaceOf(analysis);
    ServingSignature signature{.name = std::string(kDefaultSignature)};
    for (const NodeId input : endpoints.inputs) {
        if (analysis.main().index.op(input) != "PlaceholderWithDefault")
            signature.inputs.push_back(describeTensor(analysis.main(), {input, 0}));
    }
    signature.outputs = mapped(endpoints.outputs, [&](Port output) { return describeTensor(analysis.main(), output); });
    return signature;
}

} // namespace gm
