#include "cli/commands.h"

#include "base/text.h"
#include "formats/save.h"
#include "picture/dot.h"
#include "picture/picture_maker.h"

namespace gm {
namespace {

Picture pictureFor(const Diagnosis& diagnosis, const Options& options)
{
    constexpr int kReach = 3;
    const std::string& around = options.around;
    if (around.empty())
        return pictureForFile(diagnosis, {.view = options.view == "network" ? View::Network : View::Ops});
    std::vector<std::string_view> names;
    for (const GraphId graph : diagnosis.snapshot().graphIds()) {
        const GraphIndex& index = diagnosis.analysis->graph(graph).index;
        if (const NodeId node = index.find(parseInput(around).node); node != kNoNode)
            return pictureForFile(diagnosis, requestAround({graph, node}, kReach));
        for (const NodeId id : index.ids())
            names.push_back(index[id].name);
    }
    const std::vector<std::string> near = closestNames(around, names);
    throw CannotWork("There is no node {}.{}", around, near.empty() ? "" : " Did you mean " + join(near, " or ") + "?");
}

} // namespace

int runRender(const Options& options, Console& console)
{
    const std::string extension = std::filesystem::path(options.output).extension().string();
    if (!isOneOf(extension, {".svg", ".png", ".dot"}))
        throw CannotWork("render writes .svg, .png or .dot, and {} is none of them.", options.output);
    if (!isOneOf(options.view, {"ops", "network"}))
        throw CannotWork("--view takes ops or network, and not {}.", options.view);
    if (options.view == "network" && !options.around.empty())
        throw CannotWork("--around draws nodes, so it goes with --view ops.");
    const Diagnosis diagnosis = openAndDiagnose(options, console);
    console.showActivity("Drawing");
    const std::string picture = orEnd(renderPicture(pictureFor(diagnosis, options), extension.substr(1)));
    orEnd(saveBeside(diagnosis.snapshot(), options.output, picture));
    console.tell("Saved " + options.output);
    return kNoErrors;
}

} // namespace gm
