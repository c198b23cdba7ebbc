#include "cli/model_files.h"

#include "base/text.h"
#include "formats/save.h"
#include "picture/dot.h"
#include "picture/network_dot.h"

namespace gm {
namespace {

Result<std::string> dotFor(const Diagnosis& diagnosis, const Options& options)
{
    constexpr int kReach = 3;
    if (options.view == "network") {
        const Network network = networkOf(diagnosis);
        return dotOfNetwork(network, diagnosis.findings, openAtFirst(network));
    }
    const std::string& around = options.around;
    if (around.empty())
        return dotOfGraph(diagnosis);
    std::vector<std::string_view> names;
    for (const GraphId graph : diagnosis.snapshot().graphIds()) {
        const GraphIndex& index = diagnosis.analysis->graph(graph).index;
        if (const NodeId node = index.find(parseInput(around).node); node != kNoNode)
            return dotAround(diagnosis, graph, {node}, kReach);
        for (const NodeId id : index.ids())
            names.push_back(index[id].name);
    }
    const std::vector<std::string> near = closestNames(around, names);
    return fail("There is no node {}.{}", around, near.empty() ? "" : " Did you mean " + join(near, " or ") + "?");
}

} // namespace

Result<int> runRender(const Options& options, const Console& console)
{
    const std::string extension = std::filesystem::path(options.output).extension().string();
    if (!isOneOf(extension, {".svg", ".png", ".dot"}))
        return fail("render writes .svg, .png or .dot, and {} is none of them.", options.output);
    if (!isOneOf(options.view, {"ops", "network"}))
        return fail("--view takes ops or network, and not {}.", options.view);
    if (options.view == "network" && !options.around.empty())
        return fail("--around draws nodes, so it goes with --view ops.");
    const Result<Diagnosis> diagnosis = openAndDiagnose(options, console);
    if (!diagnosis)
        return failure(diagnosis);
    console.showActivity("Drawing");
    return dotFor(*diagnosis, options)
        .and_then([&](const std::string& dot) { return renderDot(dot, extension.substr(1)); })
        .and_then(
            [&](const std::string& picture) { return saveBeside(diagnosis->snapshot(), options.output, picture); })
        .map([&] {
            console.tell("Saved " + options.output);
            return kNoErrors;
        });
}

} // namespace gm
