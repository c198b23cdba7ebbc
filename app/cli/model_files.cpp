#include "base/text.h"
#include "cli/commands.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "script/library.h"

namespace gm {
namespace {

Result<AnalysisOptions> analysisOptionsOf(const Options& options)
{
    AnalysisOptions parsed;
    if (!options.target.empty()) {
        const Result<TargetPtr> target = options.library->targets().find(options.target);
        if (!target)
            return failure(target);
        parsed.target = *target;
    }
    for (const std::string& text : options.inputShapes) {
        const std::size_t equals = text.rfind('=');
        const std::optional<Shape> shape =
            equals == std::string::npos ? std::nullopt : parseShape(text.substr(equals + 1));
        if (!shape || equals == 0)
            return fail("--input-shape takes NAME=1,5,24, not \"{}\".", text);
        parsed.inputShapes[text.substr(0, equals)] = *shape;
    }
    return parsed;
}

} // namespace

Result<std::shared_ptr<const Analysis>> openAndAnalyse(const Options& options, Console& console)
{
    console.showActivity("Reading the model");
    Result<AnalysisOptions> analysisOptions = analysisOptionsOf(options);
    if (!analysisOptions)
        return failure(analysisOptions);
    Result<Snapshot> snapshot =
        openModel(options.model, {.tags = split(options.tags, ','), .checkpoint = options.checkpoint, .isBrief = true});
    if (!snapshot)
        return failure(snapshot);
    if (TargetPtr& target = analysisOptions->target; target && !target->reads(snapshot->dialect)) {
        target = firstTargetFor(snapshot->dialect, target);
        if (!target || !options.mayConvert)
            return fail("{} is {}, which the target {} does not read.{}", options.model,
                        toString(snapshot->origin->format), options.target,
                        target ? fmt::format(" repair takes it there through {}.", target->name) : "");
    }
    return std::make_shared<const Analysis>(*std::move(snapshot), *std::move(analysisOptions));
}

Result<VerifyOptions> verifyOptionsOf(const Options& options)
{
    return rememberedRuntimes().map([&](RuntimePaths remembered) {
        return VerifyOptions{.runtimes = {options.python, options.openVino, options.runtime, std::move(remembered),
                                          toDuration(options.runtimeLimit)},
                             .inputs = options.inputs,
                             .tolerance = options.tolerance,
                             .isForTarget = !options.target.empty(),
                             .library = options.library};
    });
}

Result<Diagnosis> openAndDiagnose(const Options& options, Console& console)
{
    const Result<std::shared_ptr<const Analysis>> analysis = openAndAnalyse(options, console);
    console.showActivity("Checking");
    if (!analysis)
        return failure(analysis);
    const CheckOptions checkOptions{.readsWeights =
                                        options.readsWeights ||
                                        (*analysis)->snapshot().origin->format.container == Container::Checkpoint};
    return diagnose(*analysis, checkOptions, options.library);
}

Result<std::optional<Format>> formatOf(const Options& options)
{
    if (!options.format.empty() && !parseFormat(options.format))
        return fail("There is no format \"{}\". The formats are pb, pbtxt, meta, saved-model and ir.", options.format);
    return parseFormat(options.format);
}

} // namespace gm
