#include "cli/commands.h"

#include "deploy/job/job.h"
#include "deploy/job/steps.h"
#include "deploy/job/target_status.h"
#include "deploy/package/package.h"
#include "pipeline/repair_policy.h"
#include "report/report.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::chrono::seconds kPatienceOfRepair{60};

/// All that the command line asks for, read before any work is done.
struct Plan {
    ScriptLimits limits;
    Recipe recipe;
    StepChoices steps;
    OutputFiles outputs;
};

Plan readPlan(const Options& options)
{
    if (options.output.empty() && options.checkpointOutput.empty() && !options.isDryRun)
        throw CannotWork("repair needs -o OUT or --checkpoint-out PREFIX, or --dry-run to write nothing.");
    if (options.conversion.measuresLayers && !options.conversion.isLossy())
        throw CannotWork("Here --locate needs --precision fp16 or int8. To find a difference in a model, use verify.");
    Plan plan{{.time = toDuration(options.timeLimit), .memory = static_cast<std::size_t>(options.memoryLimit) << 20}};
    plan.outputs = {.model = options.output,
                    .format = formatOf(options),
                    .checkpoint = options.checkpointOutput,
                    .recipe = options.recipeOutput,
                    .report = options.report,
                    .inputs = {options.recipe, options.inputs, options.conversion.calibration}};
    if (options.skipsAutomatic)
        plan.steps.repairs = StepChoices::Repairs::None;
    for (const Options::Step& given : options.steps) {
        std::error_code ignored;
        const bool isWholeName = given.isScript && std::filesystem::exists(given.text, ignored);
        const auto [name, arguments] =
            isWholeName ? std::pair(given.text, PassArguments()) : orEnd(parsePassCall(given.text));
        plan.outputs.inputs.push_back(given.isScript ? std::filesystem::path(name) : userPassPath(name));
        const Pass pass =
            orEnd(given.isScript ? loadPassFile(name, plan.limits) : options.library->readPass(name, plan.limits));
        plan.steps.passes.push_back(stepFor(pass, arguments));
    }
    for (const std::string& text : options.keyMaps) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw CannotWork("--map takes OLD=NEW, not \"{}\".", text);
        plan.steps.keys.arguments[text.substr(0, equals)] = text.substr(equals + 1);
    }
    if (!options.recipe.empty())
        plan.recipe = orEnd(loadRecipe(options.recipe));
    return plan;
}

/// Splits the model if that is asked for and needed. If it would only end a doubt, it returns what it would come to.
std::string considerSplit(const Options& options, const StepChoices& steps, Pipeline& start, JobRequest& request,
                          Console& console)
{
    const bool isAsked = options.splits || !options.cuts.empty();
    const bool hasErrors = std::ranges::any_of(request.model.result.findings, outlastsSaving);
    if (options.cuts.empty() &&
        (!maySplit(request.model.result) || (!isAsked && (options.skipsAutomatic || hasErrors))))
        return {};
    console.showActivity("Looking for the cut");
    Result<Split> split = planSplit(start, steps, options.cuts);
    if (!split && !options.cuts.empty())
        throw CannotWork("The model cannot be split there, since {}.", split.error().message);
    if (!split && isAsked)
        console.tell(fmt::format("The model is not split, since {}.", split.error().message));
    if (!split || !isAsked)
        return split ? split->sentence() : "";
    request.model = {request.model.original, start.diagnosis(), start.steps(), start.reports()};
    request.split = std::make_shared<const Split>(*std::move(split));
    return {};
}

/// Leaves the model only the findings and offers that lead somewhere. `request` has the repair that was done.
Review reviewOutcome(const Options& options, JobResult& job, ReviewRequest request, std::string proposal)
{
    Artifact& model = job.artifacts.front();
    request.seeksNext = request.seeksNext && !job.blocker.empty() &&
                        (request.hasDeclined || firstObstacle(model.result.findings) != nullptr);
    Review review = reviewOf(std::move(model.result), request);
    model.result = review.diagnosis;
    Findings& findings = model.result.findings;
    // The source's format says nothing of the output's, and would hide the real blocker.
    if (!model.isReadBack && std::ranges::any_of(findings, outlastsSaving)) {
        std::erase_if(findings, [](const Finding& finding) { return finding.is(CheckProperty::AboutFormat); });
        if (!options.skipsAutomatic)
            dropFindingsThatWait(findings);
    }
    // A run has not ended the doubt.
    if (!proposal.empty() && options.verifies && !job.blocker.empty())
        review.next = NextRepair{.prospect = NextRepair::Prospect::Splits, .proposal = proposal};
    if (proposal.empty() && review.next)
        proposal = review.next->proposal;
    if (!job.blocker.empty())
        putSplitFirst(findings, proposal);
    if (Artifact& last = job.artifacts.back(); last.verification && !last.verification->failure.empty())
        last.result = withRun(last.result, knownRunOf(*last.verification, last.result.analysis->target()));
    return review;
}

