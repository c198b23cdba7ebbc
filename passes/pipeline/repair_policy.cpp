#include "pipeline/repair_policy.h"

#include "base/containers.h"
#include "script/library.h"

namespace gm {
namespace {

bool isWriteToConstant(const Finding& finding)
{
    return finding.severity == Severity::Error && (finding.hasKind("frozen-write") || finding.hasKind("write-in-call"));
}

} // namespace

FindingTest dueFindings(const Diagnosis& diagnosis, const FindingTest& isWanted)
{
    return [isWanted, hasWrites = std::ranges::any_of(diagnosis.findings, isWriteToConstant)](const Finding& finding) {
        return finding.severity != Severity::Note && (!hasWrites || finding.is(CheckProperty::BeforeWrites)) &&
               (!isWanted || isWanted(finding));
    };
}

const Pass* nextAutomaticRepair(const Diagnosis& diagnosis, const std::set<std::string>& tried,
                                const FindingTest& isWanted)
{
    const FindingTest isDue = dueFindings(diagnosis, isWanted);
    for (const std::string& name : diagnosis.analysis->target().automaticPasses) {
        const auto asksForIt = [&](const Finding& finding) { return finding.isAutomatic(name) && isDue(finding); };
        if (tried.contains(name) || std::ranges::none_of(diagnosis.findings, asksForIt))
            continue;
        if (const Result<const Pass*> pass = diagnosis.library->findPass(name))
            return *pass;
    }
    for (const Finding& finding : diagnosis.findings) {
        if (!isDue(finding))
            continue;
        for (const std::string& name : finding.repairs) {
            if (tried.contains(name))
                continue;
            if (const Result<const Pass*> pass = diagnosis.library->findPass(name);
                pass && isAutomatic(**pass, finding.rule))
                return *pass;
        }
    }
    return nullptr;
}

bool offersAutomaticRepair(const Diagnosis& diagnosis)
{
    return nextAutomaticRepair(diagnosis, {}) != nullptr;
}

void dropFindingsThatWait(Findings& findings)
{
    if (std::ranges::any_of(findings, isWriteToConstant))
        std::erase_if(findings, [](const Finding& finding) { return !finding.is(CheckProperty::BeforeWrites); });
}

bool outlastsSaving(const Finding& finding)
{
    return finding.severity == Severity::Error && !finding.is(CheckProperty::AboutFormat);
}

bool blocksWriting(const Finding& finding)
{
    return outlastsSaving(finding) || finding.isUncertain;
}

bool isAutomatic(const Pass& pass, const std::optional<Rule>& rule)
{
    if (rule && rule->needsConsent)
        return false;
    return pass.isAutomatic || (pass.hasRules && rule && rule->exactness == Exactness::Exact);
}

const Finding* firstNewError(const Diagnosis& before, const Diagnosis& after)
{
    std::set<std::string_view> known;
    for (const Finding& finding : before.findings) {
        if (finding.severity == Severity::Error)
            known.insert(finding.check);
    }
    // Freezing brings state to light, and its finding then offers the way on.
    if (!before.snapshot().variables.areFrozen && after.snapshot().variables.areFrozen &&
        std::ranges::any_of(after.findings, [](const Finding& finding) { return finding.hasKind("frozen-state"); }))
        return nullptr;
    return findIf(after.findings, [&](const Finding& finding) {
        return finding.severity == Severity::Error && !known.contains(finding.check) &&
               (known.empty() || finding.is(CheckProperty::Damage));
    });
}

std::string describeExactness(Exactness exactness, const std::string& condition)
{
    return condition.empty() ? std::string(toString(exactness)) : fmt::format("{}: {}", toString(exactness), condition);
}

std::string describeRepair(const Pass& pass, const FindingGroup& group)
{
    return group.rule && (pass.hasRules || group.rule->needsConsent)
               ? describeExactness(group.rule->exactness, group.rule->caveat)
               : describeExactness(pass.exactness, pass.condition);
}

} // namespace gm
