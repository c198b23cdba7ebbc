#include "diagnosis/rewrite_choice.h"

#include "ops/op_kinds.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::size_t kLongestChain = 6;
constexpr std::chrono::seconds kTimeForTrials{5};

} // namespace

RewriteChooser::RewriteChooser(const std::shared_ptr<const Analysis>& analysis, const Library& library)
    : m_library(library), m_rewriter(analysis)
{
}

RewriteOffer RewriteChooser::choose(GraphId graph, NodeId node)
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

std::vector<RewriteOffer> RewriteChooser::candidatesFor(std::string_view op) const
{
    const Dialect dialect = m_rewriter.base().snapshot().dialect;
    std::vector<RewriteOffer> candidates;
    for (const Pass* pass : m_library.passesThatRewrite(m_rewriter.base().target())) {
        if (pass->dialect.value_or(dialect) != dialect)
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

RewriteOffer RewriteChooser::bestFor(GraphId graph, NodeId node)
{
    const std::string op = m_rewriter.graph(graph)[node].op;
    if (m_chain.size() == kLongestChain || std::ranges::count(m_chain, op) > 0)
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

RewriteChooser::Fit RewriteChooser::tryOut(const RewriteOffer& offer, GraphId graph, NodeId node)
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

bool RewriteChooser::canTakeEditsSince(GraphId graphId, std::size_t mark)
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
        return folded.contains(id) || target.takes(dialect, op) || bestFor(graphId, id).pass != nullptr;
    });
}

} // namespace gm
