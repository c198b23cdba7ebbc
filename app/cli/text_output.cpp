#include "cli/console.h"

#include "base/text.h"
#include "script/library.h"

namespace gm {
namespace {

constexpr std::size_t kMostListed = 8;

std::string located(const Snapshot& snapshot, const Finding& finding)
{
    const std::string place = finding.graph == kMainGraph ? "" : ", in " + snapshot.graphs[finding.graph]->name;
    return fmt::format("{}{} [{}]", finding.message, place, finding.check);
}

} // namespace

void printFindings(Console& console, const Library& library, const Snapshot& snapshot, const Findings& findings)
{
    for (const FindingGroup& group : groupByCause(findings)) {
        const Finding& first = findings[group.members.front()];
        if (first.message == group.cause) {
            console.line("{}: {}", toString(group.severity), located(snapshot, first));
        } else {
            console.line("{}: {}", toString(group.severity), group.cause);
            for (std::size_t nth = 0; nth < std::min(group.members.size(), kMostListed); ++nth)
                console.line("  {}", located(snapshot, findings[group.members[nth]]));
            if (group.members.size() > kMostListed)
                console.line("  and {} more; --json lists them all", group.members.size() - kMostListed);
        }
        for (const std::string& name : group.repairs) {
            if (const Result<const Pass*> pass = library.findPass(name))
                console.line("  repair: {} ({}{})", name, describeRepair(**pass, group),
                             first.isAutomatic(name) || isAutomatic(**pass, group.rule) ? ""
                                                                                        : "; ask for it with --pass");
        }
    }
}

void printVerdict(Console& console, const Diagnosis& diagnosis)
{
    const Target& target = diagnosis.analysis->target();
    const char* otherwise = diagnosis.isUncertain() ? "it is not known whether it loads" : "loads";
    console.line("{}, {}: {} in {}{}{}", counted(diagnosis.snapshot().main().nodes.count(), "node"),
                 summarize(diagnosis.findings), diagnosis.hasErrors() ? "fails" : otherwise, target.title,
                 target.caveat.empty() ? "" : ", ", target.caveat);
}

void printVerification(Console& console, const Library& library, const Snapshot& snapshot,
                       const Verification& verification)
{
    for (const std::string& line : verification.lines())
        console.print(line);
    printFindings(console, library, snapshot, verification.explanation.causes);
    if (!verification.explanation.advice.empty())
        console.print(verification.explanation.advice);
    console.print(verification.headline() + ".");
}

void printArtifact(Console& console, const Artifact& artifact)
{
    for (const PassReport& report : artifact.reports) {
        if (!report.changes.empty())
            console.line("applied {} ({}): {}", report.pass, describeExactness(report.exactness, report.condition),
                         summarize(report.changes));
        else if (!report.output.empty())
            console.line("{}:", report.pass);
        for (const std::string& line : split(trimmed(report.output), '\n'))
            console.line("  {}", line);
        for (const std::string& reason : report.declined)
            console.line("declined {}: {}", report.pass, reason);
    }
    const Diagnosis& result = artifact.result;
    printFindings(console, *result.library, result.snapshot(), result.findings);
    printVerdict(console, result);
    if (artifact.verification)
        printVerification(console, *result.library, result.snapshot(), *artifact.verification);
}

} // namespace gm
