#include "deploy/job/deployment_plan.h"

#include "base/containers.h"
#include "base/text.h"
#include "checks/tensors/open_inputs.h"
#include "deploy/package/package.h"
#include "deploy/verify/feeds.h"
#include "diagnosis/select_ops.h"
#include "formats/origin.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

std::string describeBlocker(const Finding& error, const std::vector<PassReport>& reports)
{
    for (const PassReport& report : reports) {
        if (!report.declined.empty() && contains(error.repairs, report.pass))
            return fmt::format("{}; {} declines, since {}", error.cause, report.pass, report.declined.front());
    }
    return error.cause;
}

Result<DeploymentPlan> attemptSplit(Pipeline pipeline, const StepChoices& steps, const std::vector<std::string>& cuts,
                                    const OutputFiles& files)
{
    const GraphAnalysis& main = pipeline.diagnosis().analysis->main();
    std::vector<SizedInput> inputs;
    for (const auto& [name, shape] : steps.shapes)
        inputs.push_back({name, main.facts(main.index.findTensor(name)).shape, shape});
    Result<Split> split = planSplit(pipeline, steps, cuts);
    if (!split)
        return fail("The model cannot be split there, since {}.", split.error().message);
    const Format format = formatOf(*split->parts[split->main].model.analysis, files);
    return DeploymentPlan{.result = pipeline.diagnosis(),
                          .steps = pipeline.steps(),
                          .inputs = std::move(inputs),
                          .format = format,
                          .split = std::make_shared<const Split>(*std::move(split))};
}

auto blockersOf(const DeploymentPlan& plan)
{
    return std::tuple(plan.errorCount, !plan.split && plan.result.isUncertain(),
                      plan.split ? 1 - plan.split->share : 0);
}

/// Adds sizes for the open ones to the request, and returns the inputs that it has done that for.
std::map<std::string, Shape> guessSizes(PlanRequest& request, const Analysis& model)
{
    std::map<std::string, Shape> open = openInputsOf(model);
    std::erase_if(
        open, [&](const auto& input) { return !input.second.hasRank() || request.steps.shapes.contains(input.first); });
    for (const auto& [name, shape] : open)
        request.steps.shapes[name] = seededShape(model.main(), model.main().index.find(name));
    return open;
}

/// Tries the request with sizes for the open ones, and leaves those in it.
Result<DeploymentPlan> attemptWithSizes(PlanRequest& request, const Analysis& repaired)
{
    constexpr Dim kUsualImageSize = 224;
    const GraphAnalysis& main = repaired.main();
    const std::map<std::string, Shape> open = guessSizes(request, repaired);
    if (open.empty())
        return fail("");
    Result<DeploymentPlan> sized = attemptPlan(request);
    if (!sized)
        return sized;
    const std::map<std::string, Shape> first = request.steps.shapes;
    const bool isTooSmall =
        sized->errorCount > 0 && (sized->blocker.starts_with("set-input-shape") ||
                                  contains(sized->result.findings, "shape-conflict", &Finding::check));
    for (const auto& [name, shape] : open) {
        Shape& guess = request.steps.shapes[name];
        for (int axis = 1; isTooSmall && axis < shape.rank(); ++axis) {
            if (shape.dim(axis) < 0)
                guess = guess.withDim(axis, sizeWithinBounds(main.index[main.index.find(name)], axis, kUsualImageSize));
        }
        // The inputs of other signatures may go on the way.
        if (sized->result.analysis->main().index.find(name) == kNoNode)
            request.steps.shapes.erase(name);
    }
    return request.steps.shapes == first ? sized : attemptPlan(request);
}

/// It rests on sizes only where they leave more of the work in the target, or fewer parts.
void proposeSplit(DeploymentPlan& plan, const PlanRequest& request, const std::map<std::string, Shape>& guessed)
{
    std::optional<Split::Merit> best;
    for (const std::map<std::string, Shape>& shapes : {request.steps.shapes, guessed}) {
        StepChoices steps = request.steps;
        steps.shapes = shapes;
        steps.repairs = StepChoices::Repairs::Automatic;
        Pipeline pipeline(request.start, request.limits);
        if (const Result<Split> split = planSplit(pipeline, steps, {}); split && split->merit() > best) {
            best = split->merit();
            plan.proposal = split->sentence();
            plan.fitsDetectionLayer = split->fitsDetectionLayer;
            plan.guessedShapes = shapes;
        }
        if (best == Split::kBestMerit || guessed == request.steps.shapes)
            return;
    }
}

} // namespace

DeploymentPlan planOf(const Pipeline& pipeline, PlannedSteps planned, const OutputFiles& files)
{
    const Diagnosis& result = pipeline.diagnosis();
    DeploymentPlan plan{result, pipeline.steps(), std::move(planned.inputs)};
    for (const PerformedStep& performed : plan.steps) {
        if (performed.step.kind == Step::Kind::Repair && !performed.reports.empty())
            plan.choices.push_back(titleOfPass(*result.library, performed.reports.front().pass));
    }
    const Snapshot& snapshot = result.snapshot();
    plan.needsCheckpoint = !snapshot.variables.checkpoint && snapshot.origin->checkpointBeside.empty() &&
                           contains(result.findings, "variable-without-value", &Finding::check);
    plan.format = formatOf(*result.analysis, files);
    plan.errorCount = static_cast<int>(std::ranges::count_if(result.findings, outlastsSaving));
    if (!planned.declined.empty()) {
        plan.blocker = planned.declined;
        ++plan.errorCount;
    } else if (plan.errorCount > 0) {
        plan.blocker = describeBlocker(*std::ranges::find_if(result.findings, outlastsSaving), pipeline.reports());
    }
    return plan;
}

