#include "cli/console.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/job/deployment_plan.h"
#include "deploy/job/steps.h"
#include "deploy/job/target_status.h"
#include "diagnosis/overview.h"
#include "report/report.h"
#include "script/library.h"

namespace gm {
namespace {

using Lines = std::vector<std::string>;

/// With the verdict and the next command, so many fit on a screen.
constexpr std::size_t kMostLines = 16;
/// Beyond these, a summary is read sooner.
constexpr std::size_t kMostLinesInFull = 12;

class FindingLister {
public:
    FindingLister(const Library& library, const Snapshot& snapshot, const Findings& findings, const Listing& listing)
        : m_library(library), m_snapshot(snapshot), m_findings(findings), m_listing(listing)
    {
    }

    Lines run() const
    {
        constexpr std::size_t kMostMembers = 8;
        if (m_listing.isFull)
            return linesOf(groupByCause(m_findings), SIZE_MAX);
        if (!m_findings.empty() && m_findings.front().check == "host-code" && !m_findings.front().isUncertain)
            return sentenceOfSplit();
        if (const std::vector<FindingGroup> causes = groupByCause(m_findings); causes.size() <= kMostLinesInFull) {
            if (Lines lines = linesOf(causes, kMostMembers); lines.size() <= kMostLinesInFull)
                return lines;
        }
        return summary();
    }

private:
    std::string located(const Finding& finding) const
    {
        const std::string place = finding.graph == kMainGraph ? "" : ", in " + m_snapshot.graphs[finding.graph]->name;
        return fmt::format("{}{} [{}]", finding.message, place, finding.check);
    }

    Lines linesOf(const std::vector<FindingGroup>& causes, std::size_t mostMembers) const
    {
        Lines lines;
        for (const FindingGroup& group : causes) {
            const Finding& first = m_findings[group.members.front()];
            if (first.message == group.cause) {
                lines.push_back(fmt::format("{}: {}", toString(group.severity), located(first)));
            } else {
                lines.push_back(fmt::format("{}: {}", toString(group.severity), group.cause));
                for (std::size_t nth = 0; nth < std::min(group.members.size(), mostMembers); ++nth)
                    lines.push_back("  " + located(m_findings[group.members[nth]]));
                if (group.members.size() > mostMembers)
                    lines.push_back(
                        fmt::format("  and {} more; --full lists them", group.members.size() - mostMembers));
            }
            append(lines, repairsOf(group));
        }
        return lines;
    }

    /// With the passes that would leave the host less to do, if the user agrees.
    Lines sentenceOfSplit() const
    {
        Lines lines{"error: " + located(m_findings.front())};
        Lines passes;
        for (const Finding& finding : m_findings) {
            for (const std::string& pass : finding.repairs) {
                if (finding.severity != Severity::Note && !contains(passes, pass) &&
                    !isAutomaticOffer(m_library, finding, pass))
                    passes.push_back(pass);
            }
        }
        if (!passes.empty())
            lines.push_back("  on request, --pass mends a part of it: " + joinFirst(passes));
        lines.push_back(fmt::format("  --full lists the {} behind this", counted(m_findings.size() - 1, "finding")));
        return lines;
    }

    Lines summary() const
    {
        constexpr std::size_t kLinesOfGroup = 3;
        Lines lines;
        std::size_t unlisted = m_findings.size();
        for (const FindingGroup& group : groupByKindOfCause(m_snapshot, m_findings, m_listing.remarks)) {
            if (lines.size() + kLinesOfGroup >= kMostLines)
                break;
            const Finding& first = leadOf(group, m_findings);
            const std::string count = group.members.size() > 1 ? fmt::format(" ({} nodes)", group.members.size()) : "";
            if (contains(first.message, first.cause) && group.members.size() == 1) {
                lines.push_back(fmt::format("{}: {}", toString(group.severity), located(first)));
            } else if (contains(first.message, first.cause)) {
                lines.push_back(
                    fmt::format("{}: {}{} [{}]", toString(group.severity), group.cause, count, first.check));
            } else {
                lines.push_back(fmt::format("{}: {}{}", toString(group.severity), group.cause, count));
                lines.push_back("  " + located(first));
            }
            append(lines, repairsOf(group));
            unlisted -= group.members.size();
        }
        lines.push_back(unlisted > 0 ? fmt::format("and {}; --full lists all", counted(unlisted, "more finding"))
                                     : "--full lists each node");
        return lines;
    }

    Lines repairsOf(const FindingGroup& group) const
    {
        Lines lines;
        const Finding& first = leadOf(group, m_findings);
        for (const std::string& name : group.repairs) {
            if (const Result<const Pass*> pass = m_library.findPass(name)) {
                const bool isUnasked = first.isAutomatic(name) || isAutomatic(**pass, group.rule);
                lines.push_back(fmt::format("  repair: {} ({}{})", name, describeRepair(**pass, group),
                                            isUnasked ? "" : "; ask for it with --pass"));
            }
        }
        if (const std::string* remark = findIn(m_listing.remarks, first.cause); remark != nullptr && lines.empty())
            lines.push_back("  " + *remark);
        return lines;
    }

