#include "diagnosis/diagnosis.h"

#include "base/containers.h"
#include "base/parallel.h"
#include "diagnosis/select_ops.h"
#include "script/library.h"

namespace gm {
namespace {

/// A rewrite that waits for consent would be tried anew after every edit, and that of a spectrogram builds large
/// weights.
void carryOffersThatWait(const Findings& earlier, const Library& library, Findings& findings)
{
    std::map<std::pair<GraphId, NodeId>, const Finding*> waiting;
    for (const Finding& old : earlier) {
        if (!old.isUnsupportedOp || !old.rule || old.rule->op.empty() || old.rule->exactness == Exactness::Exact ||
            old.rule->needsConsent || old.repairs.empty() || !old.wantedRepairs.empty())
            continue;
        if (const Result<const Pass*> pass = library.findPass(old.repairs.front()); pass && !(*pass)->isAutomatic)
            waiting[{old.graph, old.node}] = &old;
    }
    for (Finding& finding : findings) {
        const Finding* old = valueOr(findIn(waiting, {finding.graph, finding.node}));
        if (old != nullptr && finding.isUnsupportedOp && old->cause == finding.cause) {
            finding.repairs = {old->repairs.front()};
            finding.rule = old->rule;
        }
    }
}

Diagnosis completed(Diagnosis diagnosis, const Findings* earlier)
{
    Findings& findings = diagnosis.findings = runChecks(*diagnosis.analysis, diagnosis.options, earlier);
    std::ranges::move(findTargetFaults(diagnosis.analysis, *diagnosis.library), std::back_inserter(findings));
    for (Finding& finding : findings) {
        if (finding.cause.empty())
            finding.cause = finding.message;
    }
    allowSelectOps(*diagnosis.analysis, findings);
    if (!std::ranges::is_sorted(findings, {}, &Finding::severity))
        std::ranges::stable_sort(findings, {}, &Finding::severity);
    if (earlier != nullptr)
        carryOffersThatWait(*earlier, *diagnosis.library, findings);
    offerRepairs(diagnosis.analysis, *diagnosis.library, findings);
    return diagnosis;
}

/// Verdicts on one model for one target after another. Nodes that a stricter target has passed are not checked again.
class VerdictSeries {
public:
    VerdictSeries(const Diagnosis& first, const std::atomic<bool>* stop) : m_first(first), m_stop(stop) {}

    Verdict verdictOf(const std::shared_ptr<const Analysis>& analysis)
    {
        const TargetPtr& target = analysis->options().target;
        if (analysis == m_first.analysis)
            return verdictFor(target, m_first.findings);
        const Findings* known = findingsOfStricterThan(*target);
        Findings findings = known != nullptr ? runChecksAfter(*analysis, *known) : runChecks(*analysis);
        // The rules take far longer than the checks, and one error is enough.
        if (countOf(findings, Severity::Error) == 0)
            std::ranges::move(findTargetFaults(analysis, *m_first.library, m_stop, FaultsWanted::FirstObstacle),
                              std::back_inserter(findings));
        Verdict verdict = verdictFor(target, findings);
        if (known == nullptr) {
            m_lastTarget = target;
            m_lastFindings = std::move(findings);
        }
        return verdict;
    }

private:
    const Findings* findingsOfStricterThan(const Target& target) const
    {
        if (isStricterOnNodes(m_first.analysis->target(), target))
            return &m_first.findings;
        return m_lastTarget && isStricterOnNodes(*m_lastTarget, target) ? &m_lastFindings : nullptr;
    }

    const Diagnosis& m_first;
    const std::atomic<bool>* m_stop;
    /// The last one for which every node was checked.
    TargetPtr m_lastTarget;
    Findings m_lastFindings;
};

} // namespace

Diagnosis diagnose(std::shared_ptr<const Analysis> analysis, const CheckOptions& options,
                   std::shared_ptr<const Library> library)
{
    return completed({.analysis = std::move(analysis),
                      .options = options,
                      .library = library ? std::move(library) : std::make_shared<const Library>()},
                     nullptr);
}

Diagnosis diagnose(Snapshot snapshot, AnalysisOptions analysisOptions, const CheckOptions& options,
                   std::shared_ptr<const Library> library)
{
    return diagnose(std::make_shared<const Analysis>(std::move(snapshot), std::move(analysisOptions)), options,
                    std::move(library));
}

Diagnosis diagnoseEdited(Snapshot snapshot, const Diagnosis& earlier)
{
    auto analysis =
        std::make_shared<const Analysis>(std::move(snapshot), earlier.analysis->options(), earlier.analysis.get());
    return completed({.analysis = std::move(analysis), .options = earlier.options, .library = earlier.library},
                     &earlier.findings);
}

std::vector<TargetPtr> targetsThatRead(const Snapshot& model, const Library& library)
{
    return filtered(library.targets().all(), [&](const TargetPtr& target) { return target->reads(model.dialect); });
}

void forEachTarget(const std::shared_ptr<const Analysis>& analysis, std::span<const TargetPtr> targets,
                   const std::function<bool(const std::shared_ptr<const Analysis>&)>& visit)
{
    std::vector<std::shared_ptr<const Analysis>> known{analysis};
    for (auto next = targets.begin(); next != targets.end();) {
        const TargetPtr target = *next++;
        const auto alike =
            std::ranges::find_if(known, [&](const auto& one) { return one->target().infersLike(*target); });
        known.push_back(target->name == analysis->target().name
                            ? analysis
                            : (alike != known.end() ? *alike : analysis)->forTarget(target));
        if (!visit(known.back()))
            return;
        // That of a large model takes much memory.
        std::erase_if(known, [&](const auto& one) {
            return std::none_of(next, targets.end(),
                                [&](const auto& later) { return later->infersLike(one->target()); });
        });
    }
}

Verdict verdictFor(const TargetPtr& target, const Findings& findings)
{
    const Finding* obstacle = firstObstacle(findings);
    if (obstacle == nullptr)
        return {target};
    return {target, obstacle->cause.empty() ? obstacle->message : obstacle->cause, obstacle->isUncertain};
}

std::vector<Verdict> verdictsOf(const Diagnosis& diagnosis, const std::atomic<bool>* stop)
{
    constexpr int kFewestNodesForThreads = 5000;
    // Those that need an analysis of their own are checked beside those that do not.
    const std::vector<TargetPtr> targets = targetsThatRead(diagnosis.snapshot(), *diagnosis.library);
    std::array<std::vector<TargetPtr>, 2> lanes;
    for (const TargetPtr& target : targets)
        lanes[target->infersLike(diagnosis.analysis->target()) ? 0 : 1].push_back(target);
    std::vector<Verdict> verdicts(targets.size());
    forEachInParallel(2, diagnosis.snapshot().main().nodes.count() >= kFewestNodesForThreads, [&](std::size_t lane) {
        auto next = lanes[lane].begin();
        VerdictSeries series(diagnosis, stop);
        forEachTarget(diagnosis.analysis, lanes[lane], [&](const std::shared_ptr<const Analysis>& analysis) {
            verdicts[std::ranges::find(targets, *next++) - targets.begin()] = series.verdictOf(analysis);
            return stop == nullptr || !*stop;
        });
    });
    std::erase_if(verdicts, [](const Verdict& verdict) { return !verdict.target; });
    return verdicts;
}

} // namespace gm
