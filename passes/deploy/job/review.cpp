#include "deploy/job/review.h"

#include "base/containers.h"
#include "base/text.h"
#include "checks/tensors/open_inputs.h"
#include "deploy/job/known_runs.h"
#include "deploy/job/offer_trials.h"
#include "deploy/job/only_loss.h"
#include "deploy/job/target_status.h"
#include "diagnosis/overview.h"
#include "script/library.h"

#include <condition_variable>
#include <ctime>
#include <thread>

namespace gm {
namespace {

using Prospect = NextRepair::Prospect;

constexpr std::chrono::milliseconds kPatienceForOffers{2000};

/// A flag that is set once the program has used so much more processor time, so that a busy machine gets the same
/// advice.
class TrialDeadline {
public:
    /// Without patience, it is only `stop`.
    TrialDeadline(std::optional<std::chrono::milliseconds> patience, const std::atomic<bool>* stop) : m_flag(stop)
    {
        if (!patience)
            return;
        m_flag = &m_isOver;
        m_end = std::clock() + (patience->count() * CLOCKS_PER_SEC / 1000);
        m_watcher = std::jthread([this](const std::stop_token& done) { watch(done); });
    }

    const std::atomic<bool>* flag() const { return m_flag; }

private:
    void watch(const std::stop_token& done)
    {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        while (!done.stop_requested() && std::clock() < m_end)
            never.wait_for(lock, done, std::chrono::milliseconds(20), [] { return false; });
        m_isOver = true;
    }

    const std::atomic<bool>* m_flag;
    std::clock_t m_end = 0;
    std::atomic<bool> m_isOver = false;
    std::jthread m_watcher;
};

Prospect prospectOf(const DeploymentPlan& plan)
{
    if (plan.errorCount > 0)
        return plan.proposal.empty() ? Prospect::Fails : Prospect::Splits;
    const bool hasDoubt = !plan.split && std::ranges::any_of(plan.result.findings, &Finding::isUncertain);
    return hasDoubt ? Prospect::Uncertain : Prospect::Loads;
}

PassArguments examplesOf(const Pass& pass)
{
    PassArguments arguments;
    for (const PassParameter& parameter : pass.parameters) {
        if (!parameter.example.empty())
            arguments[parameter.name] = parameter.example;
    }
    return arguments;
}

/// What stands on the command line for the repairs that were chosen at findings.
std::vector<Step> stepsForChoices(const DeploymentPlan& plan)
{
    std::vector<Step> steps;
    for (const PerformedStep& chosen : plan.steps) {
        if (chosen.step.kind != Step::Kind::Repair || chosen.reports.empty())
            continue;
        const Pass& pass = **plan.result.library->findPass(chosen.reports.front().pass);
        // The script of a target has other rules that need consent, which the user has not been told of.
        const bool namesRule = contains(pass.parameters, "ops", &PassParameter::name) &&
                               contains(pass.rules, chosen.step.name, &Rule::name);
        const Step step = stepFor(pass, namesRule ? PassArguments{{"ops", chosen.step.name}} : PassArguments());
        if (!contains(steps, step))
            steps.push_back(step);
    }
    return steps;
}

/// Finds the options that take a repair furthest, and tries them as the command line would.
class NextRepairSearch {
public:
    NextRepairSearch(PlanRequest request, const DeploymentPlan& plain) : m_request(std::move(request)), m_plain(plain)
    {
    }

