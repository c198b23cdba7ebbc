#include "diagnosis/run_checks.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "script/library.h"
#include "script/loaded_script.h"

namespace gm {
namespace {

/// Runs the rules of one script. Each worker takes the next rule that no other has taken.
class FaultSearch {
public:
    FaultSearch(const Pass& rules, const std::shared_ptr<const Analysis>& analysis, const Library& library,
                FaultsWanted search)
        : m_rules(rules), m_library(library), m_analysis(analysis), m_search(search),
          m_isNeeded(interfaceOf(*analysis).isNeeded), m_graphs(analysis->snapshot().graphIds()),
          m_found(rules.rules.size())
    {
        const std::vector<bool> isGraphNeeded = graphsCalledBy(*analysis, m_isNeeded);
        std::erase_if(m_graphs, [&](GraphId graph) { return !isGraphNeeded[graph]; });
        // What was frozen is on its way to a GraphDef, which does not name what is to be read of it.
        if (analysis->target().readsUnneededNodesOf(analysis->snapshot()) ||
            (analysis->target().has(Trait::ReadsUnneededNodes) && analysis->snapshot().variables.areFrozen))
            m_isNeeded.assign(m_isNeeded.size(), true);
    }

    Result<Findings> run(const std::atomic<bool>* stop)
    {
        constexpr int kFewestNodesForThreads = 500;
        // A user's rules may count on running in one state, in their order.
        const bool isShared = isBuiltIn() && m_analysis->snapshot().main().nodes.count() >= kFewestNodesForThreads;
        forEachInParallel(isShared ? 2 : 1, isShared, [&](std::size_t) { work(stop); });
        throwIfStopped();
        Findings findings;
        for (Result<Findings>& found : m_found) {
            if (!found)
                return found;
            std::ranges::move(*found, std::back_inserter(findings));
        }
        return findings;
    }

private:
    bool isBuiltIn() const { return std::ranges::count(builtInTargets(), m_analysis->options().target) > 0; }

    void work(const std::atomic<bool>* stop)
    {
        Rewriter rewriter(m_analysis);
        PassReport unread;
        ScriptLimits limits{.stop = stop != nullptr ? stop : StopScope::current(),
                            .mayLoop = !isBuiltIn() || !m_library.userLayers().empty()};
        limits.time += std::chrono::milliseconds(m_analysis->snapshot().main().nodes.count());
        LoadedScript script(m_rules, rewriter, unread, limits, &m_library);
        std::size_t nth = 0;
        const auto isWorthSeeking = [&](const Finding& kind) {
            return m_search == FaultsWanted::Whole || kind.severity == Severity::Error ||
                   (kind.isUncertain && nth < m_doubtingRule);
        };
        const FaultFilter filter{isWorthSeeking, m_isNeeded, m_search == FaultsWanted::FirstObstacle};
        for (nth = m_next++; nth < m_found.size(); nth = m_next++) {
            if (!m_rules.rules[nth].isFault)
                continue;
            const Result<Findings>& found = m_found[nth] = script.findFaults(m_rules.rules[nth], m_graphs, filter);
            if (!found || (m_search == FaultsWanted::FirstObstacle && countOf(*found, Severity::Error) > 0))
                m_next = m_found.size();
            else if (firstObstacle(*found) != nullptr)
                m_doubtingRule = nth;
        }
    }

    const Pass& m_rules;
    const Library& m_library;
    const std::shared_ptr<const Analysis>& m_analysis;
    FaultsWanted m_search;
    std::vector<bool> m_isNeeded;
    std::vector<GraphId> m_graphs;
    /// By rule.
    std::vector<Result<Findings>> m_found;
    std::atomic<std::size_t> m_next = 0;
    /// One whose findings are uncertain.
    std::atomic<std::size_t> m_doubtingRule = SIZE_MAX;
};

} // namespace

Findings findTargetFaults(const std::shared_ptr<const Analysis>& analysis, const Library& library,
                          const std::atomic<bool>* stop, FaultsWanted search)
{
    const Dialect dialect = analysis->snapshot().dialect;
    Findings all;
    for (const Result<const Pass*>& rules : library.rulesOf(analysis->target())) {
        Result<Findings> found = rules.and_then([&](const Pass* pass) {
            return pass->isFor(dialect) ? FaultSearch(*pass, analysis, library, search).run(stop) : Findings();
        });
        if (found)
            std::ranges::move(*found, std::back_inserter(all));
        else
            all.push_back(
                {.check = std::string(kTargetRules), .message = errorInRules(analysis->target(), found.error())});
    }
    return all;
}

} // namespace gm
