#include "cli/commands.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "formats/origin.h"

#include <algorithm>

namespace gm {
namespace {

void printTensors(Console& console, std::string_view title, const GraphAnalysis& graph, const std::vector<Port>& ports)
{
    console.line("{}:{}", title, ports.empty() ? " none found" : "");
    for (const Port& port : ports)
        console.line("  {}:{}  {}", graph.index[port.node].name, port.index, toString(graph.facts(port)));
}

void printMetadata(Console& console, const Metadata& metadata)
{
    if (!metadata.writerVersion.empty())
        console.line("Written by: TensorFlow {}", metadata.writerVersion);
    if (!metadata.tags.empty())
        console.line("Tags: {}", join(metadata.tags, ","));
    for (const std::vector<std::string>& tags : metadata.otherTagSets)
        console.line("Another graph, for --tags: {}", join(tags, ","));
    for (const ServingSignature& signature : metadata.signatures) {
        console.line("Signature {}:", signature.name);
        for (const auto& [side, tensors] :
             {std::pair("in ", &signature.inputs), std::pair("out", &signature.outputs)}) {
            for (const SignatureTensor& tensor : *tensors)
                console.line("  {} {} = {}  {}", side, tensor.key, tensor.tensor,
                             toString(TensorFacts{tensor.dtype, tensor.shape}));
        }
    }
}

void printOps(Console& console, const Snapshot& snapshot)
{
    const std::map<std::string, int> counts = countOps(snapshot);
    std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, int>::second);
    console.print("Ops:");
    for (const auto& [op, count] : sorted)
        console.line("  {:>6}  {}", count, op);
}

} // namespace

std::vector<Port> fedTensorsOf(const Analysis& model)
{
    std::vector<Port> inputs = firstOutputsOf(interfaceOf(model).inputs);
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        for (const ModelInterface::Entry& entry : signature.inputs) {
            if (!contains(inputs, entry.port))
                inputs.push_back(entry.port);
        }
    }
    return inputs;
}

int runInspect(const Options& options, Console& console)
{
    const std::shared_ptr<const Analysis> opened = openAndAnalyse(options, console);
    const Analysis& analysis = *opened;
    if (options.isJson) {
        printInspectJson(console, analysis, options.listsTensors);
        return kNoErrors;
    }
    const Snapshot& snapshot = analysis.snapshot();
    if (snapshot.origin->format.container == Container::Checkpoint) {
        const Checkpoint& checkpoint = *snapshot.variables.checkpoint;
        console.line("Checkpoint, {}", counted(checkpoint.tensors.size(), "tensor"));
        for (const auto& [key, tensor] : checkpoint.tensors)
            console.line("  {}  {}  {}", key, toString(TensorFacts{tensor.dtype, tensor.shape}),
                         describeValues(checkpoint, key));
        return kNoErrors;
    }
    console.line("{}, version {}, {}", toString(snapshot.origin->format), snapshot.versions.producer,
                 counted(snapshot.main().nodes.count(), "node"));
    if (snapshot.metadata)
        printMetadata(console, *snapshot.metadata);
    const Endpoints& endpoints = interfaceOf(analysis);
    printTensors(console, "Inputs", analysis.main(), fedTensorsOf(analysis));
    printTensors(console, "Outputs", analysis.main(), endpoints.outputs);
    for (const GraphId id : snapshot.graphIds()) {
        if (id != kMainGraph)
            console.line("{} {}: {}", snapshot.graphs[id]->isBody ? "Body" : "Function", snapshot.graphs[id]->name,
                         counted(snapshot.graphs[id]->nodes.count(), "node"));
    }
    printOps(console, snapshot);
    if (!options.listsTensors)
        return kNoErrors;
    for (const GraphId id : snapshot.graphIds())
        printTensors(console, id == kMainGraph ? "Tensors" : "Tensors in " + snapshot.graphs[id]->name,
                     analysis.graph(id), analysis.graph(id).index.tensors());
    return kNoErrors;
}

} // namespace gm
