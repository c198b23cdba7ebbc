#include "cli/commands.h"

#include "deploy/job/target_status.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

void printStatus(Console& console, const TargetStatus& status)
{
    console.line("{:<15}{:<24}{}", status.target->name, status.target->title + " ", status.text());
}

/// It needs only the first error of each target.
int printVerdicts(Console& console, const Diagnosis& model)
{
    bool hasErrors = false;
    for (const Verdict& verdict : verdictsOf(model)) {
        printStatus(console, statusOf(verdict));
        hasErrors = hasErrors || (!verdict.firstError.empty() && !verdict.isUncertain);
    }
    if (hasErrors)
        console.tell("No repair was tried on a model of this size. \"repair --dry-run --target T\" tries them.");
    console.leave(model);
    return hasErrors ? kErrorsFound : kNoErrors;
}

int checkAllTargets(Options options, Console& console)
{
    options.target.clear();
    const Diagnosis first = openAndDiagnose(options, console);
    if (!options.isJson && !first.options.readsWeights && isTooLargeToTry(first.snapshot()))
        return printVerdicts(console, first);
    std::vector<Diagnosis> all;
    const std::vector<TargetPtr> targets = targetsThatRead(first.snapshot(), *options.library);
    forEachTarget(first.analysis, targets, [&](const std::shared_ptr<const Analysis>& analysis) {
        all.push_back(analysis == first.analysis ? first : diagnose(analysis, first.options, options.library));
        return true;
    });
    if (options.isJson) {
        printTargetChecksJson(console, all);
    } else {
        for (const Diagnosis& diagnosis : all) {
            console.showActivity("Trying the repairs for " + diagnosis.analysis->target().name);
            printStatus(console,
                        statusOf(diagnosis, verdictFor(diagnosis.analysis->options().target, diagnosis.findings)));
        }
    }
    return std::ranges::any_of(all, &Diagnosis::hasErrors) ? kErrorsFound : kNoErrors;
}

} // namespace

int runCheck(const Options& options, Console& console)
{
    // A target of the user's may have had that name first.
    if (options.target == "all" && !options.library->targets().find(options.target))
        return checkAllTargets(options, console);
    const Diagnosis diagnosis = openAndDiagnose(options, console);
    console.leave(diagnosis);
    if (options.isJson) {
        printCheckJson(console, diagnosis);
    } else {
        printFindings(console, *options.library, diagnosis.snapshot(), diagnosis.findings);
        printVerdict(console, diagnosis);
    }
    return firstObstacle(diagnosis.findings) != nullptr ? kErrorsFound : kNoErrors;
}

} // namespace gm
