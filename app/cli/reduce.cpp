#include "deploy/isolate/reduce.h"
#include "base/containers.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "deploy/job/job.h"
#include "formats/save.h"

namespace gm {
namespace {

Result<Trial> trialFor(const Options& options, Format format)
{
    if (options.command.empty())
        return verifyOptionsOf(options).map(
            [&](const VerifyOptions& chosen) { return trialInTarget(chosen, options.matching); });
    if (!contains(join(options.command), "{}"))
        return fail("The command needs {{}} where the file goes.");
    return trialByCommand({options.command, options.matching, placeOf(options.output).filename(), format,
                           toDuration(options.runtimeLimit)});
}

} // namespace

Result<int> runReduce(const Options& options, Console& console)
{
    if (options.command.empty() == options.target.empty())
        return fail("Give either --command or --target.");
    const Result<AnalysisPtr> model = openAndAnalyse(options, console);
    const Result<std::optional<Format>> asked = formatOf(options);
    if (!model || !asked)
        return model ? failure(asked) : failure(model);
    const Format format = asked->value_or(formatFor((*model)->snapshot(), options.output));
    const Result<Trial> trial =
        checkEnding((*model)->snapshot(), options.output)
            .and_then([&] { return checkOutputs(**model, {.model = options.output, .format = format}); })
            .and_then([&] { return trialFor(options, format); });
    if (!trial)
        return failure(trial);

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
    const Result<Reduction> reduction =
        reduceModel(**model, {*trial, options.command.empty(), options.anonymizes, options.library, nullptr, report});
    if (!reduction)
        return failure(reduction);
    if (!reduction->part) {
        console.tell("The whole model does not fail in that way, so nothing was written.");
        return kErrorsFound;
    }
    console.print(reduction->failure);
    const GraphIndex& index = reduction->part->main().index;
    constexpr std::size_t kMostListed = 40;
    if (index.ids().size() <= kMostListed) {
        for (const NodeId id : index.order())
            console.line("  {} ({})", index[id].name, index[id].op);
    }
    for (const std::string& note : reduction->notes)
        console.print(note);
    console.line("{}. Saved {}", reduction->summary(), options.output);
    return kNoErrors;
}

} // namespace gm