    NextRepair run()
    {
        const bool isSettled = prospectOf(m_plain) == Prospect::Loads || prospectOf(m_plain) == Prospect::Splits;
        const DeploymentPlan best = isSettled ? m_plain : search();
        m_next.fixesBatch = best.errorCount == 0 && std::ranges::any_of(best.steps, [](const PerformedStep& done) {
                                return done.step.name == "fix-open-batch";
                            });
        m_next.prospect = prospectOf(best);
        m_next.format = best.format;
        m_next.proposal = best.proposal;
        m_next.needsCheckpoint = best.needsCheckpoint;
        if (m_next.prospect == Prospect::Fails)
            noteBlockers(best);
        // What was not tried in time may have helped.
        if (m_next.prospect == Prospect::Fails && m_request.limits.stop != nullptr && *m_request.limits.stop)
            m_next.prospect = Prospect::Untried;
        if (m_next.prospect == Prospect::Uncertain && !m_request.splits && maySplit(best.result)) {
            Pipeline start(m_request.start, m_request.limits);
            m_next.maySplitInstead = planSplit(start, requestFor(best).steps, {}).has_value();
        }
        noteInputs(best);
        return std::move(m_next);
    }

private:
    DeploymentPlan search()
    {
        PlanRequest all = m_request;
        all.steps.repairs = StepChoices::Repairs::All;
        const bool offersChoice = std::ranges::any_of(m_plain.result.findings, [&](const Finding& finding) {
            return !finding.repairs.empty() &&
                   !isAutomaticOffer(*m_plain.result.library, finding, finding.repairs.front());
        });
        if (std::optional<DeploymentPlan> advised = withAdvisedPasses(m_plain))
            return *std::move(advised);
        const DeploymentPlan chosen = offersChoice ? attemptPlan(all).value_or(m_plain) : m_plain;
        DeploymentPlan best = improvePlan(chosen, all);
        const bool hasGotFurther = !best.choices.empty() || !best.guessedShapes.empty();
        if (std::optional<DeploymentPlan> advised = hasGotFurther ? withAdvisedPasses(best) : std::nullopt)
            return *std::move(advised);
        if (best.errorCount > 0 || best.choices.empty())
            return best;
        // A pass that is run by its name goes through the whole graph, and may do something else.
        PlanRequest named = requestFor(best);
        const std::vector<Step> steps = stepsForChoices(best);
        append(named.steps.passes, steps);
        if (const Result<DeploymentPlan> plan = attemptPlan(named); plan && prospectOf(*plan) <= prospectOf(best)) {
            notePasses(steps, *plan);
            return best;
        }
        return improvePlan(m_plain, m_request);
    }

    /// With the sizes that the plan has made up.
    PlanRequest requestFor(const DeploymentPlan& plan) const
    {
        PlanRequest request = m_request;
        for (const auto& [name, shape] : plan.guessedShapes)
            request.steps.shapes[name] = shape;
        return request;
    }

    /// The plan with the passes that are advised for what it leaves, if it then loads. That goes before a split.
    std::optional<DeploymentPlan> withAdvisedPasses(const DeploymentPlan& start)
    {
        std::vector<Step> steps = stepsForChoices(start);
        Result<DeploymentPlan> plan = start;
        while (plan && addAdvisedSteps(plan->result, steps)) {
            PlanRequest named = requestFor(start);
            named.splits = false;
            append(named.steps.passes, steps);
            plan = attemptPlan(named);
            if (plan && prospectOf(*plan) == Prospect::Loads) {
                notePasses(steps, *plan);
                plan->guessedShapes = start.guessedShapes;
                return *std::move(plan);
            }
        }
        return std::nullopt;
    }

    /// Returns whether there were any that have not been asked for yet.
    bool addAdvisedSteps(const Diagnosis& model, std::vector<Step>& steps) const
    {
        const std::size_t before = steps.size();
        for (const Pass& pass : builtInPasses()) {
            const Step step = stepFor(pass, examplesOf(pass));
            const auto wantsIt = [&](const Finding& finding) {
                return (outlastsSaving(finding) || finding.isUncertain) &&
                       (std::ranges::any_of(pass.advisedFor, std::bind_front(&Finding::isOf, &finding)) ||
                        (!step.arguments.empty() && contains(finding.repairs, pass.name)));
            };
            if (!contains(steps, pass.name, &Step::name) && !contains(m_request.steps.passes, pass.name, &Step::name) &&
                std::ranges::any_of(model.findings, wantsIt))
                steps.push_back(step);
        }
        return steps.size() > before;
    }

    /// `plan` has run them.
    void notePasses(const std::vector<Step>& steps, const DeploymentPlan& plan)
    {
        append(m_request.steps.passes, steps);
        for (const Step& step : steps) {
            const auto arguments = mapped(step.arguments, [](const auto& one) { return one.first + "=" + one.second; });
            m_next.passes.push_back(step.name + (arguments.empty() ? "" : ":" + join(arguments, ",")));
            const PerformedStep* done = findBy(plan.steps, step, &PerformedStep::step);
            if (done == nullptr || done->reports.empty() || done->reports.front().exactness == Exactness::Exact)
                continue;
            const PassReport& report = done->reports.front();
            m_next.caveats.push_back(
                fmt::format("{} is {}", step.name, describeExactness(report.exactness, report.condition)));
            for (const auto& [name, value] : examplesOf(**plan.result.library->findPass(step.name)))
                m_next.caveats.back() += fmt::format(". {}={} is an example: put in your own", name, value);
        }
    }

