#include "explain/explain.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/text.h"
#include "checks/check.h"
#include "checks/tensors/open_inputs.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/help.h"
#include "network/node_ref.h"
#include "script/library.h"
#include "targets/error_kinds.h"

#include <cctype>

namespace gm {
namespace {

constexpr std::size_t kMostLikelyCauses = 5;

/// Terminals and forums wrap lines anywhere there is a space.
std::string unwrapped(std::string_view text)
{
    std::string line;
    for (const char symbol : text) {
        const bool isSpace = std::isspace(static_cast<unsigned char>(symbol)) != 0;
        if (!isSpace || !line.ends_with(' '))
            line += isSpace ? ' ' : symbol;
    }
    return line;
}

bool isNameCharacter(char symbol)
{
    return std::isalnum(static_cast<unsigned char>(symbol)) != 0 ||
           std::string_view("_./->").find(symbol) != std::string_view::npos;
}

/// Tries the name without one leading scope after another.
std::optional<NodeRef> findNode(const Analysis& analysis, const std::vector<GraphId>& graphs, std::string_view name)
{
    while (true) {
        for (const GraphId graph : graphs) {
            if (const NodeId node = analysis.graph(graph).index.find(name); node != kNoNode)
                return NodeRef{graph, node};
        }
        const std::size_t slash = name.find('/');
        if (slash == std::string_view::npos || slash == 0)
            return std::nullopt;
        name.remove_prefix(slash + 1);
    }
}

/// Plain words such as "input" or "add" are node names too, so a name needs a sign that it is meant as one.
int signsOfBeingAName(std::string_view before, std::string_view word, std::string_view after)
{
    const bool isQuoted = before.ends_with('\'') || before.ends_with('"');
    if (isQuoted)
        before.remove_suffix(1);
    if (before.ends_with("File ") || before.ends_with("attr ") || before.ends_with("op: ") || before.ends_with('\\'))
        return 0;
    for (const std::string_view lead :
         {"node ", "Node ", "Node: ", "operation ", "layer ", "tensor ", "Tensor ", "value ", "variable "}) {
        if (before.ends_with(lead))
            return lead.ends_with("ode ") || lead.ends_with("ode: ") || isQuoted ? 3 : 2;
    }
    const bool isTensor =
        after.size() > 1 && after[0] == ':' && std::isdigit(static_cast<unsigned char>(after[1])) != 0;
    return isQuoted || isTensor || word.find('/') != std::string_view::npos ? 1 : 0;
}

/// The one that the message blames comes first. Scopes that an importer put before a name do not count.
std::vector<NodeRef> nodesNamedIn(std::string_view text, const Analysis& analysis)
{
    std::vector<GraphId> graphs = analysis.snapshot().graphIds();
    std::ranges::stable_partition(
        graphs, [&](GraphId id) { return id != kMainGraph && contains(text, analysis.snapshot().graphs[id]->name); });

    std::vector<std::pair<int, NodeRef>> found;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        for (end = start; end < text.size() && isNameCharacter(text[end]);)
            ++end;
        std::string_view word = text.substr(start, end - start);
        const int signs = signsOfBeingAName(text.substr(0, start), word, text.substr(end));
        while (word.ends_with('.'))
            word.remove_suffix(1);
        if (const std::optional<NodeRef> node =
                signs > 0 && !word.empty() ? findNode(analysis, graphs, word) : std::nullopt)
            found.emplace_back(signs, *node);
    }
    std::ranges::stable_sort(found, std::greater(), &std::pair<int, NodeRef>::first);
    return mapped(found, &std::pair<int, NodeRef>::second);
}

struct Recognized {
    ErrorKind kind;
    /// The target whose texts have it.
    TargetPtr owner;
};

/// The chosen target's own texts count first, then those of the targets that it extends, and then any other's.
std::optional<Recognized> recognize(std::string_view text, const TargetPtr& chosen, const Library& library)
{
    std::vector<TargetPtr> targets;
    for (TargetPtr target = chosen; target; target = target->base)
        targets.push_back(target);
    std::ranges::copy(library.targets().all(), std::back_inserter(targets));
    for (const TargetPtr& target : targets) {
        for (ErrorKind& kind : readErrorKinds(target->file("errors.json")).value_or(std::vector<ErrorKind>())) {
            if (std::ranges::any_of(kind.phrases, [&](const std::string& phrase) { return contains(text, phrase); }))
                return Recognized{std::move(kind), target};
        }
    }
    return std::nullopt;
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
        if (contains(errorText, fmt::format("KeyError: '{}'", op)))
            text += fmt::format(" Op type not registered '{}'", op);
    }
    return text;
}