Result<DeploymentPlan> attemptPlan(const PlanRequest& request)
{
    if (request.splits) {
        Result<DeploymentPlan> plan =
            attemptSplit(Pipeline(request.start, request.limits), request.steps, request.cuts, request.files);
        if (plan || !request.cuts.empty())
            return plan;
    }
    Pipeline pipeline(request.start, request.limits);
    return planSteps(pipeline, request.steps, request.files).map([&](PlannedSteps planned) {
        return planOf(pipeline, std::move(planned), request.files);
    });
}

DeploymentPlan improvePlan(DeploymentPlan plan, const PlanRequest& request)
{
    if (blockersOf(plan) == std::tuple(0, false, 0))
        return plan;
    // Most findings do not say that a size is what they lack, so that is tried.
    const std::shared_ptr<const Analysis> repaired = plan.result.analysis;
    PlanRequest guessed = request;
    if (Result<DeploymentPlan> sized = attemptWithSizes(guessed, *repaired);
        sized && blockersOf(*sized) < blockersOf(plan)) {
        plan = *std::move(sized);
        plan.guessedShapes = guessed.steps.shapes;
    }
    // The sizes that were made up served only to try the steps.
    for (SizedInput& input : plan.inputs) {
        if (!request.steps.shapes.contains(input.name) && input.declared.rank() > 0)
            input.chosen = input.declared.rank() > 1 ? input.declared.withDim(0, input.chosen.dim(0)) : input.declared;
    }
    const GraphAnalysis& main = repaired->main();
    for (const auto& [name, shape] : openInputsOf(*repaired)) {
        if (!shape.hasRank() && isFloat(main.facts(main.index.findTensor(name)).dtype) &&
            (plan.errorCount > 0 || (!plan.split && plan.result.isUncertain())))
            plan.inputs.push_back({name});
    }
    if (plan.errorCount > 0 && !request.splits && !plan.needsCheckpoint && maySplit(plan.result))
        proposeSplit(plan, request, guessed.steps.shapes);
    return plan;
}

std::optional<DeploymentPlan> planEvidentSplit(const PlanRequest& request)
{
    constexpr int kFewestNodes = 2000;
    const Diagnosis& model = request.start;
    int nodes = 0;
    for (const GraphId graph : model.snapshot().graphIds())
        nodes += model.snapshot().graphs[graph]->nodes.count();
    if (nodes < kFewestNodes || request.splits || !request.steps.passes.empty() || !maySplit(model) ||
        suppressionsForHost(model).empty())
        return std::nullopt;
    DeploymentPlan plan = planOf(Pipeline(model), {}, request.files);
    PlanRequest guessed = request;
    guessSizes(guessed, *model.analysis);
    proposeSplit(plan, request, guessed.steps.shapes);
    return plan.proposal.empty() ? std::nullopt : std::optional(std::move(plan));
}

bool isAutomaticOffer(const Library& library, const Finding& finding, const std::string& pass)
{
    const Result<const Pass*> found = library.findPass(pass);
    return finding.severity != Severity::Note &&
           (finding.isAutomatic(pass) || (found && isAutomatic(**found, finding.rule)));
}

std::string titleOfPass(const Library& library, const std::string& name)
{
    const Result<const Pass*> pass = library.findPass(name);
    if (pass && !(*pass)->title.empty())
        return (*pass)->title;
    return name.ends_with("-rules") ? "Rewrite what the target gets wrong" : name;
}

Result<DeploymentPlan> planDeployment(const Diagnosis& model, const DeploymentChoices& choices,
                                      const ScriptLimits& limits)
{
    TargetPtr reader = firstTargetFor(model.snapshot().dialect, choices.target);
    reader = choices.conversion.allowsSelectOps ? withSelectOps(reader) : reader;
    PlanRequest request{.start = reader->name == model.analysis->target().name &&
                                         hasSelectOps(*reader) == hasSelectOps(model.analysis->target())
                                     ? model
                                     : diagnose(model.analysis->forTarget(reader), model.options, model.library),
                        .steps = {.shapes = choices.shapes, .repairs = StepChoices::Repairs::All},
                        .files = {.model = "model", .suitsTarget = true},
                        .splits = choices.splits,
                        .cuts = choices.cuts,
                        .limits = limits};
    if (choices.endsInDetectionLayer)
        request.steps.passes.push_back({Step::Kind::Pass, "end-in-detection-layer"});
    if (choices.isForPackage)
        request.files = asPackage(*request.start.analysis, "package");
    if (!choices.signature.empty())
        request.steps.cuts = {{Step::Kind::Pass, "freeze", {{"signature", choices.signature}}}};
    else if (!choices.outputs.empty())
        request.steps.cuts = {{Step::Kind::Pass, "extract", {{"outputs", join(choices.outputs, ",")}}}};
    return attemptPlan(request).map([&](DeploymentPlan plan) { return improvePlan(std::move(plan), request); });
}

} // namespace gm
