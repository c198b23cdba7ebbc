#include "explain/explain.h"

#include "analysis/endpoints.h"
#include "diagnosis/diagnosis.h"
#include "explain/error_text.h"
#include "script/library.h"
#include "targets/error_kinds.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::size_t kMostCauses = 5;

/// The chosen target's own texts count first, then those of the targets that it extends, and then any other's.
std::optional<ErrorKind> kindOf(const ErrorText& text, const TargetPtr& chosen, const Library& library)
{
    std::vector<TargetPtr> targets;
    for (TargetPtr target = chosen; target; target = target->base)
        targets.push_back(target);
    std::ranges::copy(library.targets().all(), std::back_inserter(targets));
    for (const TargetPtr& target : targets) {
        for (ErrorKind& kind : readErrorKinds(target->file("errors.json")).value_or(std::vector<ErrorKind>())) {
            if (std::ranges::any_of(kind.phrases, [&](const std::string& phrase) { return text.contains(phrase); }))
                return std::move(kind);
        }
    }
    return std::nullopt;
}

/// How well a finding accounts for the message; 0 for not at all.
class Relevance {
public:
    Relevance(const Analysis& analysis, const ErrorText& text, const ErrorKind* kind, const std::vector<NodeRef>& named)
        : m_text(text), m_kind(kind), m_named(named)
    {
        if (!named.empty())
            m_isUpstream = upstreamOf(analysis.graph(named.front().graph).index, {named.front().node});
    }

    int of(const Finding& finding) const
    {
        constexpr int kQuoted = 4;
        constexpr int kOfKind = 8;
        const bool isOfKind = m_kind != nullptr && std::ranges::count(m_kind->checks, finding.check) > 0;
        const int nearness = nearnessOf(finding);
        if (!isOfKind && (finding.severity != Severity::Error || nearness == 0 || (m_kind != nullptr && nearness == 1)))
            return 0;
        if (isOfKind && finding.check == "input-shape" && !m_named.empty() && nearness == 0)
            return 0;
        const bool isQuoted = !finding.runtimeMessage.empty() && m_text.contains(finding.runtimeMessage);
        return (isOfKind ? kOfKind : 0) + (isQuoted ? kQuoted : 0) + nearness;
    }

private:
    int nearnessOf(const Finding& finding) const
    {
        if (m_named.empty() || finding.node == kNoNode || finding.graph != m_named.front().graph)
            return 0;
        if (finding.node == m_named.front().node)
            return 3;
        if (std::ranges::count(finding.chain, m_named.front().node) > 0)
            return 2;
        return m_isUpstream[finding.node] ? 1 : 0;
    }

    const ErrorText& m_text;
    const ErrorKind* m_kind;
    const std::vector<NodeRef>& m_named;
    std::vector<bool> m_isUpstream;
};

/// The best findings, one per cause, and how good the first is.
std::pair<Findings, int> bestFindings(Findings findings, const Relevance& relevance)
{
    int best = 0;
    for (const Finding& finding : findings)
        best = std::max(best, relevance.of(finding));
    Findings causes;
    for (Finding& finding : findings) {
        if (best > 0 && causes.size() < kMostCauses && relevance.of(finding) == best &&
            std::ranges::count(causes, finding.cause, &Finding::cause) == 0)
            causes.push_back(std::move(finding));
    }
    return {std::move(causes), best};
}

std::string adviceWithoutCause(const Analysis& analysis, const Explanation& explanation)
{
    if (explanation.node == kNoNode)
        return "The message names no node of this model, and matches none of its faults. It may be about another file.";
    return fmt::format(
        "The message names {}, but there is no fault at that node or before it. Look at what is fed, and "
        "try its shape as an input shape.",
        analysis.graph(explanation.graph).index[explanation.node].name);
}

} // namespace

Explanation explainError(const std::shared_ptr<const Analysis>& model, const std::shared_ptr<const Library>& library,
                         std::string_view errorText)
{
    const Analysis& analysis = *model;
    const ErrorText text(errorText);
    const std::optional<ErrorKind> known = kindOf(text, analysis.options().target, *library);
    const ErrorKind* kind = known ? &*known : nullptr;
    const std::vector<NodeRef> named = text.namedNodes(analysis);
    const Relevance relevance(analysis, text, kind, named);
    const CheckOptions options{.readsWeights =
                                   kind != nullptr && std::ranges::count(kind->checks, "non-finite-weights") > 0,
                               .needsFixedShapes = kind != nullptr && kind->needsFixedShapes};

    Explanation explanation{.target = analysis.target().name};
    if (!named.empty()) {
        explanation.graph = named.front().graph;
        explanation.node = named.front().node;
    }
    int score = 0;
    std::tie(explanation.causes, score) = bestFindings(diagnose(model, options, library).findings, relevance);
    const auto startsWithError = [](const Findings& causes) {
        return !causes.empty() && causes.front().severity == Severity::Error;
    };
    const auto tryOther = [&](const std::shared_ptr<const Analysis>& other) {
        if (other == model)
            return true;
        auto [causes, otherScore] = bestFindings(diagnose(other, options, library).findings, relevance);
        if (otherScore < score || !startsWithError(causes))
            return true;
        explanation.causes = std::move(causes);
        explanation.target = other->target().name;
        return false;
    };
    if (!startsWithError(explanation.causes))
        forEachTarget(model, *library, tryOther);
    if (kind != nullptr && (explanation.causes.empty() || explanation.causes.front().repairs.empty()))
        explanation.advice = kind->advice;
    if (explanation.advice.empty() && explanation.causes.empty())
        explanation.advice = adviceWithoutCause(analysis, explanation);
    return explanation;
}

} // namespace gm
