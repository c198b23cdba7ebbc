#include "diagnosis/run_checks.h"

#include "base/containers.h"
#include "script/library.h"
#include "script/loaded_script.h"

#include <set>

namespace gm {
namespace {

constexpr std::size_t kLongestChain = 6;
constexpr std::chrono::seconds kTimeForTrials{5};

struct RewriteOffer {
    /// Null if nothing suits.
    const Pass* pass = nullptr;
    /// Null for a pass that lists the op under `replaces`.
    const Rule* rule = nullptr;
};

/// Finds the rewrite whose result the target takes, or can be brought to take by further rewrites. It tries each on the
/// first node of an op and dtype, and takes the edits back.
class RewriteChooser {
public:
    RewriteChooser(const std::shared_ptr<const Analysis>& analysis, const Library& library)
        : m_library(library), m_rewriter(analysis)
    {
    }

    RewriteOffer choose(GraphId graph, NodeId node)
    {
        const GraphAnalysis& analysed = m_rewriter.base().graph(graph);
        const std::pair key(analysed.index.op(node), analysed.inputFacts(node, 0).dtype);
        if (const auto known = m_chosen.find(key); known != m_chosen.end())
            return known->second;
        m_dependsOnNode = false;
        const RewriteOffer best = bestFor(graph, node);
        if (!m_dependsOnNode)
            m_chosen.emplace(key, best);
        return best;
    }

    bool hasSingleCandidate(std::string_view op) const { return candidatesFor(op).size() == 1; }

private:
    /// A rule that declines a node is still offered if no other fits, so that the user learns the reason.
    enum class Fit : std::uint8_t { Fits, Declines, Unsuitable };

    std::vector<RewriteOffer> candidatesFor(std::string_view op) const
    {
        const Dialect dialect = m_rewriter.base().snapshot().dialect;
        std::vector<RewriteOffer> candidates;
        for (const Pass* pass : m_library.passesThatRewrite(m_rewriter.base().target())) {
            if (!pass->isFor(dialect))
                continue;
            if (pass->replacesOp(op))
                candidates.push_back({pass});
            for (const Rule& rule : pass->rules) {
                if (rewritesOp(rule, dialect, op))
                    candidates.push_back({pass, &rule});
            }
        }
        return candidates;
    }

    RewriteOffer bestFor(GraphId graph, NodeId node)
    {
        const std::string op = m_rewriter.graph(graph)[node].op;
        if (m_chain.size() == kLongestChain || contains(m_chain, op))
            return {};
        m_chain.push_back(op);
        RewriteOffer best;
        for (const RewriteOffer& candidate : candidatesFor(op)) {
            const Fit fit = candidate.rule != nullptr ? tryOut(candidate, graph, node) : Fit::Fits;
            if (fit == Fit::Fits || (fit == Fit::Declines && best.pass == nullptr))
                best = candidate;
            if (fit == Fit::Fits)
                break;
        }
        m_chain.pop_back();
        return best;
    }

    Fit tryOut(const RewriteOffer& offer, GraphId graph, NodeId node)
    {
        LoadedScript& script =
            m_scripts.try_emplace(offer.pass, *offer.pass, m_rewriter, m_unread, ScriptLimits{.time = kTimeForTrials})
                .first->second;
        m_dependsOnNode = m_dependsOnNode || offer.rule->isSelective;
        Fit fit = Fit::Declines;
        m_rewriter.attempt([&] {
            const std::size_t mark = m_rewriter.graph(graph).mark();
            bool matches = true;
            bool isApplied = false;
            const Result<> tried = script.run([&](lua_State*) {
                matches = script.rewrites(*offer.rule, graph, node);
                isApplied = matches && script.applyRule(*offer.rule, graph, node);
            });
            // A rule with a mistake is offered, so that its author gets to see the error.
            if (!tried || (isApplied && canTakeEditsSince(graph, mark)))
                fit = Fit::Fits;
            else if (isApplied || !matches)
                fit = Fit::Unsuitable;
            decline("it was a trial");
        });
        return fit;
    }

