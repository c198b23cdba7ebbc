#include "explain/explain.h"

#include "analysis/reachability.h"
#include "base/text.h"
#include "diagnosis/diagnosis.h"
#include "explain/advice.h"
#include "explain/error_text.h"
#include "script/library.h"
#include "targets/error_kinds.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::size_t kMostLikelyCauses = 5;

struct Recognized {
    ErrorKind kind;
    /// The target whose texts have it.
    TargetPtr owner;
};

/// The chosen target's own texts count first, then those of the targets that it extends, and then any other's.
std::optional<Recognized> recognize(const ErrorText& text, const TargetPtr& chosen, const Library& library)
{
    std::vector<TargetPtr> targets;
    for (TargetPtr target = chosen; target; target = target->base)
        targets.push_back(target);
    std::ranges::copy(library.targets().all(), std::back_inserter(targets));
    for (const TargetPtr& target : targets) {
        for (ErrorKind& kind : readErrorKinds(target->file("errors.json")).value_or(std::vector<ErrorKind>())) {
            if (std::ranges::any_of(kind.phrases, [&](const std::string& phrase) { return text.contains(phrase); }))
                return Recognized{std::move(kind), target};
        }
    }
    return std::nullopt;
}

/// Releases of one runtime share their messages.
bool canPrint(const Target& target, const Recognized& message)
{
    return target.sharesRuntimeWith(*message.owner);
}

/// A converter also passes on what the runtime that it builds on has said.
bool buildsOn(const Target& target, const Target& owner)
{
    const Target* base = &target;
    while (base != nullptr && base->name != owner.name)
        base = base->base.get();
    return base != nullptr;
}

/// Python's importer looks an op up by its name, and says no more than that name.
std::string withKeyErrorSpelledOut(std::string_view errorText, const Snapshot& snapshot)
{
    std::string text(errorText);
    for (const auto& [op, count] : countOps(snapshot)) {
        if (errorText.find(fmt::format("KeyError: '{}'", op)) != std::string_view::npos)
            text += fmt::format(" Op type not registered '{}'", op);
    }
    return text;
}

/// How well a finding accounts for the message; 0 for not at all.
class Relevance {
public:
    Relevance(const Analysis& analysis, const ErrorText& text, const ErrorKind* kind, const std::vector<NodeRef>& named)
        : m_snapshot(analysis.snapshot()), m_text(text), m_kind(kind), m_named(named)
    {
        if (!named.empty())
            m_isUpstream = upstreamOf(analysis.graph(named.front().graph).index, {named.front().node});
    }

    int of(const Finding& finding) const
    {
        constexpr int kQuoted = 4;
        constexpr int kOfKind = 8;
        const bool isOfKind = m_kind != nullptr && std::ranges::any_of(m_kind->checks, [&](const std::string& name) {
                                  return finding.isOf(name);
                              });
        const int nearness = nearnessOf(finding);
        const bool isQuoted = !finding.runtimeMessage.empty() && m_text.contains(finding.runtimeMessage);
        if (isOfKind ? !isQuoted && isAboutAnother(finding, nearness)
                     : !isQuoted || (!m_named.empty() && nearness == 0))
            return 0;
        return (isOfKind ? kOfKind : 0) + (isQuoted ? kQuoted : 0) + nearness;
    }

private:
    /// The message is of its kind, but names another op or attribute, or a node that the fault does not reach.
    bool isAboutAnother(const Finding& finding, int nearness) const
    {
        if (finding.is(CheckProperty::ErrorNamesTags))
            return (finding.runtimeMessage.find("tags") != std::string::npos) != m_text.contains(" tags");
        if (finding.node == kNoNode)
            return false;
        if (finding.is(CheckProperty::ErrorNamesOp))
            return !m_text.contains(m_snapshot.graphs[finding.graph]->nodes[finding.node].op);
        if (finding.is(CheckProperty::StopsInference) && m_kind->needsFixedShapes)
            return m_named.empty() || m_named.front() != NodeRef{finding.graph, finding.node};
        if (finding.is(CheckProperty::ErrorNamesAttribute))
            return !m_text.contains(finding.attribute);
        return !m_named.empty() && nearness == 0 && finding.is(CheckProperty::ErrorIsDownstream);
    }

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

    const Snapshot& m_snapshot;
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
        if (best > 0 && causes.size() < kMostLikelyCauses && relevance.of(finding) == best &&
            std::ranges::count(causes, finding.cause, &Finding::cause) == 0)
            causes.push_back(std::move(finding));
    }
    return {std::move(causes), best};
}

} // namespace

Explanation explainError(const std::shared_ptr<const Analysis>& model, const std::shared_ptr<const Library>& library,
                         std::string_view errorText)
{
    const Analysis& analysis = *model;
    const ErrorText text(withKeyErrorSpelledOut(errorText, analysis.snapshot()));
    const std::optional<Recognized> known = recognize(text, analysis.options().target, *library);
    const ErrorKind* kind = known ? &known->kind : nullptr;
    const std::vector<NodeRef> named = text.namedNodes(analysis);
    const Relevance relevance(analysis, text, kind, named);
    const CheckOptions options{.readsWeights = kind != nullptr && leadsToCheck(*kind, CheckProperty::ReadsWeights),
                               .extraCheck = kind != nullptr && kind->needsFixedShapes ? "input-shape/open-sizes" : ""};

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
    const bool isOfAnother = known && !buildsOn(analysis.target(), *known->owner);
    const auto tryOther = [&](const std::shared_ptr<const Analysis>& other) {
        if (other == model || (known && !canPrint(other->target(), *known)))
            return true;
        auto [causes, otherScore] = bestFindings(diagnose(other, options, library).findings, relevance);
        const bool isBetter =
            explanation.causes.empty() || (isOfAnother && explanation.target == analysis.target().name)
                ? !causes.empty()
                : otherScore >= score && startsWithError(causes);
        if (!isBetter)
            return true;
        explanation.causes = std::move(causes);
        explanation.target = other->target().name;
        score = otherScore;
        return !startsWithError(explanation.causes);
    };
    if (isOfAnother || !startsWithError(explanation.causes))
        forEachTarget(model, targetsThatRead(model->snapshot(), *library), tryOther);
    explanation.advice = adviceFor(analysis, explanation, kind);
    return explanation;
}

} // namespace gm
