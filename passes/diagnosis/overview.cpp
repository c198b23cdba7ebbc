#include "diagnosis/overview.h"

#include "base/containers.h"
#include "base/text.h"

#include <cctype>
#include <fmt/format.h>
#include <unordered_map>

namespace gm {
namespace {

/// The words of a cause that say which op or node it is about.
struct CauseSubject {
    std::size_t start = 0;
    std::size_t length = 0;
    bool isOp = false;

    std::string in(const std::string& cause) const { return cause.substr(start, length); }
};

std::size_t findWholeWord(std::string_view text, std::string_view word)
{
    const auto isInName = [&](std::size_t at) {
        return at < text.size() &&
               (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_' || text[at] == '/');
    };
    std::size_t at = word.empty() ? std::string_view::npos : text.find(word);
    while (at != std::string_view::npos && ((at > 0 && isInName(at - 1)) || isInName(at + word.size())))
        at = text.find(word, at + 1);
    return at;
}

/// The names in a cause: of its op, its node, the node where it begins, and what its node takes.
std::vector<CauseSubject> subjectsOf(const Snapshot& snapshot, const Finding& finding)
{
    constexpr std::size_t kMostInputs = 4;
    std::vector<CauseSubject> subjects;
    if (finding.node == kNoNode)
        return subjects;
    const std::string_view cause = finding.cause;
    const auto seek = [&](std::string_view word, bool isOp) {
        const std::size_t at = findWholeWord(cause, word);
        const auto overlaps = [&](const CauseSubject& known) {
            return at < known.start + known.length && known.start < at + word.size();
        };
        if (at != std::string_view::npos && std::ranges::none_of(subjects, overlaps))
            subjects.push_back({at, word.size(), isOp});
    };
    const NodeTable& nodes = snapshot.graphs[finding.graph]->nodes;
    const Node& node = nodes[finding.node];
    seek(node.op, true);
    // As in "Add on int32".
    if (!subjects.empty()) {
        const std::string_view rest = cause.substr(subjects.front().start + node.op.size());
        if (rest.starts_with(" on ") && rest.rfind(' ') == std::string_view(" on").size())
            subjects.front().length += rest.size();
    }
    seek(node.name, false);
    if (!finding.chain.empty() && finding.chain.front() != finding.node)
        seek(nodes[finding.chain.front()].name, false);
    for (const Input& input : node.inputs | std::views::take(kMostInputs))
        seek(input.node, false);
    std::ranges::sort(subjects, {}, &CauseSubject::start);
    return subjects;
}

/// The same for two causes that differ only by an op or a node, and that have the same repairs.
std::string likenessOf(const Snapshot& snapshot, const FindingGroup& cause, const Finding& finding,
                       std::string_view remark)
{
    const std::vector<CauseSubject> subjects = subjectsOf(snapshot, finding);
    // The count keeps a model's own text from passing for a gap.
    std::string likeness{static_cast<char>(subjects.size()), static_cast<char>(finding.severity)};
    std::size_t done = 0;
    for (const CauseSubject& subject : subjects) {
        likeness.append(finding.cause, done, subject.start - done).push_back(subject.isOp ? '\1' : '\2');
        done = subject.start + subject.length;
    }
    likeness.append(finding.cause, done).append(finding.check);
    for (const std::string& repair : cause.repairs)
        likeness.append(finding.isAutomatic(repair) ? " !" : " ").append(repair);
    // Before its comma, a remark says which pass does not help.
    if (cause.repairs.empty())
        likeness.append(remark.substr(0, remark.find(',')));
    else if (cause.rule)
        likeness += fmt::format(" {} {} {}", static_cast<int>(cause.rule->exactness), cause.rule->needsConsent,
                                cause.rule->caveat);
    return likeness;
}

class CauseMerger {
public:
    CauseMerger(const Snapshot& snapshot, const Findings& findings) : m_snapshot(snapshot), m_findings(findings) {}

    std::vector<FindingGroup> run(const std::map<std::string, std::string>& remarks) const
    {
        std::vector<std::vector<FindingGroup>> sets;
        std::unordered_map<std::string, std::size_t> setOfLikeness;
        for (FindingGroup& cause : groupByCause(m_findings)) {
            const auto [entry, isNew] = setOfLikeness.try_emplace(
                likenessOf(m_snapshot, cause, leadOf(cause, m_findings), valueOr(findIn(remarks, cause.cause))),
                sets.size());
            (isNew ? sets.emplace_back() : sets[entry->second]).push_back(std::move(cause));
        }
        return mapped(sets, [&](const std::vector<FindingGroup>& alike) { return merged(alike); });
    }

private:
    FindingGroup merged(const std::vector<FindingGroup>& alike) const
    {
        constexpr std::size_t kMostNamed = 5;
        FindingGroup all = alike.front();
        for (const FindingGroup& cause : alike | std::views::drop(1))
            append(all.members, cause.members);
        const auto nameIn = [&](const FindingGroup& cause, const std::size_t nth) {
            return subjectsOf(m_snapshot, leadOf(cause, m_findings))[nth].in(cause.cause);
        };
        const std::vector<CauseSubject> subjects = subjectsOf(m_snapshot, leadOf(alike.front(), m_findings));
        // The subject that is named is the first in which they differ.
        std::size_t nth = 0;
        while (nth < subjects.size() && subjects[nth].in(all.cause) == nameIn(alike.back(), nth))
            ++nth;
        if (nth == subjects.size())
            return all;
        const CauseSubject& subject = subjects[nth];
        std::vector<std::string> names(alike.size());
        for (std::size_t at = 0; at < std::min(alike.size(), kMostNamed); ++at)
            names[at] = nameIn(alike[at], nth);
        if (subject.isOp && subject.start + subject.length == all.cause.size())
            all.cause = all.cause.substr(0, subject.start) + joinFirst(names, kMostNamed);
        else
            all.cause += "; the same for " + joinFirst({names.begin() + 1, names.end()}, subject.isOp ? 3 : 1);
        return all;
    }

    const Snapshot& m_snapshot;
    const Findings& m_findings;
};

} // namespace

std::vector<FindingGroup> groupByKindOfCause(const Snapshot& snapshot, const Findings& findings,
                                             const std::map<std::string, std::string>& remarks)
{
    return CauseMerger(snapshot, findings).run(remarks);
}

const Finding& leadOf(const FindingGroup& group, const Findings& findings)
{
    const int* offering = findIf(group.members, [&](int member) { return !findings[member].repairs.empty(); });
    return findings[valueOr(offering, group.members.front())];
}

} // namespace gm
