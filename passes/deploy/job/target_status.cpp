#include "deploy/job/target_status.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/job/deployment_plan.h"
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

} // namespace

std::string TargetStatus::text() const
{
    constexpr std::array kStarts{"loads",       "repairable with one click", "needs ",
                                 "not known: ", "no repair helps: ",         "fails: "};
    return kStarts.at(static_cast<std::size_t>(kind)) + reason;
}

bool isTooLargeToTry(const Snapshot& snapshot)
{
    constexpr int kMostTriedNodes = 20000;
    constexpr std::size_t kMostBytes = std::size_t{256} << 20;
    return snapshot.main().nodes.count() > kMostTriedNodes || snapshot.origin->file.bytes.size() > kMostBytes;
}

TargetStatus statusOf(const Verdict& verdict)
{
    const Kind otherwise = verdict.isUncertain ? Kind::Unknown : Kind::Fails;
    return {verdict.target, verdict.firstError.empty() ? Kind::Loads : otherwise, verdict.firstError};
}

TargetStatus statusOf(const Diagnosis& model, const Verdict& verdict, const ScriptLimits& limits)
{
    const Result<DeploymentPlan> plan = verdict.firstError.empty() || isTooLargeToTry(model.snapshot())
                                            ? fail("")
                                            : planDeployment(model, {verdict.target}, limits);
    if (!plan)
        return statusOf(verdict);
    // Without those, nothing can be told of the rest.
    const bool lacksFacts = plan->needsCheckpoint || contains(plan->inputs, Shape(), &SizedInput::chosen);
    if (plan->errorCount > 0 && !lacksFacts)
        return {verdict.target, Kind::NoRepair, plan->blocker};
    if (const std::vector<std::string> needs = needsOf(*plan); !needs.empty())
        return {verdict.target, Kind::NeedsUser, join(needs, ", and ")};
    if (const Finding* doubt = findIf(plan->result.findings, &Finding::isUncertain))
        return {verdict.target, Kind::Unknown, doubt->cause};
    return {verdict.target, Kind::Repairable,
            plan->format == model.snapshot().origin->format ? "" : ", as a " + toString(plan->format)};
}

} // namespace gm
