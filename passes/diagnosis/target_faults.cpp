#include "diagnosis/target_faults.h"

#include "analysis/endpoints.h"
#include "diagnosis/run_checks.h"
#include "script/library.h"
#include "script/loaded_script.h"

namespace gm {
namespace {

Result<Findings> faultsBy(const Pass& rules, const std::shared_ptr<const Analysis>& analysis,
                          const std::atomic<bool>* stop)
{
    if (rules.dialect && rules.dialect != analysis->snapshot().dialect)
        return Findings();
    Rewriter rewriter(analysis);
    PassReport unread;
    ScriptLimits limits{.stop = stop};
    limits.time += std::chrono::milliseconds(analysis->snapshot().main().nodes.count());
    LoadedScript script(rules, rewriter, unread, limits);
    const std::vector<bool> isNeeded = upstreamOf(analysis->main().index, nodesOf(rewriter.endpoints().outputs));
    const std::vector<bool> isGraphNeeded = graphsBehind(*analysis, isNeeded);
    std::vector<GraphId> graphs = rewriter.graphIds();
    std::erase_if(graphs, [&](GraphId graph) { return !isGraphNeeded[graph]; });
    return script.findFaults(graphs).map([&](Findings findings) {
        // What was frozen is on its way to a GraphDef, which does not name what is to be read of it.
        const bool readsAll =
            analysis->target().readsUnneededNodesOf(analysis->snapshot()) ||
            (analysis->target().has(Trait::ReadsUnneededNodes) && analysis->snapshot().variables.areFrozen);
        if (!readsAll)
            std::erase_if(findings, [&](const Finding& one) { return one.graph == kMainGraph && !isNeeded[one.node]; });
        return findings;
    });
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