    bool canTakeEditsSince(GraphId graphId, std::size_t mark)
    {
        const GraphEditor& graph = m_rewriter.graph(graphId);
        const Target& target = m_rewriter.base().target();
        const Dialect dialect = m_rewriter.base().snapshot().dialect;
        std::vector<NodeId> changed;
        for (const auto& [id, was] : graph.nodesAt(mark)) {
            if (graph.has(id) && (!was.node || was.node->op != graph[id].op))
                changed.push_back(id);
        }
        // For a target that folds nothing, a further repair does.
        const bool foldsConstants = target.constantOps != ConstantOps::Run;
        std::set<NodeId> folded;
        return std::ranges::all_of(changed, [&](NodeId id) {
            const std::string op = graph[id].op;
            const auto isFolded = [&](Port input) {
                return folded.contains(input.node) || (input.exists() && isConstant(graph[input.node].op));
            };
            if (foldsConstants && (dialect == Dialect::OpenVino || target.findOp(op) != nullptr) &&
                (opIs(op, OpKind::Measure) || std::ranges::all_of(graph.inputs(id), isFolded)))
                folded.insert(id);
            return folded.contains(id) || target.takes(dialect, op) || target.lists(op, "as-floats") ||
                   bestFor(graphId, id).pass != nullptr;
        });
    }

    const Library& m_library;
    Rewriter m_rewriter;
    PassReport m_unread;
    std::map<const Pass*, LoadedScript> m_scripts;
    std::map<std::pair<std::string, DType>, RewriteOffer> m_chosen;
    /// A rule with a pattern has been tried, so the choice does not hold for other nodes.
    bool m_dependsOnNode = false;
    /// The ops that are being rewritten, to which a result must not lead back.
    std::vector<std::string> m_chain;
};

std::vector<std::string> passesThatRepair(const std::string& kind, const Library& library)
{
    std::vector<std::string> names;
    for (const std::vector<Pass>* passes : {&library.userPasses().passes, &builtInPasses()}) {
        for (const Pass& pass : *passes) {
            if (contains(pass.repairs, kind))
                names.push_back(pass.name);
        }
    }
    return names;
}

/// A rewrite would hide that the model was exported in training mode, and the user has to know.
void keepBatchStatisticsInSight(Findings& findings)
{
    std::set<std::pair<GraphId, NodeId>> places;
    for (const Finding& finding : findings) {
        if (!finding.hasKind("batch-statistics"))
            continue;
        for (const NodeId id : finding.chain)
            places.emplace(finding.graph, id);
    }
    for (Finding& finding : findings) {
        // The faults of a target have no kinds.
        const bool offersRewrite = finding.kinds.empty() || finding.hasKind("own-statistics");
        if (offersRewrite && !finding.repairs.empty() && places.contains({finding.graph, finding.node}))
            finding.requireConsent("the model is meant to normalize by each batch, as in training");
    }
}

} // namespace

void offerRepairs(const std::shared_ptr<const Analysis>& analysis, const Library& library, Findings& findings)
{
    std::optional<RewriteChooser> chooser;
    std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> byKind;
    for (Finding& finding : findings) {
        if (finding.isUnsupportedOp) {
            if (!chooser)
                chooser.emplace(analysis, library);
            // One that was carried over stays, unless another may fit by now.
            if (finding.repairs.empty() || !chooser->hasSingleCandidate(finding.rule->op)) {
                const RewriteOffer offer = chooser->choose(finding.graph, finding.node);
                if (!std::exchange(finding.repairs, {}).empty() || offer.pass != nullptr)
                    finding.rule = offer.rule != nullptr ? std::optional(*offer.rule) : std::nullopt;
                if (offer.pass != nullptr)
                    finding.repairs.push_back(offer.pass->name);
            }
        }
        for (const std::string_view kind : finding.kinds) {
            const auto [entry, isNew] = byKind.try_emplace({finding.check, kind});
            if (isNew)
                entry->second = passesThatRepair(fmt::format("{}/{}", finding.check, kind), library);
            std::ranges::copy_if(entry->second, std::back_inserter(finding.repairs),
                                 [&](const std::string& name) { return !contains(finding.repairs, name); });
        }
        std::ranges::copy_if(analysis->target().automaticPasses, std::back_inserter(finding.wantedRepairs),
                             [&](const std::string& name) { return contains(finding.repairs, name); });
    }
    keepBatchStatisticsInSight(findings);
}

} // namespace gm
