#include "deploy/job/deployment_plan.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/feeds.h"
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

Result<DeploymentPlan> attempt(const Diagnosis& start, const DeploymentChoices& choices, const ScriptLimits& limits)
{
    StepChoices steps{.shapes = choices.shapes, .repairs = StepChoices::Repairs::All};
    if (!choices.signature.empty())
        steps.cuts = {{Step::Kind::Pass, "freeze", {{"signature", choices.signature}}}};
    else if (!choices.outputs.empty())
        steps.cuts = {{Step::Kind::Pass, "extract", {{"outputs", join(choices.outputs, ",")}}}};
    const OutputFiles files{.model = choices.output.empty() ? "model" : choices.output,
                            .suitsTarget = choices.output.empty()};
    if (const Result<> named = checkOutputName(*start.analysis, files); !named)
        return failure(named);
    if (choices.splits) {
        Result<DeploymentPlan> plan = attemptSplit(Pipeline(start, limits), steps, choices.cuts, files);
        if (plan || !choices.cuts.empty())
            return plan;
    }
    Pipeline pipeline(start, limits);
    Result<PlannedSteps> planned = planSteps(pipeline, steps, files);
    if (!planned)
        return failure(planned);
    const Diagnosis& result = pipeline.diagnosis();
    DeploymentPlan plan{result, pipeline.steps(), std::move(planned->inputs)};
    for (const PerformedStep& performed : plan.steps) {
        if (performed.step.kind == Step::Kind::Repair && !performed.reports.empty())
            plan.choices.push_back(titleOfPass(*result.library, performed.reports.front().pass));
    }
    const Snapshot& snapshot = result.snapshot();
    plan.needsCheckpoint = !snapshot.variables.checkpoint && snapshot.origin->checkpointBeside.empty() &&
                           contains(result.findings, "variable-without-value", &Finding::check);
    plan.format = formatOf(*result.analysis, files);
    plan.errorCount = static_cast<int>(std::ranges::count_if(result.findings, outlastsSaving));
    if (!planned->declined.empty()) {
        plan.blocker = planned->declined;
        ++plan.errorCount;
    } else if (plan.errorCount > 0) {
        plan.blocker = describeBlocker(*std::ranges::find_if(result.findings, outlastsSaving), pipeline.reports());
    }
    return plan;
}

} // namespace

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
    const TargetPtr reader = firstTargetFor(model.snapshot().dialect, choices.target);
    const Diagnosis start = reader->name == model.analysis->target().name
                                ? model
                                : diagnose(model.analysis->forTarget(reader), model.options, model.library);
    Result<DeploymentPlan> plan = attempt(start, choices, limits);
    const auto blockersOf = [](const DeploymentPlan& tried) {
        return std::tuple(tried.errorCount, !tried.split && tried.result.isUncertain(),
                          tried.split ? 1 - tried.split->share : 0);
    };
    if (!plan || blockersOf(*plan) == std::tuple(0, false, 0))
        return plan;
    // Most findings do not say that a size is what they lack, so that is tried.
    const GraphAnalysis& main = plan->result.analysis->main();
    DeploymentChoices guessed = choices;
    std::vector<SizedInput> withoutRank;
    for (const NodeId id : interfaceOf(*plan->result.analysis).inputs) {
        const Shape& shape = main.outputShape(id);
        if (shape.hasRank() && !shape.isFullyKnown())
            guessed.shapes.try_emplace(main.index[id].name, seededShape(main, id));
        else if (!shape.hasRank() && isFloat(main.facts({id, 0}).dtype))
            withoutRank.push_back({main.index[id].name});
    }
    if (guessed.shapes != choices.shapes) {
        Result<DeploymentPlan> sized = attempt(start, guessed, limits);
        // The inputs of other signatures may go on the way.
        const auto isGone = [&](const auto& entry) {
            return !choices.shapes.contains(entry.first) &&
                   sized->result.analysis->main().index.find(entry.first) == kNoNode;
        };
        if (sized && std::erase_if(guessed.shapes, isGone) > 0)
            sized = attempt(start, guessed, limits);
        if (sized && blockersOf(*sized) < blockersOf(*plan))
            plan = std::move(sized);
        // The sizes that were made up served only to try the steps.
        for (SizedInput& input : plan->inputs) {
            if (!choices.shapes.contains(input.name) && input.declared.rank() > 0)
                input.chosen =
                    input.declared.rank() > 1 ? input.declared.withDim(0, input.chosen.dim(0)) : input.declared;
        }
    }
    if (plan->errorCount > 0 || (!plan->split && plan->result.isUncertain()))
        append(plan->inputs, withoutRank);
    if (plan->errorCount > 0 && !choices.splits && !plan->needsCheckpoint && maySplit(plan->result)) {
        guessed.splits = true;
        if (const Result<DeploymentPlan> parted = attempt(start, guessed, limits); parted && parted->split)
            plan->proposal = parted->split->sentence();
    }
    return plan;
}

} // namespace gm
