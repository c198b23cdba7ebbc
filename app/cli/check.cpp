#include "cli/commands.h"

#include "deploy/job/target_status.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::chrono::seconds kPatienceOfCheck{8};

Review reviewForCheck(Diagnosis model, const Options& options, Console& console)
{
    console.showActivity("Trying the repairs for " + model.analysis->target().name);
    Review review = reviewOf(withKnownRun(std::move(model)),
                             {.triesAllOffers = options.isJson || options.listsAll,
                              .patience = options.skipsTrials ? std::chrono::seconds(0) : kPatienceOfCheck});
    putSplitFirst(review.diagnosis.findings, review.next ? review.next->proposal : "");
    return review;
}

void printStatus(Console& console, const TargetStatus& status)
{
    console.line("{:<15}{:<24}{}", status.target->name, status.target->title + " ", status.text());
}

/// It needs only the first error of each target.
int printVerdicts(Console& console, const Diagnosis& model)
{
    bool hasErrors = false;
    for (const TargetStatus& status : statusesOf(model)) {
        printStatus(console, status);
        hasErrors = hasErrors || status.kind == TargetStatus::Kind::Fails;
    }
    if (hasErrors && isTooLargeToTry(model.snapshot()))
        console.tell("No repair was tried on a model of this size. \"repair --dry-run --target T\" tries them.");
    console.leave(model);
    return hasErrors ? kErrorsFound : kNoErrors;
}

int checkAllTargets(Options options, Console& console)
{
    options.target.clear();
    const Diagnosis first = openAndDiagnose(options, console);
    if (!options.isJson && !first.options.readsWeights && (options.skipsTrials || isTooLargeToTry(first.snapshot())))
        return printVerdicts(console, first);
    std::vector<Diagnosis> all;
    const std::vector<TargetPtr> targets = targetsThatRead(first.snapshot(), *options.library);
    forEachTarget(first.analysis, targets, [&](const std::shared_ptr<const Analysis>& analysis) {
        all.push_back(analysis == first.analysis ? first : diagnose(analysis, first.options, options.library));
        return true;
    });
    bool hasErrors = false;
    std::vector<std::pair<Diagnosis, Advice>> entries;
    for (const Diagnosis& diagnosis : all) {
        hasErrors = hasErrors || withKnownRun(diagnosis).hasErrors();
        options.target = diagnosis.analysis->target().name;
        if (options.isJson) {
            const Review review = reviewForCheck(diagnosis, options, console);
            entries.emplace_back(review.diagnosis, adviceAfterCheck(review, options));
        } else {
            console.showActivity("Trying the repairs for " + options.target);
            printStatus(console, afterTrial(diagnosis, statusOf(diagnosis)));
        }
    }
    if (options.isJson)
        printTargetChecksJson(console, entries);
    return hasErrors ? kErrorsFound : kNoErrors;
}

} // namespace

void putSplitFirst(Findings& findings, const std::string& proposal)
{
    if (!proposal.empty())
        findings.insert(findings.begin(), findingOfSplit(proposal, findings));
}

int runCheck(const Options& options, Console& console)
{
    // A target of the user's may have had that name first.
    if (options.target == "all" && !options.library->targets().find(options.target))
        return checkAllTargets(options, console);
    const Review review = reviewForCheck(openAndDiagnose(options, console), options, console);
    const Diagnosis& diagnosis = review.diagnosis;
    const Advice advice = adviceWithSelectOps(review, options, adviceAfterCheck);
    console.leave(diagnosis);
    if (options.isJson) {
        printCheckJson(console, diagnosis, advice);
    } else {
        printFindings(console, *options.library, diagnosis.snapshot(), diagnosis.findings,
                      {options.listsAll, review.remarks});
        printVerdict(console, diagnosis);
        printAdvice(console, advice);
    }
    return firstObstacle(diagnosis.findings) != nullptr ? kErrorsFound : kNoErrors;
}

} // namespace gm
