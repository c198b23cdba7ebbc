#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"

#include "checkpoint/checkpoint.h"
#include "formats/save.h"
#include "report/report.h"
#include "script/user_passes.h"

namespace gm {
namespace {

/// All that the command line asks for, read before any work is done.
struct Plan {
    ScriptLimits limits;
    Recipe recipe;
    Step keys{Step::Kind::PairKeys};
    std::vector<Step> steps;
};

Result<Step> loadStep(const Options::Step& given, const ScriptLimits& limits)
{
    std::error_code ignored;
    const bool isWholeName = given.isScript && std::filesystem::exists(given.text, ignored);
    return (isWholeName ? std::pair(given.text, PassArguments()) : parsePassCall(given.text))
        .and_then([&](const std::pair<std::string, PassArguments>& call) {
            return (given.isScript ? loadPassFile(call.first, limits) : findAnyPass(call.first, limits))
                .map([&](const Pass& pass) { return stepFor(pass, call.second); });
        });
}

Result<Plan> planOf(const Options& options)
{
    if (options.output.empty() && options.checkpointOutput.empty() && !options.isDryRun)
        return fail("repair needs -o OUT or --checkpoint-out PREFIX, or --dry-run to write nothing.");
    Plan plan{{.time = toDuration(options.timeLimit), .memory = static_cast<std::size_t>(options.memoryLimit) << 20}};
    for (const Options::Step& given : options.steps) {
        Result<Step> step = loadStep(given, plan.limits);
        if (!step)
            return failure(step);
        plan.steps.push_back(*std::move(step));
    }
    for (const std::string& text : options.keyMaps) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            return fail("--map takes OLD=NEW, not \"{}\".", text);
        plan.keys.arguments[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return (options.recipe.empty() ? Recipe() : loadRecipe(options.recipe)).map([&](Recipe recipe) {
        plan.recipe = std::move(recipe);
        return std::move(plan);
    });
}

/// Returns whether a step that was asked for declined to do anything.
Result<bool> applyAll(Pipeline& pipeline, const Options& options, const Plan& plan)
{
    const auto repairAll = [&] {
        return options.skipsAutomatic ? Result<>() : pipeline.perform({Step::Kind::RepairAll});
    };
    Result<> done =
        pipeline.storeInputShapes()
            .and_then([&] { return pipeline.perform(plan.keys); })
            .and_then([&] { return options.checkpointOutput.empty() ? Result<>() : pipeline.renameCheckpointKeys(); })
            .and_then(repairAll);
    bool isRefused = false;
    for (const Step& step : plan.steps) {
        const std::size_t before = pipeline.reports().size();
        done = done.and_then([&] { return pipeline.perform(step); });
        if (pipeline.reports().size() > before)
            isRefused =
                isRefused || (pipeline.reports().back().changes.empty() && !pipeline.reports().back().declined.empty());
    }
    // A pass can uncover faults, as inlining does with the ops of a function.
    if (!plan.steps.empty())
        done = done.and_then(repairAll);
    return done.map([&] { return isRefused; });
}

Result<> writeModel(const Options& options, const Analysis& analysis, const Console& console)
{
    if (!options.checkpointOutput.empty()) {
        const std::shared_ptr<const Checkpoint>& checkpoint = analysis.snapshot().variables.checkpoint;
        if (!checkpoint)
            return fail(
                "--checkpoint-out needs variables and their values: give --checkpoint, and do not freeze them.");
        console.showActivity("Writing the checkpoint");
        if (Result<> written = writeCheckpoint(*checkpoint, options.checkpointOutput, true); !written)
            return written;
        console.tell("Saved " + options.checkpointOutput);
    }
    return options.output.empty() ? Result<>() : saveOutput(options, analysis, console);
}

Result<> writeRecords(const Options& options, const Handover& handover, const Console& console)
{
    const Snapshot& source = handover.original.snapshot();
    Result<> written;
    if (!options.recipeOutput.empty())
        written = saveBeside(source, options.recipeOutput,
                             encodeRecipe(recipeOf(handover.steps, handover.result.analysis->target())), console);
    return written && !options.report.empty() ? saveBeside(source, options.report, reportAsHtml(handover), console)
                                              : written;
}

/// Why nothing is to be written; empty if all is well.
std::string objectionTo(const Handover& handover, bool isRefused)
{
    if (handover.result.hasErrors() || isRefused)
        return handover.result.hasErrors() ? "errors remain" : "a pass declined";
    return handover.verification && handover.verification->verdict != Verification::Verdict::Passed
               ? "the result was not verified"
               : "";
}

Result<int> conclude(const Options& options, const Pipeline& pipeline, Handover handover, bool isRefused,
                     const Console& console)
{
    const Diagnosis& result = handover.result;
    if (options.verifies) {
        console.showActivity("Running the model");
        VerifyOptions asSaved = verifyOptionsOf(options);
        if (!options.output.empty())
            asSaved.format = parseFormat(options.format).value_or(formatFor(result.snapshot(), options.output));
        Result<Verification> verification = verifyModel(*result.analysis, handover.original.analysis.get(), asSaved);
        if (!verification)
            return failure(verification);
        handover.verification = *std::move(verification);
    }
    if (!options.isJson) {
        printReports(console, pipeline.reports());
        printFindings(console, result.snapshot(), result.findings);
        printVerdict(console, result);
        printVerification(console, result.snapshot(), handover.verification.value_or(Verification()));
    }
    const std::string objection = objectionTo(handover, isRefused);
    const bool writes = !options.isDryRun && (objection.empty() || options.isForced);
    handover.output = writes ? options.output : "";
    if (const Result<> saved = writes ? writeModel(options, *result.analysis, console).and_then([&] {
            return writeRecords(options, handover, console);
        })
                                      : Result<>();
        !saved)
        return failure(saved);
    if (!writes && !options.isDryRun)
        console.tell(fmt::format("Nothing was written, since {}. --force writes anyway.", objection));
    if (options.isJson)
        printRepairJson(console, pipeline, handover.output);
    return objection.empty() ? kNoErrors : kErrorsFound;
}

} // namespace

Result<int> runRepair(const Options& options, const Console& console)
{
    const Result<Plan> plan = planOf(options);
    if (!plan)
        return failure(plan);
    Options opening = options;
    opening.target = options.target.empty() ? plan->recipe.target : options.target;
    Result<Diagnosis> start = openAndDiagnose(opening, console);
    if (!start)
        return failure(start);
    if (const Result<> usable = checkOutput(options, start->snapshot()); !usable)
        return failure(usable);

    // A large model's first analysis is kept only for those who ask about it.
    const bool needsOriginal = options.verifies || !options.report.empty() || !options.recipeOutput.empty();
    Handover handover{.original = needsOriginal ? *start : Diagnosis(), .command = options.words};
    console.showActivity("Repairing");
    Pipeline pipeline(*std::move(start), plan->limits);
    if (const Result<> replayed = pipeline.replay(plan->recipe.steps); !replayed) {
        console.tell(replayed.error().message + " Nothing was written.");
        return kErrorsFound;
    }
    const Result<bool> isRefused = applyAll(pipeline, options, *plan);
    if (!isRefused)
        return failure(isRefused);
    handover.result = pipeline.diagnosis();
    handover.original = needsOriginal ? handover.original : handover.result;
    handover.steps = pipeline.steps();
    return conclude(options, pipeline, std::move(handover), *isRefused, console);
}

} // namespace gm