int printOutcome(const Options& options, const JobResult& job, const Review& review, Console& console)
{
    const Advice advice = adviceWithSelectOps(review, options, adviceAfterRepair);
    if (options.isJson)
        printRepairJson(console, job, job.isWritten() ? options.output : "", advice);
    const Listing listing{options.listsAll, review.remarks, review.next.has_value() && !job.isWritten()};
    for (const Artifact& artifact : job.artifacts) {
        console.leave(artifact.result);
        if (!options.isJson)
            printArtifact(console, artifact, listing);
    }
    for (const std::string& line : options.isJson ? std::vector<std::string>() : describeParts(job))
        console.print(line);
    if (job.isWritten() || options.isDryRun) {
        for (const std::string& warning : job.warnings)
            console.tell("warning: " + warning);
    }
    for (const std::filesystem::path& file : job.files)
        console.tell("Saved " + file.string());
    if (!job.isWritten() && !options.isDryRun)
        console.tell(fmt::format("Nothing was written, since {}. --force writes anyway.", job.blocker));
    if (!options.isJson)
        printAdvice(console, advice);
    return job.blocker.empty() && !job.awaitsConverter ? kNoErrors : kErrorsFound;
}

} // namespace

int runRepair(const Options& given, Console& console)
{
    Plan plan = readPlan(given);
    Options options = given;
    options.target = given.target.empty() ? plan.recipe.target : given.target;
    options.mayConvert = true;
    Diagnosis start = openAndDiagnose(options, console);
    if (options.deploys)
        plan.outputs = asPackage(*start.analysis, options.output, plan.outputs);
    orEnd(checkOutputs(*start.analysis, plan.outputs));
    orEnd(checkConversion(options.conversion, start.analysis->target(), start.snapshot().dialect, plan.outputs.model));
    JobRequest request{.files = plan.outputs,
                       .target = options.library->targets().find(options.target).value_or(nullptr),
                       .run = options.verifies ? JobRequest::Run::Always : JobRequest::Run::IfConverting,
                       .verifying = {.conversion = options.conversion},
                       .isForced = options.isForced,
                       .isDryRun = options.isDryRun,
                       .command = options.words,
                       .renderReport = reportAsHtml,
                       .showActivity = [&](const char* activity) { console.showActivity(activity); }};
    const bool runs = request.runs(*start.analysis);
    if (runs)
        request.verifying = verifyOptionsOf(options);

    // A large model's first analysis is kept only for those who ask about it.
    const Diagnosis original = runs || !options.report.empty() ? start : Diagnosis();
    console.showActivity("Repairing");
    Pipeline pipeline(std::move(start), plan.limits);
    if (const Result<> replayed = pipeline.replay(plan.recipe.steps); !replayed) {
        console.tell(replayed.error().message + " Nothing was written.");
        return kErrorsFound;
    }
    // It shares the model's first analysis, which is large for a large model.
    std::optional<Pipeline> beforeSteps;
    if (options.splits || !options.cuts.empty() || !isTooLargeToTry(pipeline.diagnosis().snapshot()))
        beforeSteps = pipeline;
    const PlannedSteps planned = orEnd(planSteps(pipeline, plan.steps, plan.outputs));
    for (const std::string& name : planned.idle)
        console.tell(name + " found nothing to do.");
    console.leave(pipeline.diagnosis());
    request.model = {original, pipeline.diagnosis(), pipeline.steps(), pipeline.reports()};
    request.hasDeclined = !planned.declined.empty();
    ReviewRequest review{.seeksNext = !options.skipsAutomatic,
                         .hasDeclined = request.hasDeclined,
                         .triesAllOffers = options.isJson || options.listsAll,
                         .patience = kPatienceOfRepair};
    if (!options.skipsAutomatic) {
        review.asked = {beforeSteps ? beforeSteps->diagnosis() : pipeline.diagnosis(),
                        plan.steps,
                        plan.outputs,
                        options.splits || !options.cuts.empty(),
                        options.cuts,
                        plan.limits};
        review.done = planOf(pipeline, planned, plan.outputs);
    }
    std::string proposal;
    if (beforeSteps && !request.hasDeclined)
        proposal = considerSplit(options, plan.steps, *beforeSteps, request, console);
    review.seeksNext = review.seeksNext && !request.split;
    // The files come first, since whoever reads the printed lines may be gone.
    JobResult job = orEnd(runJob(std::move(request)));
    console.showActivity("Looking for what would help");
    const Review reviewed = reviewOutcome(options, job, std::move(review), std::move(proposal));
    return printOutcome(options, job, reviewed, console);
}

int runDeploy(const Options& given, Console& console)
{
    if (given.output.empty())
        throw CannotWork("deploy needs -o FOLDER.");
    Options options = given;
    options.deploys = options.verifies = true;
    return runRepair(options, console);
}

} // namespace gm