    /// Only the batch is fixed, where that is enough.
    void noteInputs(const DeploymentPlan& best)
    {
        PlanRequest batch = m_request;
        for (const auto& [name, declared] : openInputsOf(*m_plain.result.analysis)) {
            if (const Shape* guess = findIn(best.guessedShapes, name)) {
                m_next.inputs.push_back({name, declared, *guess});
                batch.steps.shapes[name] = declared.withDim(0, guess->dim(0));
            } else if (!declared.hasRank() && m_next.prospect != Prospect::Splits &&
                       contains(best.inputs, name, &SizedInput::name)) {
                m_next.inputs.push_back({name});
            }
        }
        if (m_next.prospect != Prospect::Loads || best.split || batch.steps.shapes == best.guessedShapes)
            return;
        if (const Result<DeploymentPlan> plan = attemptPlan(batch); plan && prospectOf(*plan) == Prospect::Loads) {
            for (SizedInput& input : m_next.inputs)
                input.chosen = batch.steps.shapes[input.name];
            std::erase_if(m_next.inputs, [](const SizedInput& input) { return input.chosen == input.declared; });
        }
    }

    void noteBlockers(const DeploymentPlan& plan)
    {
        constexpr std::size_t kMostBlockers = 3;
        Findings errors = filtered(plan.result.findings, outlastsSaving);
        if (std::ssize(errors) < plan.errorCount)
            m_next.blockers.push_back(plan.blocker);
        dropFindingsThatWait(errors);
        // What has no repair at all comes first.
        std::ranges::stable_partition(errors, [](const Finding& error) { return error.repairs.empty(); });
        if (!errors.empty())
            m_next.check = errors.front().check;
        for (const FindingGroup& group : groupByKindOfCause(plan.result.snapshot(), errors)) {
            if (m_next.blockers.size() < kMostBlockers)
                m_next.blockers.push_back(group.cause);
        }
    }

