#include "diagnosis/target_faults.h"

#include "analysis/endpoints.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "diagnosis/run_checks.h"
#include "script/library.h"
#include "script/loaded_script.h"

namespace gm {
namespace {

/// Each search takes the next rule that no other has taken.
struct RuleQueue {
    std::vector<Result<Findings>> found;
    std::atomic<std::size_t> next = 0;
};

void searchByRules(const Pass& rules, const std::shared_ptr<const Analysis>& analysis, std::span<const GraphId> graphs,
                   ScriptLimits limits, RuleQueue& queue)
{
    Rewriter rewriter(analysis);
    PassReport unread;
    limits.time += std::chrono::milliseconds(analysis->snapshot().main().nodes.count());
    LoadedScript script(rules, rewriter, unread, limits);
    for (std::size_t nth = queue.next++; nth < rules.rules.size(); nth = queue.next++) {
        if (rules.rules[nth].isFault && !(queue.found[nth] = script.findFaults(rules.rules[nth], graphs)))
            return;
    }
}

Result<Findings> faultsBy(const Pass& rules, const std::shared_ptr<const Analysis>& analysis,
                          const std::atomic<bool>* stop)
{
    constexpr int kFewestNodesForThreads = 500;
    if (rules.dialect && rules.dialect != analysis->snapshot().dialect)
        return Findings();
    const std::vector<bool> isNeeded = upstreamOf(analysis->main().index, nodesOf(findEndpoints(*analysis).outputs));
    const std::vector<bool> isGraphNeeded = graphsBehind(*analysis, isNeeded);
    std::vector<GraphId> graphs = analysis->snapshot().graphIds();
    std::erase_if(graphs, [&](GraphId graph) { return !isGraphNeeded[graph]; });
    // A user's rules may count on running in one state, in their order.
    const bool isShared = std::ranges::count(builtInTargets(), analysis->options().target) > 0 &&
                          analysis->snapshot().main().nodes.count() >= kFewestNodesForThreads;
    RuleQueue queue{std::vector<Result<Findings>>(rules.rules.size())};
    forEachInParallel(isShared ? 2 : 1, isShared, [&](std::size_t) {
        searchByRules(rules, analysis, graphs, {.stop = stop != nullptr ? stop : StopScope::current()}, queue);
    });
    throwIfStopped();
    const bool readsAll =
        analysis->target().readsUnneededNodesOf(analysis->snapshot()) ||
        // What was frozen is on its way to a GraphDef, which does not name what is to be read of it.
        (analysis->target().has(Trait::ReadsUnneededNodes) && analysis->snapshot().variables.areFrozen);
    Findings findings;
    for (Result<Findings>& found : queue.found) {
        if (!found)
            return found;
        for (Finding& finding : *found) {
            if (readsAll || finding.graph != kMainGraph || isNeeded[finding.node])
                findings.push_back(std::move(finding));
        }
    }
    return findings;
}

} // namespace

Findings findTargetFaults(const std::shared_ptr<const Analysis>& analysis, const Library& library,
                          const std::atomic<bool>* stop)
{
    Findings all;
    for (const Result<const Pass*>& rules : library.rulesOf(analysis->target())) {
        Result<Findings> found = rules.and_then([&](const Pass* pass) { return faultsBy(*pass, analysis, stop); });
        if (found)
            std::ranges::move(*found, std::back_inserter(all));
        else
            all.push_back({.check = std::string(kTargetRules),
                           .message = fmt::format("rules.lua of {} has an error: {}", analysis->target().name,
                                                  found.error().message)});
    }
    return all;
}

} // namespace gm
