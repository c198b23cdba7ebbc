#include "cli/commands.h"

#include "base/containers.h"
#include "base/system.h"
#include "base/text.h"
#include "deploy/isolate/reduce.h"
#include "deploy/job/job.h"
#include "formats/save.h"

namespace gm {
namespace {

Trial trialFor(const Options& options, Format format)
{
    if (options.command.empty())
        return trialInTarget(verifyOptionsOf(options), options.matching);
    if (!contains(join(options.command), "{}"))
        throw CannotWork("The command needs {{}} where the file goes.");
    return std::bind_front(runCommand,
                           CommandTrial{options.command, options.matching, placeOf(options.output).filename(), format,
                                        toDuration(options.runtimeLimit)});
}

} // namespace

int runReduce(const Options& options, Console& console)
{
    if (options.command.empty() == options.target.empty())
        throw CannotWork("Give either --command or --target.");
    const AnalysisPtr model = openAndAnalyse(options, console);
    const Format format = formatOf(options).value_or(formatFor(model->snapshot(), options.output));
    orEnd(checkEnding(model->snapshot(), options.output));
    orEnd(checkOutputs(*model, {.model = options.output, .format = format}));
    const Trial trial = trialFor(options, format);

    // Each smaller part is saved at once, so that an interruption keeps the best.
    std::string saved;
    const OnInterruption farewell([&] {
        if (!saved.empty())
            console.tell(fmt::format("Interrupted. {}, and are in {}{}.", saved, options.output,
                                     options.anonymizes ? ", which is NOT anonymized" : ""));
    });
    const auto report = [&](const Reduction& best, bool isSmaller) -> Result<> {
        console.showActivity(best.summary());
        const auto uninterrupted = delayInterruption();
        saved = best.summary();
        return isSmaller ? writeModel(*best.part, options.output, format).map([](const auto&) {}) : Result<>();
    };
    console.showActivity("Running the whole model");
    const Reduction reduction = orEnd(
        reduceModel(*model, {trial, options.command.empty(), options.anonymizes, options.library, nullptr, report}));
    if (!reduction.part) {
        console.tell("The whole model does not fail in that way, so nothing was written.");
        return kErrorsFound;
    }
    console.print(reduction.failure);
    const GraphIndex& index = reduction.part->main().index;
    constexpr std::size_t kMostListed = 40;
    if (index.ids().size() <= kMostListed) {
        for (const NodeId id : index.order())
            console.line("  {} ({})", index[id].name, index[id].op);
    }
    for (const std::string& note : reduction.notes)
        console.print(note);
    console.line("{}. Saved {}", reduction.summary(), options.output);
    return kNoErrors;
}

} // namespace gm