    PlanRequest m_request;
    const DeploymentPlan& m_plain;
    NextRepair m_next;
};

/// The same repair with a batch of 1, if that is all that it has lacked.
std::optional<NextRepair> nextWithFixedBatch(PlanRequest asked)
{
    NextRepair next{.prospect = Prospect::Loads};
    for (const auto& [name, declared] : openInputsOf(*asked.start.analysis)) {
        if (declared.rank() > 0 && declared.dim(0) < 0 && !asked.steps.shapes.contains(name)) {
            asked.steps.shapes[name] = declared.withDim(0, 1);
            next.inputs.push_back({name, declared, declared.withDim(0, 1)});
        }
    }
    const Result<DeploymentPlan> plan = next.inputs.empty() ? fail("") : attemptPlan(asked);
    if (!plan || !plan->blocker.empty() || prospectOf(*plan) != Prospect::Loads)
        return std::nullopt;
    next.format = plan->format;
    return next;
}

/// The repair with what the declined pass needs, or else without it. Nothing unless that gets the model into the
/// target.
std::optional<NextRepair> nextAfterDecline(PlanRequest asked, const DeploymentPlan& done)
{
    const auto hasDeclined = [&](const Step& step) { return done.blocker.starts_with(step.name + " declines"); };
    const Step* declined = findIf(asked.steps.passes, hasDeclined);
    if (declined == nullptr)
        return std::nullopt;
    if (std::optional<NextRepair> next = nextWithFixedBatch(asked))
        return next;
    const std::string name = declined->name;
    std::erase_if(asked.steps.passes, hasDeclined);
    const std::optional<DeploymentPlan> split = planEvidentSplit(asked);
    const Result<DeploymentPlan> plan = split ? *split : attemptPlan(asked);
    if (!plan)
        return std::nullopt;
    NextRepair next = NextRepairSearch(asked, *plan).run();
    next.dropped = name;
    return next.prospect == Prospect::Fails || next.prospect == Prospect::Untried ? std::nullopt : std::optional(next);
}

/// Says what the findings wait for that have no repair on offer, where the next repair clears them all.
void remarkOnWhatWaits(Review& review)
{
    const NextRepair& next = *review.next;
    if (next.prospect != Prospect::Loads || (next.inputs.empty() && next.passes.empty()))
        return;
    for (const Finding& finding : review.diagnosis.findings) {
        if (!finding.repairs.empty() || (!outlastsSaving(finding) && !finding.isUncertain))
            continue;
        if (std::string& remark = review.remarks[finding.cause]; remark != kClearedUnasked)
            remark = next.inputs.empty() ? "The repairs clear it after " + join(next.passes)
                                         : "An open size blocks its repair";
    }
}

Review reviewOfFindings(Diagnosis model, const ReviewRequest& request)
{
    Review review{std::move(model)};
    Diagnosis& diagnosis = review.diagnosis;
    const bool hasObstacle = firstObstacle(diagnosis.findings) != nullptr;
    const auto hasOffer = [](const Finding& finding) { return !finding.repairs.empty(); };
    // The repairs go by the rules, which a run has outranked.
    if (findingOfRun(diagnosis) != nullptr || (!hasObstacle && std::ranges::none_of(diagnosis.findings, hasOffer)))
        return review;
    // Only the job finds this, so no trial would meet it.
    if (!diagnosis.findings.empty() && diagnosis.findings.front().check == kOnlyLoss) {
        review.next = NextRepair{.passes = diagnosis.findings.front().repairs};
        return review;
    }
    PlanRequest asked = request.asked
                            ? *request.asked
                            : PlanRequest{.start = diagnosis, .files = {.model = "model", .suitsTarget = true}};
    if (request.seeksNext && (hasObstacle || offersAutomaticRepair(diagnosis)))
        review.next = NextRepair{.format = formatOf(*diagnosis.analysis, asked.files)};
    if (isTooLargeToTry(asked.start.snapshot()) || request.patience == std::chrono::milliseconds(0))
        return review;

    const TrialDeadline deadline(request.patience, request.stop);
    asked.limits.stop = deadline.flag();
    std::optional<DeploymentPlan> plain = request.done;
    const auto attemptPlain = [&] {
        if (Result<DeploymentPlan> plan = plain ? fail("") : attemptPlan(asked))
            plain = *std::move(plan);
        return plain.has_value();
    };
    if (const std::optional<DeploymentPlan> split = review.next ? planEvidentSplit(asked) : std::nullopt)
        review.next = NextRepairSearch(asked, *split).run();
    else if (review.next && attemptPlain() && (hasObstacle || prospectOf(*plain) == Prospect::Loads))
        review.next = NextRepairSearch(asked, *plain).run();
    if (review.next && review.next->prospect == Prospect::Splits && !request.triesAllOffers && !plain) {
        for (Finding& finding : diagnosis.findings)
            finding.repairs.clear();
        return review;
    }

    const TrialDeadline forOffers(request.patience ? std::optional(kPatienceForOffers) : std::nullopt, request.stop);
    asked.limits.stop = forOffers.flag();
    if (!isTooLargeToTry(diagnosis.snapshot()) && attemptPlain()) {
        TriedOffers tried = tryOffers(diagnosis, request.done ? DeploymentPlan{diagnosis} : *plain, asked.limits);
        diagnosis.findings = std::move(tried.findings);
        review.remarks = std::move(tried.remarks);
    }
    if (review.next && !hasObstacle && (review.next->prospect != Prospect::Loads || !offersAutomaticRepair(diagnosis)))
        review.next.reset();
    if (review.next)
        remarkOnWhatWaits(review);
    return review;
}

} // namespace

std::string NextRepair::sentenceOnSizes() const
{
    const auto describe = [](const SizedInput& input) {
        return input.name + (input.declared.hasRank() ? " is " + toString(input.declared) : " has no known rank");
    };
    if (inputs.empty())
        return {};
    const bool wasTried = std::ranges::any_of(inputs, [](const SizedInput& input) { return input.chosen.hasRank(); });
    const char* blocked = prospect == Prospect::Splits ? "leaves more to the host" : "blocks the repairs";
    return fmt::format("An open size {}: {}", wasTried ? blocked : "may be what blocks the repairs",
                       joinFirst(mapped(inputs, describe)));
}

Review reviewOf(Diagnosis model, const ReviewRequest& request)
{
    if (!request.hasDeclined)
        return reviewOfFindings(std::move(model), request);
    ReviewRequest ofOffers = request;
    ofOffers.seeksNext = false;
    Review review = reviewOfFindings(std::move(model), ofOffers);
    if (request.seeksNext && !isTooLargeToTry(request.asked->start.snapshot())) {
        const TrialDeadline deadline(request.patience, request.stop);
        PlanRequest asked = *request.asked;
        asked.limits.stop = deadline.flag();
        review.next = nextAfterDecline(std::move(asked), *request.done);
    }
    return review;
}

} // namespace gm
