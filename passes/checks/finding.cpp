#include "checks/finding.h"

#include "base/containers.h"
#include "base/text.h"

#include <unordered_map>

namespace gm {

std::string_view toString(Severity severity)
{
    if (severity == Severity::Error)
        return "error";
    return severity == Severity::Warning ? "warning" : "note";
}

std::optional<Severity> parseSeverity(std::string_view word)
{
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        if (word == toString(severity))
            return severity;
    }
    return std::nullopt;
}

bool Finding::is(CheckProperty property) const
{
    return checkIs(check, property);
}

bool Finding::isAutomatic(const std::string& repair) const
{
    return contains(wantedRepairs, repair) && !(rule && rule->needsConsent);
}

bool Finding::hasKind(std::string_view kind) const
{
    return contains(kinds, kind);
}

void Finding::requireConsent(std::string condition)
{
    Rule asked = rule.value_or(Rule{.exactness = Exactness::Exact});
    asked.exactness = std::max(asked.exactness, Exactness::Conditional);
    asked.caveat = std::move(condition);
    asked.needsConsent = true;
    rule = std::move(asked);
}

std::vector<FindingGroup> groupByCause(const Findings& findings)
{
    std::vector<FindingGroup> groups;
    std::unordered_map<std::string_view, std::size_t> groupOfCause(findings.size());
    for (int position = 0; position < std::ssize(findings); ++position) {
        const Finding& finding = findings[position];
        const auto [entry, isNew] = groupOfCause.try_emplace(finding.cause, groups.size());
        if (isNew)
            groups.push_back({.cause = finding.cause, .severity = finding.severity});
        FindingGroup& group = groups[entry->second];
        group.severity = std::min(group.severity, finding.severity);
        group.members.push_back(position);
        if (group.repairs.empty())
            group.rule = finding.rule;
        for (const std::string& repair : finding.repairs) {
            if (!contains(group.repairs, repair))
                group.repairs.push_back(repair);
        }
    }
    if (!std::ranges::is_sorted(groups, {}, &FindingGroup::severity))
        std::ranges::stable_sort(groups, {}, &FindingGroup::severity);
    return groups;
}

int countOf(const Findings& findings, Severity severity)
{
    return static_cast<int>(std::ranges::count(findings, severity, &Finding::severity));
}

const Finding* firstObstacle(const Findings& findings)
{
    const Finding* error = findBy(findings, Severity::Error, &Finding::severity);
    return error != nullptr ? error : findIf(findings, &Finding::isUncertain);
}

std::string summarize(const Findings& findings)
{
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        if (const int count = countOf(findings, severity); count > 0)
            parts.push_back(counted(count, toString(severity)));
    }
    return parts.empty() ? "no faults" : join(parts);
}

} // namespace gm