/// How well a finding accounts for the message; 0 for not at all.
class Relevance {
public:
    Relevance(const Analysis& analysis, std::string_view text, const ErrorKind* kind, const std::vector<NodeRef>& named)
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
        const bool isQuoted = !finding.runtimeMessage.empty() && contains(m_text, finding.runtimeMessage);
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
            return contains(finding.runtimeMessage, "tags") != contains(m_text, " tags");
        if (finding.node == kNoNode)
            return false;
        if (finding.is(CheckProperty::ErrorNamesOp))
            return !contains(m_text, m_snapshot.graphs[finding.graph]->nodes[finding.node].op);
        if (finding.is(CheckProperty::StopsInference) && m_kind->needsFixedShapes)
            return m_named.empty() || m_named.front() != NodeRef{finding.graph, finding.node};
        if (finding.is(CheckProperty::ErrorNamesAttribute))
            return !contains(m_text, finding.attribute);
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
    std::string_view m_text;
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

/// The help of a check starts with what its fault means.
std::string meaningOf(const ErrorKind& kind, const Target& target)
{
    const std::string help = kind.checks.empty() ? "" : helpOn(kind.checks.front(), &target);
    std::string meaning(trimmed(help.substr(0, help.find("\n\n"))));
    std::ranges::replace(meaning, '\n', ' ');
    return meaning.empty() ? "" : "It usually means this: " + meaning;
}

std::string shapesToGive(const Analysis& analysis)
{
    std::vector<std::string> inputs;
    for (const NodeId id : interfaceOf(analysis).inputs) {
        const std::string& name = analysis.main().index[id].name;
        const Shape& shape = analysis.main().facts({id, 0}).shape;
        inputs.push_back(shape.hasRank() ? fmt::format("{} has rank {}, {}", name, shape.rank(), toString(shape))
                                         : name + " has no known rank");
    }
    const std::string options = shapeOptionsFor(openInputsOf(analysis));
    return options.empty() ? "" : fmt::format("Inputs: {}. Give {}.", join(inputs, "; "), options);
}

std::string withoutCause(const Analysis& analysis, const Explanation& explanation)
{
    if (explanation.node == kNoNode)
        return "The message names no node of this model, and matches none of its faults. It may be about another file.";
    return fmt::format("The message names {}, but it is none that GraphMedic knows, and no cause was found. `check` "
                       "lists the model's faults; if there are none, look at what is fed.",
                       analysis.graph(explanation.graph).index[explanation.node].name);
}

/// Whether one of the checks that may account for such a message has that property.
bool leadsToCheck(const ErrorKind& kind, CheckProperty property)
{
    return std::ranges::any_of(kind.checks, [&](const std::string& check) { return checkIs(check, property); });
}

/// What to say beside the causes, or in their place. `kind` is null for a message that no target lists.
std::string adviceFor(const Analysis& analysis, const Explanation& explanation, const ErrorKind* kind)
{
    if (kind == nullptr)
        return explanation.causes.empty() ? withoutCause(analysis, explanation) : "";
    std::vector<std::string> sentences;
    if (explanation.causes.empty())
        sentences = {"No cause was found in this model.",
                     kind->advice.empty() ? meaningOf(*kind, analysis.target()) : kind->advice};
    else if (explanation.causes.front().repairs.empty())
        sentences = {kind->advice};
    if (kind->needsFixedShapes)
        sentences.push_back(shapesToGive(analysis));
    if (leadsToCheck(*kind, CheckProperty::AboutVersion) &&
        (explanation.causes.empty() || explanation.target != analysis.target().name))
        sentences.emplace_back(
            "If your TensorFlow is none of the targets, `graphmedic targets --add NAME --python PATH` "
            "makes one of it.");
    std::erase(sentences, "");
    return join(sentences, " ");
}

} // namespace

Explanation explainError(const std::shared_ptr<const Analysis>& model, const std::shared_ptr<const Library>& library,
                         std::string_view errorText)
{
    const Analysis& analysis = *model;
    const std::string text = unwrapped(withKeyErrorSpelledOut(errorText, analysis.snapshot()));
    const std::optional<Recognized> known = recognize(text, analysis.options().target, *library);
    const ErrorKind* kind = known ? &known->kind : nullptr;
    const std::vector<NodeRef> named = nodesNamedIn(text, analysis);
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
        // Releases of one runtime share their messages.
        if (other == model || (known && !other->target().sharesRuntimeWith(*known->owner)))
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
