#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"

#include "base/temporary_folder.h"
#include "deploy/job/export.h"
#include "formats/save.h"
#include "report/report.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

/// All that the command line asks for, read before any work is done.
struct Plan {
    ScriptLimits limits;
    Recipe recipe;
    Step keys{Step::Kind::PairKeys};
    std::vector<Step> steps;
    ExportRequest outputs;
};

Result<> addStep(Plan& plan, const Options::Step& given, const Library& library)
{
    std::error_code ignored;
    const bool isWholeName = given.isScript && std::filesystem::exists(given.text, ignored);
    return (isWholeName ? std::pair(given.text, PassArguments()) : parsePassCall(given.text))
        .and_then([&](const std::pair<std::string, PassArguments>& call) {
            plan.outputs.inputs.push_back(given.isScript ? std::filesystem::path(call.first)
                                                         : userPassPath(call.first));
            return (given.isScript ? loadPassFile(call.first, plan.limits) : library.readPass(call.first, plan.limits))
                .map([&](const Pass& pass) { plan.steps.push_back(stepFor(pass, call.second)); });
        });
}

Result<Plan> planOf(const Options& options)
{
    if (options.output.empty() && options.checkpointOutput.empty() && !options.isDryRun)
        return fail("repair needs -o OUT or --checkpoint-out PREFIX, or --dry-run to write nothing.");
    Plan plan{{.time = toDuration(options.timeLimit), .memory = static_cast<std::size_t>(options.memoryLimit) << 20}};
    const Result<std::optional<Format>> format = formatOf(options);
    if (!format)
        return failure(format);
    plan.outputs = {.model = options.output,
                    .format = *format,
                    .checkpoint = options.checkpointOutput,
                    .recipe = options.recipeOutput,
                    .report = options.report,
                    .renderReport = reportAsHtml,
                    .inputs = {options.recipe, options.inputs}};
    for (const Options::Step& given : options.steps) {
        if (const Result<> added = addStep(plan, given, *options.library); !added)
            return failure(added);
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
Result<bool> applyAll(Pipeline& pipeline, const Options& options, const Plan& plan, const Console& console)
{
    const auto repairAll = [&] {
        return options.skipsAutomatic ? Result<>() : pipeline.perform({Step::Kind::RepairAll});
    };
    Result<> done =
        pipeline.storeInputShapes()
            .and_then([&] { return pipeline.perform(plan.keys); })
            .and_then([&] { return options.checkpointOutput.empty() ? Result<>() : pipeline.renameCheckpointKeys(); })
            .and_then(repairAll);
    bool isRefused = std::ranges::any_of(pipeline.reports(), [](const PassReport& report) {
        return report.pass == "set-input-shape" && !report.declined.empty();
    });
    const auto perform = [&](const Step& step) {
        const std::size_t before = pipeline.reports().size();
        return pipeline.perform(step).map([&] {
            isRefused = isRefused || (pipeline.reports().size() > before && pipeline.reports().back().changes.empty() &&
                                      !pipeline.reports().back().declined.empty());
            if (pipeline.reports().size() == before)
                console.tell(fmt::format("{} found nothing to do.", step.name));
        });
    };
    for (const Step& step : plan.steps)
        done = done.and_then([&] { return perform(step); });
    // A pass can uncover faults, as inlining does with the ops of a function.
    if (!plan.steps.empty())
        done = done.and_then(repairAll);
    if (const std::optional<Step> freeze = done && !isRefused && !options.skipsAutomatic
                                               ? stepToKeepValues(*pipeline.diagnosis().analysis, plan.outputs)
                                               : std::nullopt)
        done = perform(*freeze).and_then(repairAll);
    if (const std::optional<Step> fill = done && !isRefused && !options.skipsAutomatic
                                             ? stepToFillTables(*pipeline.diagnosis().analysis, plan.outputs)
                                             : std::nullopt)
        done = perform(*fill);
    return done.map([&] { return isRefused; });
}

bool isOfFormat(const Finding& finding)
{
    return finding.check == "file-format";
}

/// Saving can mend a model's format.
bool keepsErrorsOnceSaved(const Diagnosis& result)
{
    return std::ranges::any_of(result.findings, [](const Finding& finding) {
        return finding.severity == Severity::Error && !isOfFormat(finding);
    });
}

/// Why the result is not worth saving; empty if it may be.
std::string objectionToSaving(const Diagnosis& result, bool isRefused)
{
    if (keepsErrorsOnceSaved(result))
        return "errors remain";
    return isRefused ? "a pass declined" : "";
}

/// Whoever gives --verify wants no file without a run. A partial verification will do, as for a broken original.
std::string objectionToHandover(const Handover& handover)
{
    if (handover.verification && handover.verification->verdict > Verification::Verdict::Incomplete &&
        !handover.result.hasErrors())
        return "the result was not verified";
    const std::string objection = objectionToFile(handover);
    const bool couldAsk = !objection.empty() && !handover.result.hasErrors() && !handover.verification;
    return couldAsk ? objection + "; --verify asks your runtime" : objection;
}

/// The same model, for a run that is to leave nothing beside the outputs.
ExportRequest rehearsalOf(const ExportRequest& request, const Snapshot& snapshot, const TemporaryFolder& folder)
{
    if (request.model.empty())
        return {};
    return {.model = folder.path() / placeOf(request.model).filename(),
            .format = request.format.value_or(formatFor(snapshot, request.model)),
            .checkpoint = request.checkpoint.empty() ? "" : folder.path() / "values"};
}

/// From here on, the result is the file.
Result<> stageAndVerify(Export& files, Handover& handover, const Options& options, const Console& console)
{
    console.showActivity("Saving");
    Result<Diagnosis> written = files.stage(handover.result);
    if (!written)
        return failure(written);
    handover.result = *std::move(written);
    if (!options.verifies)
        return {};
    console.showActivity("Running the model");
    return verifyOptionsOf(options)
        .and_then([&](VerifyOptions chosen) {
            chosen.steps = handover.steps;
            return files.verify(handover.original.analysis.get(), std::move(chosen));
        })
        .map([&](Verification verification) { handover.verification = std::move(verification); });
}

void printOutcome(const Console& console, const Pipeline& pipeline, const Handover& handover)
{
    const Diagnosis& result = handover.result;
    printReports(console, pipeline.reports());
    printFindings(console, *result.library, result.snapshot(), result.findings);
    printVerdict(console, result);
    if (handover.verification)
        printVerification(console, *result.library, result.snapshot(), *handover.verification);
}

Result<int> conclude(const Options& options, const Plan& plan, const Pipeline& pipeline, Handover handover,
                     bool isRefused, const Console& console)
{
    std::string objection = objectionToSaving(handover.result, isRefused);
    const bool mayWrite = !options.isDryRun && (objection.empty() || options.isForced);
    const bool rehearses = !mayWrite && (objection.empty() || options.verifies);
    std::optional<TemporaryFolder> scratch;
    Export files(rehearses ? rehearsalOf(plan.outputs, handover.result.snapshot(), scratch.emplace()) : plan.outputs);
    if (const Result<> staged = mayWrite || rehearses ? stageAndVerify(files, handover, options, console) : Result<>();
        !staged)
        return failure(staged);
    // The source's format says nothing of the output's, and would hide the real obstacle.
    if (!mayWrite && !rehearses && keepsErrorsOnceSaved(handover.result)) {
        std::erase_if(handover.result.findings, isOfFormat);
        if (!options.skipsAutomatic)
            dropFindingsThatWait(handover.result.findings);
    }
    objection = objection.empty() ? objectionToHandover(handover) : objection;
    const bool writes = mayWrite && (objection.empty() || options.isForced);
    // The files come first, since whoever reads the printed lines may be gone.
    if (const Result<> committed = writes ? files.commit(handover) : Result<>(); !committed)
        return failure(committed);

    console.leave(pipeline.diagnosis());
    console.leave(handover.result);
    if (options.isJson)
        printRepairJson(console, pipeline.reports(), handover, writes ? options.output : "");
    else
        printOutcome(console, pipeline, handover);
    for (const std::string& warning : writes || options.isDryRun ? files.warnings() : std::vector<std::string>())
        console.tell("warning: " + warning);
    for (const std::string& path : {options.checkpointOutput, options.output, options.recipeOutput, options.report}) {
        if (writes && !path.empty())
            console.tell("Saved " + path);
    }
    if (!writes && !options.isDryRun)
        console.tell(fmt::format("Nothing was written, since {}. --force writes anyway.", objection));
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
    if (const Result<> usable = checkSparesInputs(start->snapshot(), plan->outputs); !usable)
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
    const Result<bool> isRefused = applyAll(pipeline, options, *plan, console);
    if (!isRefused)
        return failure(isRefused);
    handover.result = pipeline.diagnosis();
    handover.original = needsOriginal ? handover.original : handover.result;
    if (needsOriginal)
        handover.steps = pipeline.steps();
    return conclude(opening, *plan, pipeline, std::move(handover), *isRefused, console);
}

} // namespace gm
