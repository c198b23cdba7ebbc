#pragma once

#include "checks/check.h"
#include "checks/rule.h"

namespace gm {

/// An error is sure to make the target refuse the model or fail on running it. A warning depends on the host or on
/// what the author meant.
enum class Severity : std::uint8_t { Error, Warning, Note };

inline Severity errorIf(bool isCertain)
{
    return isCertain ? Severity::Error : Severity::Warning;
}

std::string_view toString(Severity severity);
std::optional<Severity> parseSeverity(std::string_view word);

struct Finding {
    std::string check;
    Severity severity = Severity::Error;
    GraphId graph = kMainGraph;
    /// kNoNode for a finding about the whole graph.
    NodeId node = kNoNode;
    /// The data input, output or attribute at fault, where there is one.
    int input = -1;
    int output = -1;
    std::string attribute;
    std::string message;
    /// Findings with one cause have the same text here.
    std::string cause;
    /// What the runtime prints, as far as it is stable.
    std::string runtimeMessage;
    /// From the cause to the symptom.
    std::vector<NodeId> chain;
    /// What is wrong, in the terms by which passes say what they repair. In the order to repair them.
    std::vector<std::string_view> kinds;
    /// The target lacks the node's op, or this form of it, so a rewrite may help.
    bool isUnsupportedOp = false;
    /// A warning that the target's rules cannot vouch for this form, so the model is not said to load.
    bool isUncertain = false;
    /// Names of passes, in the order to apply them. Checks leave this to offerRepairs.
    std::vector<std::string> repairs;
    /// The rule of the first of them that is on offer, if it goes by rules.
    std::optional<Rule> rule;
    /// Those of the repairs that the target makes automatic.
    std::vector<std::string> wantedRepairs;
    /// Those of the `fault` rule that it comes from, which is then its check.
    std::string group;
    Bytes help;

    bool is(CheckProperty property) const;
    /// Whether that is its check, or the group of its rule.
    bool isOf(std::string_view name) const { return check == name || (!group.empty() && group == name); }
    bool isAutomatic(const std::string& repair) const;
    bool hasKind(std::string_view kind) const;
    /// Keeps its repairs from "Repair all". The condition is what the user agrees to by asking for one.
    void requireConsent(std::string condition);
};

using Findings = std::vector<Finding>;

struct FindingGroup {
    std::string cause;
    /// The worst of its members.
    Severity severity = Severity::Error;
    /// Positions in the list of findings.
    std::vector<int> members;
    std::vector<std::string> repairs;
    std::optional<Rule> rule;
};

/// Errors first; otherwise in the order of the findings.
std::vector<FindingGroup> groupByCause(const Findings& findings);
int countOf(const Findings& findings, Severity severity);
/// The first error, else the first finding that is uncertain. Null if the model loads.
const Finding* firstObstacle(const Findings& findings);
/// "3 errors, 1 warning", or "no faults".
std::string summarize(const Findings& findings);

} // namespace gm