    const Library& m_library;
    const Snapshot& m_snapshot;
    const Findings& m_findings;
    const Listing& m_listing;
};

void addOutput(const PassReport& report, Lines& lines)
{
    for (const std::string& line : split(trimmed(report.output), '\n'))
        lines.push_back("  " + line);
}

Lines linesOf(const std::vector<PassReport>& reports, std::size_t mostReasons)
{
    Lines lines;
    for (const PassReport& report : reports) {
        if (!report.changes.empty())
            lines.push_back(fmt::format("applied {} ({}): {}", report.pass,
                                        describeExactness(report.exactness, report.condition),
                                        summarize(report.changes)));
        else if (!report.output.empty())
            lines.push_back(report.pass + ":");
        addOutput(report, lines);
        for (std::size_t nth = 0; nth < std::min(report.declined.size(), mostReasons); ++nth)
            lines.push_back(fmt::format("declined {}: {}", report.pass, report.declined[nth]));
        if (report.declined.size() > mostReasons)
            lines.back() += fmt::format(" (and {} more)", report.declined.size() - mostReasons);
    }
    return lines;
}

/// Each pass once, with its weakest exactness and all its conditions.
std::vector<PassReport> joinedByPass(const std::vector<PassReport>& reports)
{
    std::vector<PassReport> joined;
    for (const PassReport& report : reports) {
        PassReport* known = findBy(joined, report.pass, &PassReport::pass);
        if (known == nullptr)
            known = &joined.emplace_back(PassReport{report.pass, Exactness::Exact});
        append(known->changes, report.changes);
        append(known->declined, report.declined);
        known->output += report.output;
        if (report.changes.empty())
            continue;
        known->exactness = std::max(known->exactness, report.exactness);
        if (!contains(known->condition, report.condition))
            known->condition += (known->condition.empty() ? "" : "; ") + report.condition;
    }
    return joined;
}

/// What was done to a model that is not written matters less than what is left. What a script prints was asked for.
Lines stepsOfBlocked(const std::vector<PassReport>& reports, const Library& library)
{
    Lines lines;
    Lines applied;
    for (const PassReport& report : joinedByPass(reports)) {
        if (!report.changes.empty())
            applied.push_back(report.pass);
        if (const Result<const Pass*> pass = library.findPass(report.pass); !pass || !(*pass)->isBuiltIn())
            addOutput(report, lines);
    }
    if (!applied.empty())
        lines.push_back(fmt::format("tried {}; --full lists each step", joinFirst(applied, 8)));
    return lines;
}

} // namespace

void printFindings(Console& console, const Library& library, const Snapshot& snapshot, const Findings& findings,
                   const Listing& listing)
{
    for (const std::string& line : FindingLister(library, snapshot, findings, listing).run())
        console.print(line);
}

void printVerdict(Console& console, const Diagnosis& diagnosis, std::string_view proviso)
{
    const Target& target = diagnosis.analysis->target();
    const char* otherwise = diagnosis.isUncertain() ? "it is not known whether it loads" : "loads";
    const std::string caveat = caveatOf(*diagnosis.analysis);
    console.line("{}, {}: {} in {}{}{}{}", counted(diagnosis.snapshot().main().nodes.count(), "node"),
                 summarize(diagnosis.findings), diagnosis.hasErrors() ? "fails" : otherwise, target.title, proviso,
                 caveat.empty() ? "" : ", ", caveat);
}

void printAdvice(Console& console, const Advice& advice)
{
    for (const std::string& line : advice.lines)
        console.print(line);
    if (!advice.command.empty())
        console.print("  " + join(mapped(advice.command, forShell), " "));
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

void printArtifact(Console& console, const Artifact& artifact, const Listing& listing)
{
    const Diagnosis& result = artifact.result;
    Lines steps = linesOf(artifact.reports, SIZE_MAX);
    if (!listing.isFull && steps.size() > (listing.isBlocked ? kMostLines / 2 : kMostLines))
        steps = listing.isBlocked ? stepsOfBlocked(artifact.reports, *result.library)
                                  : linesOf(joinedByPass(artifact.reports), 1);
    for (const std::string& line : steps)
        console.print(line);
    printFindings(console, *result.library, result.snapshot(), result.findings, listing);
    const bool hasFixedBatch = std::ranges::any_of(artifact.reports, [](const PassReport& report) {
        return report.pass == kFixOpenBatch && !report.changes.empty();
    });
    printVerdict(console, result, hasFixedBatch ? " with a batch of 1" : "");
    if (artifact.verification)
        printVerification(console, *result.library, result.snapshot(), *artifact.verification);
}

} // namespace gm
