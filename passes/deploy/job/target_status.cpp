#include "deploy/job/target_status.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/job/deployment_plan.h"
#include "deploy/verify/runner.h"
#include "formats/origin.h"

namespace gm {
namespace {

using Kind = TargetStatus::Kind;

std::vector<std::string> needsOf(const DeploymentPlan& plan)
{
    std::vector<std::string> needs;
    if (plan.needsCheckpoint)
        needs.emplace_back("a checkpoint");
    if (!plan.inputs.empty())
        needs.push_back("the shape of " + joinFirst(mapped(plan.inputs, &SizedInput::name)));
    if (!plan.choices.empty())
        needs.push_back("your consent to: " + joinFirst(plan.choices));
    return needs;
}

TargetStatus statusOf(const Verdict& verdict)
{
    const Kind otherwise = verdict.isUncertain ? Kind::Unknown : Kind::Fails;
    return {verdict.target, verdict.firstError.empty() ? Kind::Loads : otherwise, verdict.firstError};
}

TargetStatus statusWithRun(const Diagnosis& model, const std::optional<KnownRun>& run)
{
    const Diagnosis weighed = withRun(model, run);
    TargetStatus status = statusOf(verdictFor(model.analysis->options().target, weighed.findings));
    status.isOfRun = run && (status.kind == Kind::Loads || (!run->failure.empty() && !model.hasErrors()));
    if (status.isOfRun && status.kind == Kind::Loads)
        status.reason = fmt::format(": a run in {} has passed", run->runtime);
    return status;
}

} // namespace

std::string TargetStatus::text() const
{
    constexpr std::array kStarts{"loads",       "repairable with one click", "needs ", "needs a split: ",
                                 "not known: ", "no repair helps: ",         "fails: "};
    return kStarts.at(static_cast<std::size_t>(kind)) + reason;
}

std::string caveatOf(const Analysis& model)
{
    if (!model.main().index.withOp([](std::string_view op) { return op == "UnidirectionalSequenceLstm"; }).empty())
        return "with its own LSTM, whose state the host resets";
    return hasOwnOps(model) ? "with its own detection layer" : model.target().caveat;
}

bool isTooLargeToTry(const Snapshot& snapshot)
{
    constexpr int kMostTriedNodes = 20000;
    constexpr std::size_t kMostBytes = std::size_t{256} << 20;
    return snapshot.main().nodes.count() > kMostTriedNodes || snapshot.origin->file.bytes.size() > kMostBytes;
}

TargetStatus statusOf(const Diagnosis& model, const KnownRuns& recent)
{
    return statusWithRun(model, knownRunOf(*model.analysis, model.analysis->target(), recent));
}

std::vector<TargetStatus> statusesOf(const Diagnosis& model, const KnownRuns& recent, const std::atomic<bool>* stop)
{
    return mapped(verdictsOf(model, stop), [&](const Verdict& verdict) {
        const std::optional<KnownRun> run = knownRunOf(*model.analysis, *verdict.target, recent);
        if (!run)
            return statusOf(verdict);
        return statusWithRun(diagnose(model.analysis->forTarget(verdict.target), model.options, model.library), run);
    });
}

TargetStatus afterTrial(const Diagnosis& model, TargetStatus status, const ScriptLimits& limits)
{
    if (status.kind == Kind::Loads || status.isOfRun || isTooLargeToTry(model.snapshot()))
        return status;
    const Result<DeploymentPlan> plan = planDeployment(model, {status.target}, limits);
    if (!plan)
        return status;
    if (!plan->proposal.empty())
        return {status.target, Kind::NeedsSplit, plan->proposal};
    // Without those, nothing can be told of the rest.
    const bool lacksFacts = plan->needsCheckpoint || contains(plan->inputs, Shape(), &SizedInput::chosen);
    if (plan->errorCount > 0 && !lacksFacts)
        return {status.target, Kind::NoRepair, plan->blocker};
    if (const std::vector<std::string> needs = needsOf(*plan); !needs.empty())
        return {status.target, Kind::NeedsUser, join(needs, ", and ")};
    if (const Finding* doubt = findIf(plan->result.findings, &Finding::isUncertain))
        return {status.target, Kind::Unknown, doubt->cause};
    return {status.target, Kind::Repairable,
            plan->format == model.snapshot().origin->format ? "" : ", as a " + toString(plan->format)};
}

} // namespace gm
