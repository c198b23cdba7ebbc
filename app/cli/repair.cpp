#include "cli/commands.h"
#include "deploy/job/job.h"
#include "deploy/job/steps.h"
#include "pipeline/repair_policy.h"
#include "report/report.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

/// All that the command line asks for, read before any work is done.
struct Plan {
    ScriptLimits limits;
    Recipe recipe;
    StepChoices steps;
    OutputFiles outputs;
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
                .map([&](const Pass& pass) { plan.steps.passes.push_back(stepFor(pass, call.second)); });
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
                    .inputs = {options.recipe, options.inputs}};
    if (options.skipsAutomatic)
        plan.steps.repairs = StepChoices::Repairs::None;
    for (const Options::Step& given : options.steps) {
        if (const Result<> added = addStep(plan, given, *options.library); !added)
            return failure(added);
    }
    for (const std::string& text : options.keyMaps) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            return fail("--map takes OLD=NEW, not \"{}\".", text);
        plan.steps.keys.arguments[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return (options.recipe.empty() ? Recipe() : loadRecipe(options.recipe)).map([&](Recipe recipe) {
        plan.recipe = std::move(recipe);
        return std::move(plan);
    });
}

JobRequest requestOf(const Options& options, const Plan& plan, Console& console)
{
    return {.files = plan.outputs,
            .target = options.library->targets().find(options.target).value_or(nullptr),
            .run = options.verifies ? JobRequest::Run::Always : JobRequest::Run::IfConverting,
            .isForced = options.isForced,
            .isDryRun = options.isDryRun,
            .command = options.words,
            .renderReport = reportAsHtml,
            .showActivity = [&](const char* activity) { console.showActivity(activity); }};
}

int printOutcome(const Options& options, JobResult job, Console& console)
{
    Findings& findings = job.artifacts.front().result.findings;
    // The source's format says nothing of the output's, and would hide the real blocker.
    if (!job.artifacts.front().isReadBack && std::ranges::any_of(findings, outlastsSaving)) {
        std::erase_if(findings, [](const Finding& finding) { return finding.is(CheckProperty::AboutFormat); });
        if (!options.skipsAutomatic)
            dropFindingsThatWait(findings);
    }
    if (options.isJson)
        printRepairJson(console, job, job.isWritten() ? options.output : "");
    for (const Artifact& artifact : job.artifacts) {
        console.leave(artifact.result);
        if (!options.isJson)
            printArtifact(console, artifact);
    }
    if (job.isWritten() || options.isDryRun) {
        for (const std::string& warning : job.warnings)
            console.tell("warning: " + warning);
    }
    for (const std::filesystem::path& file : job.files)
        console.tell("Saved " + file.string());
    if (!job.isWritten() && !options.isDryRun) {
        const Artifact& last = job.artifacts.back();
        const bool couldAsk = !last.verification && last.isReadBack && !last.result.hasErrors();
        console.tell(fmt::format("Nothing was written, since {}{}. --force writes anyway.", job.blocker,
                                 couldAsk ? "; --verify asks your runtime" : ""));
    }
    return job.blocker.empty() && !job.awaitsConverter ? kNoErrors : kErrorsFound;
}

} // namespace

Result<int> runRepair(const Options& given, Console& console)
{
    const Result<Plan> plan = planOf(given);
    if (!plan)
        return failure(plan);
    Options options = given;
    options.target = given.target.empty() ? plan->recipe.target : given.target;
    options.mayConvert = true;
    Result<Diagnosis> start = openAndDiagnose(options, console);
    if (const Result<> usable = start ? checkOutputs(*start->analysis, plan->outputs) : failure(start); !usable)
        return failure(usable);
    JobRequest request = requestOf(options, *plan, console);
    const bool runs = request.runs(*start->analysis);
    const Result<VerifyOptions> verifying = runs ? verifyOptionsOf(options) : VerifyOptions();
    if (!verifying)
        return failure(verifying);
    request.verifying = *verifying;

    // A large model's first analysis is kept only for those who ask about it.
    const Diagnosis original = runs || !options.report.empty() ? *start : Diagnosis();
    console.showActivity("Repairing");
    Pipeline pipeline(*std::move(start), plan->limits);
    if (const Result<> replayed = pipeline.replay(plan->recipe.steps); !replayed) {
        console.tell(replayed.error().message + " Nothing was written.");
        return kErrorsFound;
    }
    const Result<PlannedSteps> planned = planSteps(pipeline, plan->steps, plan->outputs);
    if (!planned)
        return failure(planned);
    for (const std::string& name : planned->idle)
        console.tell(name + " found nothing to do.");
    console.leave(pipeline.diagnosis());
    request.model = {original, pipeline.diagnosis(), pipeline.steps(), pipeline.reports()};
    request.hasDeclined = !planned->declined.empty();
    // The files come first, since whoever reads the printed lines may be gone.
    return runJob(std::move(request)).map([&](JobResult job) {
        return printOutcome(options, std::move(job), console);
    });
}

} // namespace gm
