#include "checks/explain.h"

#include "analysis/endpoints.h"
#include "checks/checks.h"
#include "checks/error_text.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::size_t kMostCauses = 5;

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

Explanation explainError(const Analysis& analysis, std::string_view errorText)
{
    const ErrorText text(errorText);
    const ErrorKind* kind = text.kind();
    const std::vector<NodeRef> named = text.namedNodes(analysis);
    const Relevance relevance(analysis, text, kind, named);
    const CheckOptions options{.readsWeights =
                                   kind != nullptr && std::ranges::count(kind->checks, "non-finite-weights") > 0,
                               .needsFixedShapes = kind != nullptr && kind->isAboutOpenSizes};

    Explanation explanation{.target = analysis.target().name};
    if (!named.empty()) {
        explanation.graph = named.front().graph;
        explanation.node = named.front().node;
    }
    auto [causes, score] = bestFindings(runChecks(analysis, options), relevance);
    for (const Target& target : targets()) {
        const bool isSettled = !causes.empty() && causes.front().severity == Severity::Error;
        if (isSettled || &target == &analysis.target() || target.dialect != analysis.snapshot().dialect)
            continue;
        AnalysisOptions otherOptions = analysis.options();
        otherOptions.target = &target;
        auto [others, otherScore] =
            bestFindings(runChecks(Analysis(analysis.snapshot(), otherOptions), options), relevance);
        if (otherScore >= score && !others.empty() && others.front().severity == Severity::Error) {
            causes = std::move(others);
            explanation.target = target.name;
        }
    }
    explanation.causes = std::move(causes);
    if (kind != nullptr && (explanation.causes.empty() || explanation.causes.front().repairs.empty()))
        explanation.advice = kind->advice;
    if (explanation.advice.empty() && explanation.causes.empty())
        explanation.advice = adviceWithoutCause(analysis, explanation);
    return explanation;
}

} // namespace gm
