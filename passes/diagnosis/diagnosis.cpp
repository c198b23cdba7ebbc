#include "diagnosis/diagnosis.h"

#include "diagnosis/offers.h"
#include "diagnosis/target_faults.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

Findings findFaults(const std::shared_ptr<const Analysis>& analysis, const CheckOptions& options,
                    const Library& library, const Findings* earlier = nullptr)
{
    Findings findings = runChecks(*analysis, options, earlier);
    std::ranges::move(findTargetFaults(analysis, library), std::back_inserter(findings));
    for (Finding& finding : findings) {
        if (finding.cause.empty())
            finding.cause = finding.message;
    }
    if (!std::ranges::is_sorted(findings, {}, &Finding::severity))
        std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

Diagnosis completed(Diagnosis diagnosis, const Findings* earlier)
{
    diagnosis.findings = findFaults(diagnosis.analysis, diagnosis.options, *diagnosis.library, earlier);
    offerRepairs(diagnosis.analysis, *diagnosis.library, diagnosis.findings);
    return diagnosis;
}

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

void forEachTarget(const std::shared_ptr<const Analysis>& analysis, const Library& library,
                   const std::function<bool(const std::shared_ptr<const Analysis>&)>& visit)
{
    std::vector<TargetPtr> targets = library.targets().all();
    std::erase_if(targets, [&](const TargetPtr& target) { return !target->reads(analysis->snapshot().dialect); });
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
    std::vector<Verdict> verdicts;
    forEachTarget(diagnosis.analysis, *diagnosis.library, [&](const std::shared_ptr<const Analysis>& analysis) {
        const bool isChosen = analysis == diagnosis.analysis;
        Findings others = isChosen ? Findings() : runChecks(*analysis, {}, nullptr);
        // The rules take far longer than the checks, and one error is enough.
        if (!isChosen && countOf(others, Severity::Error) == 0)
            std::ranges::move(findTargetFaults(analysis, *diagnosis.library, stop, Search::FirstObstacle),
                              std::back_inserter(others));
        verdicts.push_back(verdictFor(analysis->options().target, isChosen ? diagnosis.findings : others));
        return stop == nullptr || !*stop;
    });
    return verdicts;
}

} // namespace gm
