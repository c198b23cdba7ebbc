// The part of Pipeline that turns a recipe's steps into passes, and back.

#include "pipeline/pipeline.h"

#include "base/containers.h"
#include "base/text.h"

namespace gm {

Recipe recipeOf(const std::vector<PerformedStep>& steps, const Target& target)
{
    return {target.name, mapped(steps, &PerformedStep::step)};
}

Step stepToRepair(const Snapshot& snapshot, const Finding& finding)
{
    Step step{Step::Kind::Repair, finding.check};
    const Graph& graph = *snapshot.graphs[finding.graph];
    if (finding.node != kNoNode)
        step.arguments["node"] = graph.nodes[finding.node].name;
    if (finding.graph != kMainGraph)
        step.arguments["graph"] = graph.name;
    if (finding.input > 0)
        step.arguments["input"] = std::to_string(finding.input);
    if (!finding.attribute.empty())
        step.arguments["attribute"] = finding.attribute;
    return step;
}

Result<> Pipeline::carryOut(const Step& step)
{
    switch (step.kind) {
    case Step::Kind::RepairAll:
        return repairAll();
    case Step::Kind::Repair:
        return repairFinding(step);
    case Step::Kind::Pass:
        return findBuiltInPass(step.name).and_then([&](const Pass* pass) { return run(*pass, step.arguments); });
    case Step::Kind::Script:
        return loadPass(step.source, step.name, m_limits).and_then([&](Pass pass) {
            pass.name = step.name;
            return run(pass, step.arguments);
        });
    case Step::Kind::PairKeys:
        break;
    }
    return step.arguments.empty() ? Result<>() : mapKeys(step.arguments);
}

Result<> Pipeline::perform(const Step& step)
{
    const std::weak_ptr<const Analysis> before = m_diagnosis->analysis;
    const auto hasChanges = [](const PassReport& report) { return !report.changes.empty(); };
    auto earlierReports = std::ranges::count_if(m_reports, hasChanges);
    if (Result<> done = carryOut(step); !done || m_diagnosis->analysis == before.lock())
        return done;
    m_steps.push_back({step});
    std::ranges::copy_if(m_reports, std::back_inserter(m_steps.back().reports),
                         [&](const PassReport& report) { return hasChanges(report) && earlierReports-- <= 0; });
    return {};
}

Result<> Pipeline::replayOne(const Step& step, std::size_t nth, std::size_t count)
{
    const std::size_t stepsBefore = m_steps.size();
    const std::size_t reportsBefore = m_reports.size();
    Result<> done = perform(step);
    // A model that no longer needs the automatic repairs is no worse for it.
    if (done && m_steps.size() == stepsBefore && step.kind != Step::Kind::RepairAll) {
        const bool hasDeclined = m_reports.size() > reportsBefore && !m_reports.back().declined.empty();
        done = fail("{}", hasDeclined ? m_reports.back().declined.front() : "it changes nothing");
    }
    if (done)
        return done;
    const std::string& reason = done.error().message;
    return fail("Step {} of {} ({}) does not fit this model: {}{}", nth + 1, count, titleOf(step), reason,
                reason.ends_with('.') || reason.ends_with('?') ? "" : ".");
}

Result<> Pipeline::replay(const std::vector<Step>& steps)
{
    Result<> done;
    for (std::size_t nth = 0; done && nth < steps.size(); ++nth)
        done = replayOne(steps[nth], nth, steps.size());
    return done;
}

} // namespace gm
